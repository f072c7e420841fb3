"""Where a command runs: in place if the disk holds the content, else in the private checkout."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from edikt_git.errors import EdiktError
from edikt_git.evidence.digest import counts, digest
from edikt_git.git.diffs import diff
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import Disk, disk
from edikt_git.globs import globs
from edikt_git.model import Check, Demand, Entry, Result, Terms
from edikt_git.runner.packages import borrowed, give_back
from edikt_git.runner.shell import depth, run_shell

SETUP_TIMEOUT = 1800


class Workspace(NamedTuple):
    repo: Repo
    tree: str
    env: dict[str, str]

    @property
    def private(self) -> bool:
        return bool(self.env)

    def aftermath(self) -> tuple[str, tuple[Entry, ...]]:
        """The content as a run left it, and how that differs."""
        now = disk(self.repo).tree
        return now, diff(self.repo, self.tree, now) if now != self.tree else ()


def voided(check: Check, terms: Terms, result: Result, changed: tuple[Entry, ...]) -> Result:
    """A run that changes its inputs shows nothing. New files were never inputs."""
    for entry in changed:
        if entry.old and counts(entry.path, check.inputs, terms.left_out):
            cause = f"void: {entry.path} changed while it ran; if the check writes it, untrack and ignore it"
            return replace(result, outcome="unknown", detail=cause)
    return result


def holds(repo: Repo, on_disk: Disk, tree: str, left_out: tuple[str, ...]) -> bool:
    return not on_disk.sparse and digest(repo, on_disk.tree, (), left_out) == digest(repo, tree, (), left_out)


@contextmanager
def workspace(
    repo: Repo,
    tree: str,
    commit: str | None,
    terms: Terms,
    on_disk: Disk | None,
    seat: int = 0,
    borrow: bool = False,
) -> Iterator[Workspace]:
    """With no `on_disk`, always the private checkout of that `seat`. It may `borrow` node_modules."""
    depth()
    if on_disk and holds(repo, on_disk, tree, terms.left_out):
        yield Workspace(repo, on_disk.tree, {})
        return
    from edikt_git.git.checkout import private_checkout

    with private_checkout(repo, tree, commit, seat) as checkout:
        folders = [os.path.dirname(path) for path in checkout.files(tree, globs(("**/package.json",)))]
        give_back(checkout.root, folders)
        guard = os.path.join(os.path.dirname(__file__), "guard")
        env = {
            "EDIKT_WORK_TREE": os.path.realpath(repo.root),
            "EDIKT_CHECKOUT": os.path.realpath(checkout.root),
            "PYTHONPATH": os.pathsep.join(filter(None, [guard, os.environ.get("PYTHONPATH")])),
            "PYTHONDONTWRITEBYTECODE": "1",  # The next content would find it.
        }
        place = Workspace(checkout, tree, env)
        if terms.setup:
            result, _ = run_shell(Check("command", terms.setup, timeout=SETUP_TIMEOUT), checkout.root, env)
            if result.exit_code:
                raise EdiktError(
                    f"git.setup failed in the private checkout ({result.detail}):\n{result.tail}", 1
                )
        with borrowed(env["EDIKT_WORK_TREE"], env["EDIKT_CHECKOUT"], folders if borrow else ()):
            yield place


def strictest(demands: Sequence[Demand]) -> Terms:
    """Where policies disagree on what is an input, every file must be as committed."""
    terms = demands[-1].terms
    return terms if all(d.terms.left_out == terms.left_out for d in demands) else replace(terms, left_out=())
