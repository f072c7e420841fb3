"""What differs between trees and along history: the paths, and their lines."""

import os
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from io import BytesIO, TextIOWrapper
from itertools import chain
from typing import NamedTuple

from edikt_git.documents import as_text
from edikt_git.git.repo import SYMLINK, Repo
from edikt_git.model import Change, Commit, Entry

DIFF = ("diff-tree", "-r", "--raw", "-z", "--no-abbrev", "--ignore-submodules=none")
TRAILER = "Edikt-Witness"


def entry(header: bytes, path: bytes) -> Entry:
    _, mode, old, new, status = header.decode().split()
    return Entry(os.fsdecode(path), "" if status == "A" else old, "" if status == "D" else new, mode)


def diff(repo: Repo, old: str, new: str) -> tuple[Entry, ...]:
    """The files that differ between two commits or trees. An empty `old` is the empty tree."""
    fields = repo.git(*DIFF, "--no-renames", old or repo.empty_tree, new).split(b"\0")
    return tuple(map(entry, fields[:-1:2], fields[1::2]))


def change(repo: Repo, tree: str, parents: Sequence[str], commit: str | None = None) -> Change:
    return Change(tree, tuple(parents), tuple(diff(repo, p, tree) for p in parents or [""]), commit)


def committed(repo: Repo, commit: str) -> Change:
    return change(repo, repo.tree(commit), repo.parents(commit), commit)


def changed_links(change: Change) -> list[str]:
    """The symbolic links that a change adds, or points somewhere else."""
    return [path for path, entry in change.entries.items() if entry.mode.encode() == SYMLINK]


def commits(repo: Repo, revs: Sequence[str], paths: Sequence[str] = ()) -> list[Commit]:
    """Parents first. `revs` are as for rev-list; with `paths`, only the commits that touch them."""
    form = f"--format=%H%n%T%n%P%n%at%n%an%n%(trailers:key={TRAILER},valueonly,unfold)%x00"
    found = []
    for row in repo.stream(
        "rev-list", "--topo-order", "--reverse", "--no-commit-header", "--encoding=UTF-8", form,
        *revs, "--", *paths,
    ):  # fmt: skip
        oid, tree, parents, time, author, trailers = as_text(row).lstrip().split("\n", 5)
        repo.tree_of[oid] = tree
        found.append(Commit(oid, tree, tuple(parents.split()), author, int(time or 0), trailers.strip()))
    return found


def walk(repo: Repo, history: Sequence[Commit], paths: Sequence[str] = ()) -> Iterator[Change]:
    """Each commit's change, from one git process. With `paths`, only to those."""
    pairs = "".join(f"{c.id} {parent}".rstrip() + "\n" for c in history for parent in c.parents or [""])
    options = ("--no-renames", "--stdin", "--always", "--root", "--", *paths)
    diffs = _split(repo.stream(*DIFF, *options, input=pairs.encode()))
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
    return repo.answer("merge-base", "--octopus", *heads).split()


@cache
def _promisor(repo: Repo) -> str:
    """The remote of a partial clone. Each has a marked pack, and looking for one costs no process."""
    packs = os.path.join(repo.objects, "pack")
    if not os.path.isdir(packs) or not any(name.endswith(".promisor") for name in os.listdir(packs)):
        return ""
    key = repo.answer("config", "--get-regexp", r"^remote\..*\.promisor$", "true").partition(" ")[0]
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


PATCH = ("-p", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--inter-hunk-context=0")
PATHS_PER_CALL = 500
HUNK_START = b"\n@@ "  # No line of content starts like this: each has a space, a sign or a backslash first.
DUMMY_HEADER = ("--- old\n", "+++ new\n")  # unidiff misreads some file names, so it is given none.
PARSED_AT_ONCE = 1 << 20  # Bytes. unidiff keeps an object for each hunk, so a large patch is parsed in parts.


class Section(NamedTuple):
    path: str
    patch: bytes


def renamed(repo: Repo, old: str, new: str) -> dict[str, str]:
    """The new name of each renamed file, by its old name."""
    options = ("-r", "-z", "-M", "--name-status", "--diff-filter=R")
    fields = os.fsdecode(repo.git("diff-tree", *options, old or repo.empty_tree, new)).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def sections(
    repo: Repo, old: str, new: str, paths: Sequence[str], context: int = 0, renames: bool = False
) -> Iterator[Section]:
    """The patch of each of `paths`. Names come from the raw listing, since a patch header can mislead."""
    # git sees a rename only if one call has both of its names.
    pairs = renamed(repo, old, new) if renames and len(paths) > PATHS_PER_CALL else {}
    given = set(paths)
    sources = {name: source for source, name in pairs.items() if source in given and name in given}
    gone = set(sources.values())
    paths = [path for path in paths if path not in gone]
    for start in range(0, len(paths), PATHS_PER_CALL):
        wanted = set(paths[start : start + PATHS_PER_CALL])
        output = repo.git(
            "-c", "diff.suppressBlankEmpty=false", *DIFF, *PATCH, f"-U{context}",
            "-M" if renames else "--no-renames",
            old or repo.empty_tree, new, "--", *wanted, *(sources[p] for p in wanted if p in sources),
        )  # fmt: skip
        listing, _, patches = output.partition(b"\0\0")
        fields = iter(listing.split(b"\0") if listing else ())
        parts = iter(re.split(rb"\n(?=diff --git )", patches.removesuffix(b"\n")))
        for header in fields:
            status, path = header.rpartition(b" ")[2][:1], next(fields)
            name = os.fsdecode(next(fields) if status == b"R" else path)
            # A file that becomes a link, or the reverse, is a deletion and then an addition.
            for _ in range(2 if status == b"T" else 1):
                patch = next(parts) + b"\n"
                if name in wanted:
                    yield Section(name, patch)


class Hunk(NamedTuple):
    """The line numbers that a hunk covers on each side. An empty range starts at the line before the hunk."""

    old: range
    new: range


def hunks(patch: bytes) -> Iterator[Hunk]:
    """The hunks in the patch of one section."""
    from unidiff.patch import PatchSet  # Most commits need no hunk.

    start = patch.find(HUNK_START) + 1
    while 0 < start < len(patch):
        end = patch.find(HUNK_START, start + PARSED_AT_ONCE) + 1 or len(patch)
        # Lines are only counted. In Latin-1 every byte is valid, and with this newline a CR ends no line.
        lines = TextIOWrapper(BytesIO(patch[start:end]), encoding="latin-1", newline="\n")
        for hunk in PatchSet(chain(DUMMY_HEADER, lines), metadata_only=True)[0]:
            yield Hunk(
                range(hunk.source_start, hunk.source_start + hunk.source_length),
                range(hunk.target_start, hunk.target_start + hunk.target_length),
            )
        start = end


class Lines:
    """A set of line numbers, kept as sorted ranges."""

    def __init__(self) -> None:
        self.ends: list[int] = []  # The start of a range, its stop, the start of the next, and so on.

    def __contains__(self, number: int) -> bool:
        return bisect(self.ends, number) % 2 == 1


def added_lines(
    repo: Repo, old: str, new: str, paths: Sequence[str], renames: bool = False
) -> dict[str, Lines]:
    """The numbers of the lines that each path gained."""
    added = {path: Lines() for path in paths}
    for path, patch in sections(repo, old, new, paths, renames=renames):
        for hunk in hunks(patch):
            if hunk.new:  # The patch has no context, so each of these lines is new.
                added[path].ends += hunk.new.start, hunk.new.stop
    return added
