"""The place where a command runs, and running in place, where the disk holds the content."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from edikt_git.evidence.digest import counts, digest
from edikt_git.git.diffs import diff
from edikt_git.git.new_files import as_if_added
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import Disk, work_trees
from edikt_git.model import Check, Demand, Entry, Result, Terms
from edikt_git.runner.shell import depth

GUARD = os.path.join(os.path.dirname(__file__), "guard")


class Workspace(NamedTuple):
    repo: Repo
    tree: str
    env: dict[str, str]
    private: bool = True

    def changes_to(self, tree: str) -> tuple[Entry, ...]:
        """How the content that a run left differs from what it was given."""
        return diff(self.repo, self.tree, tree) if tree != self.tree else ()


def voided(check: Check, left_out: tuple[str, ...], result: Result, changed: tuple[Entry, ...]) -> Result:
    """A run that changes its inputs shows nothing. New files were never inputs."""
    for entry in changed:
        if entry.old and counts(entry.path, check.inputs, left_out):
            cause = f"void: {entry.path} changed while it ran; if the check writes it, untrack and ignore it"
            return replace(result, outcome="unknown", detail=cause)
    return result


def holds(repo: Repo, on_disk: Disk, tree: str, left_out: tuple[str, ...]) -> bool:
    return not on_disk.sparse and digest(repo, on_disk.tree, (), left_out) == digest(repo, tree, (), left_out)


@contextmanager
def in_place(repo: Repo, on_disk: Disk) -> Iterator[Workspace]:
    depth()
    with as_if_added(repo, on_disk.untracked) as env:
        if others := work_trees(repo)[1:]:
            env |= guard_variables(os.path.realpath(repo.root), others, os.environ)
        yield Workspace(repo, on_disk.tree, env, private=False)


def guard_variables(root: str, other_copies: Iterable[str], env: Mapping[str, str]) -> dict[str, str]:
    """Those that make Python import the code at `root`, where an install points at another copy of it."""
    return {
        "EDIKT_CHECKOUT": root,
        "EDIKT_OTHER_COPIES": "\n".join(other_copies),
        "PYTHONPATH": os.pathsep.join(filter(None, [GUARD, env.get("PYTHONPATH")])),
    }


def strictest(demands: Sequence[Demand]) -> Terms:
    """Where policies disagree on what is an input, every file must be as committed."""
    terms = demands[-1].terms
    return terms if all(d.terms.left_out == terms.left_out for d in demands) else replace(terms, left_out=())
