"""Standing in front of hooks that must not be touched, such as those that a project commits.

Our files then go to `.git/hooks` and call theirs. No value of core.hooksPath would do: an absolute path is
wrong once the clone moves, and a relative one is wrong in a linked worktree.
"""

import os
import shlex
from contextlib import suppress

from edikt_git import files
from edikt_git.errors import REFUSED, EdiktError
from edikt_git.git.repo import Repo
from edikt_git.install.detect import SAVED_PATH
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


def refuse_unmanaged_folder(repo: Repo) -> None:
    """Our files in `.git/edikt/hooks` may be all that runs the user's hooks, so they are never rewritten."""
    saved = repo.config(SAVED_PATH)
    if saved and repo.config(PATH).endswith("/edikt/hooks"):
        undo = f"git config {PATH} {shlex.quote(saved)} && git config --unset {SAVED_PATH}"
        raise EdiktError(
            f"{PATH} names {repo.config(PATH)}, which edikt-git no longer manages, so nothing was changed.\n"
            f"Send git back to your own hooks with `{undo}`, and try again.",
            REFUSED,
        )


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
