"""Which paths differ: between two trees, in the next commit, and along history."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct

from edikt_git.git.repo import Repo
from edikt_git.model import Change, Entry

DIFF = ("diff-tree", "-r", "--raw", "-z", "--no-abbrev", "--ignore-submodules=none")
TRAILER = "Edikt-Witness"


class Commit(Struct, frozen=True, gc=False):
    id: str
    tree: str
    parents: tuple[str, ...]
    author: str
    time: int
    trailers: str


def entry(header: bytes, path: bytes) -> Entry:
    _, mode, old, new, status = header.decode().split()
    return Entry(os.fsdecode(path), "" if status == "A" else old, "" if status == "D" else new, mode)


def diff(repo: Repo, old: str, new: str) -> tuple[Entry, ...]:
    """Between two commits or trees; an empty `old` is the empty tree."""
    fields = repo.git(*DIFF, "--no-renames", old or repo.empty_tree, new).split(b"\0")
    return tuple(map(entry, fields[:-1:2], fields[1::2]))


def change(repo: Repo, tree: str, parents: Sequence[str], commit: str | None = None) -> Change:
    return Change(tree, tuple(parents), tuple(diff(repo, p, tree) for p in parents or [""]), commit)


def committed(repo: Repo, commit: str) -> Change:
    return change(repo, repo.tree(commit), repo.parents(commit), commit)


def commits(repo: Repo, revs: Sequence[str], paths: Sequence[str] = ()) -> list[Commit]:
    """Parents first. `revs` are as for rev-list; with `paths`, only the commits that touch them."""
    form = f"--format=%H%n%T%n%P%n%at%n%an%n%(trailers:key={TRAILER},valueonly,unfold)%x00"
    found = []
    for row in repo.stream(
        "rev-list", "--topo-order", "--reverse", "--no-commit-header", "--encoding=UTF-8", form,
        *revs, "--", *paths,
    ):  # fmt: skip
        oid, tree, parents, time, author, trailers = row.decode(errors="replace").lstrip().split("\n", 5)
        repo.trees[oid] = tree
        found.append(Commit(oid, tree, tuple(parents.split()), author, int(time or 0), trailers.strip()))
    return found


def walk(repo: Repo, history: Sequence[Commit]) -> Iterator[Change]:
    """Each commit's change, from one git process."""
    pairs = "".join(f"{c.id} {parent}".rstrip() + "\n" for c in history for parent in c.parents or [""])
    diffs = _split(repo.stream(*DIFF, "--no-renames", "--stdin", "--always", "--root", input=pairs.encode()))
    for commit in history:
        found = tuple([next(diffs) for _ in commit.parents or [""]])
        yield Change(commit.tree, commit.parents, found, commit.id)


def _split(fields: Iterator[bytes]) -> Iterator[tuple[Entry, ...]]:
    entries: list[Entry] = []
    next(fields, None)
    for field in fields:
        if field.startswith(b":"):
            entries.append(entry(field, next(fields)))
        else:
            yield tuple(entries)
            entries = []
    yield tuple(entries)


def merge_bases(repo: Repo, *heads: str) -> list[str]:
    return repo.run("merge-base", "--octopus", *heads).stdout.decode().split()


@cache
def _promisor(repo: Repo) -> str:
    key = (
        repo.run("config", "--get-regexp", r"^remote\..*\.promisor$", "true").stdout.decode().partition(" ")[0]
    )
    return key.removeprefix("remote.").removesuffix(".promisor")


def prefetch(repo: Repo, oids: Iterable[str]) -> None:
    """In a partial clone, fetch these blobs or trees in one request, where git would ask for each alone."""
    if not (remote := _promisor(repo)) or not (wanted := set(oids) - {""}):
        return
    here = repo.text(
        "rev-list", "--objects", "--no-object-names", "--filter=tree:0", "--missing=allow-any",
        "--ignore-missing", "--stdin", input="\n".join(wanted).encode() + b"\n",
    )  # fmt: skip
    if missing := wanted.difference(here.split()):
        repo.git(
            "-c", "fetch.negotiationAlgorithm=noop", "fetch", remote, "--no-tags", "--no-write-fetch-head",
            "--recurse-submodules=no", "--no-auto-maintenance", "--filter=blob:none", "--stdin",
            input="\n".join(missing).encode() + b"\n",
        )  # fmt: skip
