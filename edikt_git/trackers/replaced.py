"""An item that replaces an open one keeps its checks."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from edikt_git.errors import MalformedError
from edikt_git.git.diffs import prefetch
from edikt_git.git.repo import LINKS, Repo
from edikt_git.git.tree_search import differences
from edikt_git.model import Item
from edikt_git.trackers.formats import Formats
from edikt_git.trackers.identity import COMMON, stems
from edikt_git.trackers.read import is_gsd, read, recall
from edikt_git.trackers.words import is_open, plain

MAY_CHECK = re.compile(r"verify|witness|run[*_]*+:", re.I).search
DISTINCTIVE_WORDS = 3  # A title with fewer main words, such as "Run the tests", recurs in many features.


def checks(item: Item) -> set[str]:
    return {*item.verify, *item.witness}


def replacements(gone: Collection[Item], new_done: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """Pair each new done item with a removed item that has checks and its id, line or half of its words."""
    index = defaultdict(list)
    for was in filter(checks, gone):
        for key in (*_exact_keys(was), *((was.scope, word) for word in _words(was))):
            index[key].append(was)
    for item in new_done if index else ():
        placed = (was for key in _exact_keys(item) for was in index.get(key, ()))
        lists = (index.get((item.scope, word), ()) for word in sorted(_words(item)))
        alike = (was for found in lists if len(found) <= COMMON for was in found if _shares_words(was, item))
        if source := next(placed, None) or next(alike, None):
            yield source, item


def is_rewording(was: Item, item: Item) -> bool:
    """False where the item only took the other's line. That one is dropped, although its checks stay."""
    return was.id == item.id or plain(was.title) == plain(item.title) or _shares_words(was, item)


def _shares_words(was: Item, item: Item) -> bool:
    return len(_words(was) & _words(item)) >= max(2, len(_words(was)) / 2)


def _exact_keys(item: Item) -> list[Hashable]:
    return [
        ("title", plain(item.title) or item.name),
        ("id", item.scope, item.kind, item.id),
        ("line", item.scope, item.file.rpartition("/")[2], item.line),
    ]


def _words(item: Item) -> frozenset[str]:
    return stems(plain(item.title))


def hidden_by_same_title(
    gone: Collection[Item], pairs: Sequence[tuple[Item | None, Item]]
) -> Iterator[tuple[Item, Item]]:
    """Pair a done item with the removed item that has checks and the same id and title.

    `match` may have paired it with another item of that title, which would hide the tick.
    """
    index = {(was.scope, was.id, plain(was.title)): was for was in gone if checks(was)}
    for was, item in pairs if index else ():
        source = index.get((item.scope, item.id, plain(item.title)))
        if source and was and item.done and was.id != item.id:
            yield source, item


def copies(repo: Repo, formats: Formats, tree: str, new_done: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """Pair each new done item with an open item of `tree` whose title it copies without all of its checks."""
    index = defaultdict(list)
    for was in OpenWithChecks(repo, formats).at(tree):
        index[_words(was) or plain(was.title)].append(was)
    for item in new_done if index else ():
        found = index.get(_words(item) or plain(item.title), [])[:COMMON]
        distinctive = len(_words(item)) >= DISTINCTIVE_WORDS
        near = [was for was in found if distinctive or was.scope == item.scope or was.id == item.id]
        if item.title and near and not any(checks(was) <= checks(item) for was in near):
            yield max(near, key=lambda was: (was.scope == item.scope, was.id == item.id)), item


@lru_cache(maxsize=8)
class OpenWithChecks:
    """The open items that have checks of their own. `at` reads only what differs from the last tree."""

    def __init__(self, repo: Repo, formats: Formats) -> None:
        self.repo, self.formats, self.tree = repo, formats, ""
        self.files: dict[str, list[Item]] = {}

    def at(self, tree: str) -> list[Item]:
        repo, formats, reach = self.repo, self.formats, self.formats.reach
        found = differences(repo, self.tree, tree, lambda folder: reach.folder(folder[:-1]).nothing)
        changed = [entry for entry in found if reach.matches(entry.path) and not is_gsd(formats, entry.path)]
        prefetch(repo, (entry.new for entry in changed))
        for entry in changed:
            self.files.pop(entry.path, None)
            is_file = entry.new and entry.mode.encode() not in LINKS
            if is_file and (items := _open_with_checks(repo, formats, entry.path, entry.new)):
                self.files[entry.path] = items
        self.tree = tree
        return [item for path in sorted(self.files) for item in self.files[path]]


def _open_with_checks(repo: Repo, formats: Formats, path: str, oid: str) -> list[Item]:
    with suppress(MalformedError):
        if (items := recall(formats, path, oid)) is None and MAY_CHECK(repo.document(oid, path)):
            items = read(repo, formats, path, oid)
        return [item for item in items or () if (item.verify or item.witness) and is_open(item)]
    return []
