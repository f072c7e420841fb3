"""What ties an item to a change: the files and symbols that it names, and its words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from edikt_git.git.trees import listing
from edikt_git.model import Entry
from edikt_git.trace import code
from edikt_git.trace.asks import Ask, Symbol, parts
from edikt_git.trace.languages import language_of
from edikt_git.trace.paths import is_source, is_test
from edikt_git.trace.windows import Reader, Window, squashed

MAX_TIED = 10  # Files that words alone may tie.


class Place(NamedTuple):
    """Where a symbol is. Without a definition it is a variable, or in code that we cannot parse."""

    path: str
    definition: code.Definition | None = None


def spelling(name: str) -> str:
    """A pattern for a name in any of its spellings."""
    return "_?".join(re.findall(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]*|\d+", name))


def places(reader: Reader, symbol: Symbol, path: str, oid: str) -> list[Place]:
    text, pattern = reader.text(oid), f"_*{spelling(symbol.name)}"
    if symbol.kind == "test":  # Tests are often split, or their names drawn out.
        pattern += r"\w*"
    if text is None:
        return [Place(path)]
    if squashed(symbol.name) not in squashed(text):
        return []
    if symbol.kind == "name" or not language_of(path):
        return [Place(path)]
    same = re.compile(f"(?i)#?{pattern}").fullmatch
    found = [Place(path, d) for d in reader.outline(path, oid) or () if same(d.name)]
    return found or ([] if code.declares(path, text, pattern) is False else [Place(path)])


class Ties:
    """One item against the windows of its work, narrowest first, which end at `tree`."""

    def __init__(self, reader: Reader, ask: Ask, windows: Iterable[Window], tree: str) -> None:
        self.reader, self.ask, self.windows, self.tree = reader, ask, windows, tree

    def changed(self, path: str) -> list[Entry]:
        return next(filter(None, (window.matching(path) for window in self.windows)), [])

    def present(self, path: str) -> list[str]:
        """The files that a written path may mean."""
        repo = self.reader.repo
        return [path] if repo.lookup(self.tree, path) else listing(repo).ending(self.tree, path)

    @cached_property
    def named(self) -> dict[str, Entry]:
        """The files that it works on, and that changed."""
        return {entry.path: entry for path in self.ask.files for entry in self.changed(path) or self.near(path)}

    def near(self, path: str) -> list[Entry]:
        """A file that is not there may have been made in another folder, or under a longer or shorter name."""
        if self.present(path):
            return []
        wanted = _stem(path)
        for window in self.windows:
            found = [
                entry
                for entry in window.work.values()
                if (stem := _stem(entry.path))
                and is_test(entry.path) == is_test(path)
                and is_source(entry.path) == is_source(path)
                and (stem == wanted or (not entry.old and (stem < wanted or wanted < stem)))
            ]
            if found:
                return found
        return []

    @cached_property
    def made(self) -> dict[Symbol, list[Place]]:
        """Where each symbol that it was to make is, among its own files and those that changed."""
        return {symbol: list(self._places(symbol)) for symbol in self.ask.makes}

    def _places(self, symbol: Symbol) -> Iterator[Place]:
        for path in dict.fromkeys([*self.named, *self.homes]):
            if found := places(self.reader, symbol, path, self.reader.repo.lookup(self.tree, path) or ""):
                yield from found
                if any(map(is_defined, found)):
                    return
        for window in self.windows:
            for path in window.holding(symbol.name):
                if symbol.kind == "name" or (is_source(path) and may_hold(self.ask, symbol, path)):
                    found = places(self.reader, symbol, path, window.work[path].new)
                    fresh = self.reader.fresh(window.work[path]) if found and found[0].definition else []
                    found = [place for place in found if not place.definition or place.definition in fresh]
                    yield from found
                    if any(map(is_defined, found)):
                        return

    @cached_property
    def homes(self) -> list[str]:
        """The source files that it names, changed or not."""
        named = (path for path in self.ask.files if is_source(path) and not self.changed(path))
        return [
            *filter(is_source, self.named),
            *(found for path in named for found in self.present(path)[:MAX_TIED]),
        ]

    @property
    def home(self) -> str:
        """The one file that was to get its symbols."""
        return self.homes[0] if self.ask.makes and len(self.ask.files) == len(self.homes) == 1 else ""

    @property
    def lost(self) -> list[Symbol]:
        return [
            s
            for s, where in self.made.items()
            if not (where if self.ask.declares else any(map(is_defined, where)))
        ]

    @cached_property
    def was_made(self) -> bool:
        """Whether a file or symbol that the item names is new in these windows."""
        return any(not entry.old for entry in self.named.values()) or any(
            place.definition in self.reader.fresh(entry)
            for where in self.made.values()
            for place in where
            if is_defined(place)
            for entry in self.changed(place.path)
        )

    @property
    def found(self) -> bool:
        """Whether what the item names was made or changed."""
        if self.named or self.was_made:
            return True
        seen = sum(map(bool, self.mentions.values()))
        worded = len(self.ask.heading) > 2
        return not self.ask.idle and (2 * seen > len(self.mentions) or (worded and bool(self.worded)))

    @property
    def work(self) -> list[Entry]:
        """The changes tied to it or, with none, its whole narrowest window if that is small."""
        if self.files:
            return [entry for path in self.files for entry in self.changed(path)]
        window = next((window for window in self.windows if window.work), None)
        return list(window.work.values()) if window and len(window.work) <= MAX_TIED else []

    @cached_property
    def mentions(self) -> dict[str, list[str]]:
        """For each name in the item, the files whose changed lines have it."""
        return {
            name: next(filter(None, (w.holding(name) for w in self.windows)), []) for name in self.ask.names
        }

    def shared(self, window: Window, stems: Iterable[str]) -> Counter[str]:
        """For each file, how many of the words its changed lines have."""
        return Counter(path for stem in stems for path in window.holding(stem))

    @cached_property
    def worded(self) -> list[Entry]:
        """The files whose changed lines have most of its words."""
        stems = self.ask.heading if len(self.ask.heading) > 2 else self.ask.stems
        for window in self.windows if len(stems) > 1 else ():
            best = self.shared(window, stems).most_common(MAX_TIED)
            if best and best[0][1] >= max(2, 0.7 * len(stems)):
                return [window.work[path] for path, count in best if count == best[0][1]]
        return []

    @cached_property
    def files(self) -> tuple[str, ...]:
        found = [
            *self.named,
            *(place.path for where in self.made.values() for place in where if self.changed(place.path)),
        ]
        if not found:
            found = [path for paths in self.mentions.values() if len(paths) <= 3 for path in paths]
            found = found[:MAX_TIED] + [entry.path for entry in self.worded]
        return tuple(sorted(set(found)))


def may_hold(ask: Ask, symbol: Symbol, path: str) -> bool:
    """A mock in a test does not define what the program was to get."""
    return symbol.kind == "test" or not is_test(path) or not ask.files or any(map(is_test, ask.files))


def is_defined(place: Place) -> bool:
    return not place.definition or place.definition.kind == "type" or bool(place.definition.body)


def _stem(path: str) -> frozenset[str]:
    *folders, name = path.split("/")
    found = {word.removesuffix("s") for word in parts(name.rpartition(".")[0] or name)} - {"test", "spec"}
    if found <= {"index", "mod", "init", "main"} and folders:
        return _stem("/".join(folders))
    return frozenset(found)
