"""Wrapping hooks that must not be changed, such as those that a project commits.

Our files then go to `.git/hooks` and call those. No value of core.hooksPath would do: an absolute path is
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
MOVED_HOOKS = "hooks.without-edikt"  # `.git/hooks` as it was. Its depth is the same, so relative links work.


def folder(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "hooks")


def wrapped_folder(repo: Repo) -> str:
    """The folder of the hooks that ours call. Empty if there is none, or git no longer runs ours."""
    saved = repo.config(SAVED_PATH, "--type=path")
    return saved.rstrip("/") if saved and repo.hooks_folder() == folder(repo) else ""


def refuse_if_impossible(repo: Repo, hooks: str) -> None:
    """Call this before `begin`, and before removing any hook of ours, so that a refusal changes nothing."""
    # A worktree's own config, or a file that the repository's includes, would win over our value.
    origin = repo.config(PATH, "--show-origin", "-z").partition("\0")[0]
    if origin != repo.config(PATH, "--local", "--show-origin", "-z").partition("\0")[0]:
        raise EdiktError(
            f"{PATH} is set in {origin.removeprefix('file:').rstrip(':')}, which edikt-git does not change. "
            f'Call `edikt-git hook NAME "$@"` from the hooks in {hooks}.',
            REFUSED,
        )
    if not repo.config(SAVED_PATH) and os.path.lexists(_moved_hooks(repo)):
        raise EdiktError(f"{_moved_hooks(repo)} is in the way; move it, and try again", REFUSED)


def begin(repo: Repo, hooks: str) -> list[str]:
    """Make git run `.git/hooks` in place of this folder, and save what to restore. Returns messages."""
    given = repo.config(PATH)
    moves = os.path.realpath(hooks) == os.path.realpath(folder(repo)) and not repo.config(SAVED_PATH)
    if not repo.config(SAVED_PATH) and os.path.lexists(folder(repo)):
        os.rename(folder(repo), _moved_hooks(repo))
    files.make_folder(folder(repo))
    if moves and (not given or os.path.join(repo.root, given).rstrip("/") == folder(repo)):
        repo.set_config(SAVED_PATH, COMMON + MOVED_HOOKS)
        message = f"Your hooks are now in {os.path.relpath(_moved_hooks(repo), repo.root)}, and run first."
    else:
        repo.set_config(SAVED_PATH, given)
        message = f"The hooks in {given} are untouched, and ours run them first."
        message += f" If a tool sets {PATH} again, install again."
    return [message, *_point_git_at_our_hooks(repo)]


def end(repo: Repo) -> None:
    """Undo `begin`, once our folder is empty. A core.hooksPath that was set since then is kept."""
    saved, wrapping = repo.config(SAVED_PATH), wrapped_folder(repo)
    with suppress(FileNotFoundError):
        os.rmdir(folder(repo))
    if os.path.lexists(_moved_hooks(repo)):
        os.rename(_moved_hooks(repo), folder(repo))
    if wrapping and not saved.startswith(COMMON):
        repo.set_config(PATH, saved)
    repo.set_config(SAVED_PATH, None)


def follow_move(repo: Repo) -> None:
    """Where core.hooksPath is the full path of our folder, it names the old place once the clone has moved."""
    given = repo.config(PATH, "--local")
    is_gone = os.path.isabs(given) and given.endswith(".git/hooks") and not os.path.lexists(given)
    if is_gone and repo.config(SAVED_PATH):
        repo.set_config(PATH, folder(repo))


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


def _moved_hooks(repo: Repo) -> str:
    return os.path.join(repo.common_dir, MOVED_HOOKS)


def _point_git_at_our_hooks(repo: Repo) -> list[str]:
    if len(repo.config_matching(r"^core\.hookspath$")) > 1:
        repo.set_config(PATH, folder(repo))
        return [
            f"Another config file also sets {PATH}, so ours is a full path. Install again if the clone moves."
        ]
    if repo.config(PATH):
        repo.set_config(PATH, None)
    return []
