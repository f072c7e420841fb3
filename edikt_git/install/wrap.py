"""Standing in front of hooks that must not be touched, such as those that a project commits.

Our files then go to `.git/hooks` and call theirs. No value of core.hooksPath would do: an absolute path is
wrong once the clone moves, and a relative one is wrong in a linked worktree.
"""

import os
from contextlib import suppress

from edikt_git import files
from edikt_git.errors import REFUSED, EdiktError
from edikt_git.git.repo import Repo
from edikt_git.install import script
from edikt_git.install.detect import SAVED_PATH, hook_files
from edikt_git.install.script import COMMON

PATH = "core.hooksPath"
PARKED = "hooks.without-edikt"  # `.git/hooks` as it was. At the same depth, its links still hold.


def folder(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "hooks")


def theirs(repo: Repo) -> str:
    """The folder that we stand in front of, as our files name it. Nothing if git has been sent elsewhere."""
    saved = repo.config(SAVED_PATH, "--type=path")
    return saved.rstrip("/") if saved and repo.hooks_folder() == folder(repo) else ""


def step_in(repo: Repo, hooks: str) -> list[str]:
    given = repo.config(PATH)
    if repo.config(PATH, "--show-scope").startswith("worktree"):
        raise EdiktError(
            f'this worktree has its own {PATH}. Call `edikt-git hook NAME "$@"` from the hooks in {hooks}.',
            REFUSED,
        )
    moves = os.path.realpath(hooks) == os.path.realpath(folder(repo)) and not repo.config(SAVED_PATH)
    if not repo.config(SAVED_PATH):
        _park(repo)
    files.make_folder(folder(repo))
    if moves and (not given or os.path.join(repo.root, given).rstrip("/") == folder(repo)):
        repo.set_config(SAVED_PATH, COMMON + PARKED)
        said = f"Your hooks are now in {os.path.relpath(_parked(repo), repo.root)}, and run first."
    else:
        repo.set_config(SAVED_PATH, given)
        said = f"The hooks in {given} are untouched, and ours run them first."
        said += f" If a tool sets {PATH} again, install again."
    return [said, *_send_git_to_us(repo)]


def step_back(repo: Repo) -> None:
    """Our folder is empty by now. core.hooksPath stays if it has been given another value since."""
    saved, in_front = repo.config(SAVED_PATH), theirs(repo)
    with suppress(FileNotFoundError):
        os.rmdir(folder(repo))
    if os.path.lexists(_parked(repo)):
        os.rename(_parked(repo), folder(repo))
    if in_front and not saved.startswith(COMMON):
        repo.set_config(PATH, saved)
    repo.set_config(SAVED_PATH, None)


def upgrade(repo: Repo) -> list[str]:
    """Version 1 stood in front from `.git/edikt/hooks`, by an absolute core.hooksPath."""
    old = os.path.join(repo.home, "hooks")
    if not (saved := repo.config(SAVED_PATH)) or not os.path.isdir(old):
        return []
    _park(repo)
    os.rename(old, folder(repo))
    if saved.endswith(f"/{os.path.basename(repo.common_dir)}/hooks"):
        repo.set_config(SAVED_PATH, COMMON + PARKED)
        for path in hook_files(folder(repo)):  # They name the folder that they are now in.
            if found := script.read(path):
                moved = found.calling(os.path.join(_parked(repo), os.path.basename(path)))
                files.write(path, os.fsencode("".join(moved)), 0o777)
    return _send_git_to_us(repo) if repo.config(PATH).endswith("/edikt/hooks") else []


def _parked(repo: Repo) -> str:
    return os.path.join(repo.common_dir, PARKED)


def _park(repo: Repo) -> None:
    if os.path.lexists(folder(repo)):
        if os.path.lexists(_parked(repo)):
            raise EdiktError(f"{_parked(repo)} is in the way; move it, and try again", REFUSED)
        os.rename(folder(repo), _parked(repo))


def _send_git_to_us(repo: Repo) -> list[str]:
    if repo.config(PATH, "--local"):
        repo.set_config(PATH, None)
    if repo.hooks_folder() == folder(repo):
        return []
    repo.set_config(PATH, folder(repo))
    return [f"Another config file also sets {PATH}, so ours is a full path. Install again if the clone moves."]
