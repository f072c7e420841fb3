"""Questions about history: what it holds, and what its messages say."""

import os
import re
from collections.abc import Iterator, Sequence

from edikt_git.git import changes
from edikt_git.git.repo import Repo, failure
from edikt_git.model import Change

OWN_TRAILER = rf"(?im)^([ \t]*)(?:[*-] )?{changes.TRAILER}[ \t]*:.*(?:\n\1[ \t]+\S.*)*"


def tips(change: Change) -> tuple[str, ...]:
    """The commits from which the change's history is reached."""
    return (change.commit,) if change.commit else change.parents


def is_ancestor(repo: Repo, commit: str, heads: Sequence[str]) -> bool:
    for head in heads:
        args = ("merge-base", "--is-ancestor", commit, head)
        done = repo.run(*args)
        if done.returncode == 0:
            return True
        if done.returncode != 1:
            raise failure(args, done.stderr)
    return False


def cut_off(repo: Repo, heads: Sequence[str], since: str = "") -> bool:
    """Whether a shallow clone lacks part of the history of `heads`, leaving out that of `since`."""
    if not repo.shallow or not heads:
        return False
    return not repo.shallow.isdisjoint(repo.text("rev-list", *heads, "--not", *since.split(), "--").split())


def abbreviated(repo: Repo, prefix: str) -> list[str]:
    """Every commit whose id starts with these hex digits."""
    found = repo.text("rev-parse", f"--disambiguate={prefix}").split()
    return [oid for oid in found if repo.resolve(oid) == oid]


def messages(repo: Repo, revs: Sequence[str], text: str = "") -> Iterator[tuple[str, str]]:
    """Newest first, each commit whose message holds `text` outside our own trailers, and that message."""
    if not revs:
        return
    search = ("--fixed-strings", f"--grep={text}") if text else ()
    for row in repo.stream(
        "rev-list", "--no-commit-header", "--encoding=UTF-8", "--format=%H %B%x00", *search, *revs, "--"
    ):
        oid, _, message = os.fsdecode(row).lstrip().partition(" ")
        if text in (message := re.sub(OWN_TRAILER, "", message)):
            yield oid, message
