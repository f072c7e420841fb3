"""Reading tree objects. Each is a list of rows, `MODE NAME\\0ID`, and only this module parses them."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

from edikt_git.errors import CANNOT_TELL, EdiktError
from edikt_git.globs import Globs

TREE, GITLINK, SYMLINK = b"40000", b"160000", b"120000"
LINKS = {SYMLINK: "a symbolic link", GITLINK: "a submodule"}
MAX_SEARCHES = 8  # After this many names have been searched for in one folder, parsing every row is quicker.

Child = tuple[bytes, bytes]  # The mode and raw id of a file or folder.


@cache
def _row_pattern(id_size: int) -> re.Pattern[bytes]:
    return re.compile(rb"(?s)[^\0]++\0.{%d}" % id_size)


def parse_row(row: bytes) -> tuple[str, Child]:
    heading, _, oid = row.partition(b"\0")
    mode, _, name = heading.partition(b" ")
    return os.fsdecode(name), (mode.lstrip(b"0"), oid)  # Old tools wrote a folder's mode as 040000.


class Folder:
    """One tree object."""

    def __init__(self, data: bytes, id_size: int) -> None:
        self.data, self.id_size, self.searches_left = data, id_size, MAX_SEARCHES

    @cached_property
    def rows(self) -> list[bytes]:
        rows = _row_pattern(self.id_size).findall(self.data)
        if sum(map(len, rows)) != len(self.data):
            raise EdiktError("a tree object is damaged; run `git fsck`", CANNOT_TELL)
        return rows

    @cached_property
    def entries(self) -> dict[str, Child]:
        """In git's order."""
        self.searches_left = 0
        return dict(map(parse_row, self.rows))

    def get(self, name: str) -> Child | None:
        """Parses only that row, since an audit asks each version of a large folder for a name or two."""
        if not self.searches_left:
            return self.entries.get(name)
        self.searches_left -= 1
        wanted = b" %s\0" % name.encode("utf-8", "surrogateescape")
        if (at := self.data.find(wanted)) < 0:
            return None
        earlier_rows = re.compile(rb"(?s)(?:[^\0]++\0.{%d})*+" % self.id_size).match(self.data, 0, at)
        start = earlier_rows.end() if earlier_rows else 0
        if not self.data[start:at].isdigit():  # What was found is the end of another name.
            return self.entries.get(name)
        return parse_row(self.data[start : at + len(wanted) + self.id_size])[1]


class TreeReader(ABC):
    """The methods of `Repo` that look into trees."""

    def __init__(self, empty_tree: str) -> None:
        self.empty_tree, self._id_size = empty_tree, len(empty_tree) // 2
        self.folder = lru_cache(maxsize=256)(self._folder)
        # One command may ask for the same files, and for the links among them, several times.
        self.walk = lru_cache(maxsize=4)(lambda tree, globs: tuple(self._walk(tree, globs, "")))

    @abstractmethod
    def read(self, oid: str) -> bytes: ...

    @abstractmethod
    def contents(self, oids: Sequence[str]) -> Iterator[bytes]: ...

    def _folder(self, tree: str) -> Folder:
        return Folder(b"" if tree == self.empty_tree else self.read(tree), self._id_size)

    def entries(self, tree: str) -> dict[str, Child]:
        return self.folder(tree).entries

    def rows(self, trees: Sequence[str]) -> dict[str, list[bytes]]:
        """The unparsed rows of several trees. Asking git for them together is much quicker than one by one."""
        read = dict(zip(trees, self.contents(trees), strict=True))
        return {tree: Folder(data, self._id_size).rows for tree, data in read.items()}

    def reach(self, tree: str, path: str) -> tuple[str, bytes, str]:
        """The longest start of a path that the tree has, with its mode and id."""
        mode, oid, reached = TREE, tree, []
        for name in path.split("/"):
            if mode != TREE or not (child := self.folder(oid).get(name)):
                break
            mode, oid = child[0], child[1].hex()
            reached.append(name)
        return "/".join(reached), mode, oid

    def lookup(self, tree: str, path: str) -> str | None:
        """The id of the file or folder at `path`."""
        reached, _, oid = self.reach(tree, path)
        return oid if path and reached == path else None

    def link_at(self, tree: str, path: str) -> tuple[str, str] | None:
        """The link or submodule in the place of a file or of one of its folders, and which of the two it is."""
        reached, mode, _ = self.reach(tree, path)
        return (reached, LINKS[mode]) if mode in LINKS else None

    def _walk(self, tree: str, globs: Globs, prefix: str) -> Iterator[tuple[str, Child]]:
        """Each matching file or submodule, and each link in the place of one or of a folder with one."""
        for name, child in self.entries(tree).items():
            if child[0] == TREE:
                if not (inside := globs.folder(name)).nothing:
                    yield from self._walk(child[1].hex(), inside, f"{prefix}{name}/")
            elif globs.matches(name) or (child[0] == SYMLINK and globs.reaches(name)):
                yield prefix + name, child

    def files(self, tree: str, globs: Globs, prefix: str = "") -> dict[str, str]:
        """Path to id for each matching file, without links and submodules."""
        return {prefix + path: oid.hex() for path, (mode, oid) in self.walk(tree, globs) if mode not in LINKS}
