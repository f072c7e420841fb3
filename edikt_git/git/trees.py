"""Questions about whole trees that are asked many times, so that none may cost a process of its own."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache

from edikt_git.git.repo import TREE, Repo
from edikt_git.model import Entry

Skip = Callable[[str], object]  # Says of a path that it lies in a folder which does not matter.


def differences(repo: Repo, old: str, new: str, skip: Skip | None = None) -> Iterator[Entry]:
    """What `diff-tree -r` lists for two trees, read through the batch process."""
    level = [("", old, new)] if old != new else []
    while level:
        rows = repo.rows(list({tree for _, *pair in level for tree in pair} - {"", repo.empty_tree}))
        below = []
        for folder, *pair in level:
            left, right = (set(rows.get(tree, ())) for tree in pair)
            sides: dict[tuple[str, bool], list[str]] = defaultdict(lambda: ["", "", "000000"])
            for side, changed in enumerate((left - right, right - left)):
                for row in changed:
                    heading, _, oid = row.partition(b"\0")
                    mode, _, name = heading.partition(b" ")
                    found = sides[folder + os.fsdecode(name), mode.lstrip(b"0") == TREE]
                    found[side] = oid.hex()
                    found[2] = mode.decode() if side else found[2]
            for (path, is_folder), (before, after, kind) in sorted(sides.items()):
                if not is_folder:
                    yield Entry(path, before, after, kind)
                elif not (skip and skip(f"{path}/")):
                    below.append((f"{path}/", before, after))
        level = below


class Listing:
    """The paths of a tree by their last part. It lists one tree, and moves to another by their differences."""

    def __init__(self, repo: Repo, skip: Skip | None = None) -> None:
        self.repo, self.skip, self.tree = repo, skip, ""
        self.paths: dict[str, set[str]] = defaultdict(set)

    def called(self, tree: str, name: str) -> list[str]:
        if not self.tree:
            names = self.repo.git("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree)
            for path in os.fsdecode(names).split("\0")[:-1]:
                if not (self.skip and self.skip(path)):
                    self.paths[path.rpartition("/")[2]].add(path)
        for entry in differences(self.repo, self.tree or tree, tree, self.skip):
            same = self.paths[entry.path.rpartition("/")[2]]
            same.add(entry.path) if entry.new else same.discard(entry.path)
        self.tree = tree
        return sorted(self.paths.get(name, ()))

    def ending(self, tree: str, path: str) -> list[str]:
        """The files that `path` means when it is written from some folder."""
        return [
            found for found in self.called(tree, path.rpartition("/")[2]) if f"/{found}".endswith(f"/{path}")
        ]


@lru_cache(maxsize=1)
def listing(repo: Repo) -> Listing:
    return Listing(repo)


def containing(
    repo: Repo, tree: str, patterns: Iterable[str], suffixes: Collection[str]
) -> list[tuple[str, str]] | None:
    """Each match, in any case, with its file. None if git cannot read every file with these suffixes."""
    done = repo.run(
        "grep", "-o", "-z", "-a", "-i", "-E", "--no-color", "--no-textconv", "--no-recurse-submodules",
        "--no-line-number", "--no-column", "--full-name", "-f", "-", tree, "--",
        *(f"*.{suffix}" for suffix in sorted(suffixes)),
        input="|".join(sorted(patterns)).encode(), env={"GIT_LITERAL_PATHSPECS": "0"},
    )  # fmt: skip
    if done.returncode > 1 or b"unable to read" in done.stderr:
        return None
    return re.findall(r"\w+:([^\0]*)\0(.*)\n", os.fsdecode(done.stdout))
