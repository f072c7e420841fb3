"""Which commits a range means."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from edikt_git.git.changes import commits, merge_bases
from edikt_git.git.repo import Repo
from edikt_git.model import USAGE, EdiktError, MalformedError
from edikt_git.policy.config import CONFIG
from edikt_git.policy.tree import load_config

ROOT = "root"  # For --since: before the first commit.


class Span(NamedTuple):
    """The history of `tip` without that of `outside`. The policy at `base` judges it too."""

    tip: str
    outside: tuple[str, ...] = ()
    base: str = ""
    name: str = ""

    @property
    def revs(self) -> list[str]:
        return [self.tip, "--not", *self.outside]


def parse(repo: Repo, text: str) -> Span:
    """`A..B`, `A...B` (from where they part) or `REV` (all its history)."""
    start, dots, end = text.strip().partition("..")
    if not dots:
        return Span(repo.commit(start), name=start)
    tip, base = repo.commit(end.removeprefix(".") or "HEAD"), repo.commit(start or "HEAD")
    if end.startswith(".") and (bases := merge_bases(repo, base, tip)):
        base = bases[0]
    return Span(tip, (base,), base, text.strip())


def single(repo: Repo, commit: str) -> Span:
    return Span(commit, () if commit in repo.shallow else repo.parents(commit), name=commit[:10])


def since(repo: Repo, rev: str, tip: str) -> Span:
    return Span(tip) if rev == ROOT else Span(tip, (base := repo.commit(rev),), base)


def since_last_tag(repo: Repo) -> Span:
    if not (head := repo.resolve("HEAD")):
        raise EdiktError("this repository has no commits yet", USAGE)
    tag = repo.run("describe", "--tags", "--abbrev=0", f"{head}^").stdout.decode(errors="replace").strip()
    return parse(repo, f"refs/tags/{tag}..HEAD")._replace(name=f"{tag}..HEAD") if tag else parse(repo, "HEAD")


def unpushed(repo: Repo, tip: str, known: Sequence[str] = ()) -> Span:
    """The commits that no remote has yet."""
    return Span(tip, (*known, "--remotes"), name=tip[:10])


def adoption(repo: Repo, tip: str) -> str:
    """The commit that first added `git:` to the config."""
    for commit in commits(repo, [tip], [CONFIG]):
        with suppress(MalformedError):
            if (oid := repo.lookup(commit.tree, CONFIG)) and load_config(repo, CONFIG, oid).adopted:
                return commit.id
    return ""
