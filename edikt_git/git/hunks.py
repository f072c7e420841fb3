"""The lines of a change, whatever the user's diff settings and attributes say."""

import os
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from typing import NamedTuple

from edikt_git.git.changes import DIFF
from edikt_git.git.repo import Repo

PATCH = ("-p", "--text", "--no-ext-diff", "--no-textconv", "--no-color")
PATHS_PER_CALL = 500


class Section(NamedTuple):
    path: str
    patch: bytes


def renamed(repo: Repo, old: str, new: str) -> dict[str, str]:
    """Old name to new."""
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


def added_lines(
    repo: Repo, old: str, new: str, paths: Sequence[str], renames: bool = False
) -> dict[str, dict[int, str]]:
    """Path to line number to text."""
    from unidiff.patch import PatchSet

    added: dict[str, dict[int, str]] = {path: {} for path in paths}
    for path, patch in sections(repo, old, new, paths, renames=renames):
        if (start := patch.find(b"\n@@ ")) >= 0:
            text = "--- a/f\n+++ b/f" + patch[start:].decode(errors="replace")
            for hunk in PatchSet(StringIO(text, newline="\n"))[0]:
                added[path] |= {n.target_line_no or 0: n.value.removesuffix("\n") for n in hunk if n.is_added}
    return added


def text_paths(repo: Repo, old: str, new: str, paths: Sequence[str]) -> list[str]:
    """Those that hold text. Judged by content, as git does when no attribute says otherwise."""

    def binary(tree: str, path: str) -> bool:
        oid = repo.lookup(tree, path)
        return bool(oid and repo.size(oid) and b"\0" in repo.read(oid)[:8000])

    old, new = repo.tree(old), repo.tree(new)
    return [path for path in paths if not binary(new if repo.lookup(new, path) else old, path)]
