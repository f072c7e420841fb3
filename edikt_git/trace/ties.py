"""What ties an item to a change: the files and symbols that it names, and its words."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from posixpath import basename, dirname
from typing import NamedTuple

from edikt_git.git.repo import SYMLINK
from edikt_git.model import Entry
from edikt_git.source import outline as code
from edikt_git.source.languages import family, language_of
from edikt_git.source.roles import PROSE, is_source, is_test, suffix
from edikt_git.trace.asks import Ask, Symbol
from edikt_git.trace.paths import in_tools
from edikt_git.trace.stems import parts
from edikt_git.trace.view import View
from edikt_git.trace.windows import Reader, Window, squashed

MAX_TIED = 10  # Files that words alone may tie.
MOST = 0.7


class Place(NamedTuple):
    """Where a symbol is. Without a definition it is a variable, or in code that we cannot parse."""

    path: str
    definition: code.Definition | None = None

    @property
    def defines(self) -> bool:
        return not self.definition or self.definition.kind == "type" or bool(self.definition.body)


def spelling(name: str) -> str:
    """A pattern for a name in any of its spellings."""
    return "_?".join(re.findall(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]*|\d+", name)) or "_"


def places(reader: Reader, symbol: Symbol, path: str, oid: str) -> list[Place]:
    text, pattern = reader.text(oid), f"_*{spelling(symbol.name)}"
    plain = squashed(symbol.name)
    component = not language_of(path) and squashed(basename(path)).startswith(f"{plain}.")
    if text is not None and plain not in squashed(text) and not component:
        return []
    if text is None or symbol.kind == "name" or not language_of(path):
        return [Place(path)]
    if symbol.kind == "test":  # Tests are often split, or their names drawn out.
        pattern += r"\w*"
    lines = [
        line for line, flat in zip(text.split("\n"), squashed(text).split("\n"), strict=True) if plain in flat
    ]
    if not re.search(rf"(?i)\b{pattern}\b", "\n".join(lines)):
        return []
    same = re.compile(f"(?i)#?{pattern}[?!]?").fullmatch
    if found := [Place(path, d) for d in reader.outline(path, oid) or () if same(d.name)]:
        return found
    quoted = symbol.kind in ("test", "definition") and re.search(rf"[\"']{symbol.name}[\"']", text)
    # Parsing again is needless where the name is only ever called.
    bare = re.search(rf"(?im)^(?!\s*(?://|#|\*)).*{pattern}\b(?!\()", "\n".join(lines))
    return [Place(path)] if quoted or (bare and code.declares(path, text, pattern) is not False) else []


def may_hold(ask: Ask, symbol: Symbol, path: str) -> bool:
    """A mock does not define what the program was to get, nor does a file in another language."""
    homes = [file for file in ask.files if is_source(file)]
    if symbol.kind == "name" or not homes:
        return symbol.kind == "name" or is_source(path)
    mock = is_test(path) and symbol.kind != "test" and not any(map(is_test, homes))
    return not mock and family(path) in map(family, homes)


class Ties:
    """One item against the windows of its work, narrowest first, which end at `tree`."""

    def __init__(self, reader: Reader, ask: Ask, view: View, windows: Iterable[Window], tree: str) -> None:
        self.reader, self.ask, self.view, self.windows, self.tree = reader, ask, view, windows, tree
        self.tracker = view.tracker

    def within(self, windows: Iterable[Window], tree: str) -> "Ties":
        return Ties(self.reader, self.ask, self.view, windows, tree)

    @property
    def first(self) -> Window | None:
        """The narrowest that holds any work."""
        return next((window for window in self.windows if window.work), None)

    def changed(self, path: str) -> list[Entry]:
        return next(filter(None, (window.matching(path) for window in self.windows)), [])

    def present(self, path: str) -> list[str]:
        """The files that a written path may mean."""
        repo = self.reader.repo
        exact = [whole for whole in (path, in_tools(self.tracker, path)) if repo.lookup(self.tree, whole)]
        return list(filter(self.view.shows, exact))[:1] or self.reader.ending(self.tree, path, self.view)

    @cached_property
    def named(self) -> dict[str, Entry]:
        """The files that it works on, and that changed."""
        return {e.path: e for path in self.ask.files for e in self.meant(path)}

    def meant(self, path: str) -> list[Entry]:
        return self.changed(path) or ([] if self.present(path) else self.near(path))

    def near(self, path: str) -> list[Entry]:
        """A file that is not there may have been made in another folder, or under a longer or shorter name."""
        wanted, name = _stem(path), basename(path)

        def is_near(entry: Entry) -> bool:
            stem, own = _stem(entry.path), basename(entry.path)
            if not stem or not (stem == wanted or (not entry.old and _alike(stem, wanted))):
                return False
            return _same_sort(entry.path, path) and not self.is_planned(entry.path if own == name else own)

        return next(filter(None, (list(filter(is_near, w.work.values())) for w in self.windows)), [])

    def has_stand_in(self, path: str) -> bool:
        """Whether the work for a file that is not there may have gone into another."""
        if any(
            not e.old and _same_sort(e.path, path) and not self.is_planned(basename(e.path))
            for e in self.worded
        ):
            return True
        # As when `service_impl.go` was planned, and `service.go` beside it has the words.
        beside = (e.path for e in self.worded if dirname(e.path) == dirname(path) and _same_sort(e.path, path))
        return not self.ask.creates and any(_stem(other) < _stem(path) for other in beside)

    def is_planned(self, name: str) -> bool:
        """What the plan names is some other item's."""
        return bool(re.search(rf"\b{re.escape(name)}\b", self.reader.at(self.tree, self.tracker)))

    @cached_property
    def homes(self) -> list[str]:
        """The source files that it names, changed or not."""
        idle = (path for path in self.ask.files if is_source(path) and not self.changed(path))
        return [*filter(is_source, self.named), *(p for path in idle for p in self.present(path)[:MAX_TIED])]

    @property
    def home(self) -> str:
        """The one file that was to get its symbols."""
        return self.homes[0] if self.ask.makes and len(self.ask.files) == len(self.homes) == 1 else ""

    @cached_property
    def made(self) -> dict[Symbol, list[Place]]:
        """Where each symbol that it was to make is, among its own files and those that changed."""
        return {symbol: list(self._places(symbol)) for symbol in self.ask.makes}

    def _places(self, symbol: Symbol) -> Iterator[Place]:
        reader = self.reader
        for path in dict.fromkeys([*self.named, *self.homes]):
            if may_hold(self.ask, symbol, path):
                yield from (found := places(reader, symbol, path, reader.repo.lookup(self.tree, path) or ""))
                if any(place.defines for place in found):
                    return
        for window in self.windows:
            for path in window.holding(symbol.name):
                if may_hold(self.ask, symbol, path):
                    entry = window.work[path]
                    found = places(reader, symbol, path, entry.new)
                    yield from (
                        found := [p for p in found if not p.definition or p.definition in reader.fresh(entry)]
                    )
                    if any(place.defines for place in found):
                        return

    @property
    def lost(self) -> list[Symbol]:
        return [s for s, where in self.made.items() if not any(self.ask.declares or p.defines for p in where)]

    @cached_property
    def defined(self) -> bool:
        """Whether a function, type or test that it was to make is new in these windows."""
        return any(
            place.definition in self.reader.fresh(entry)
            for where in self.made.values()
            for place in where
            if place.definition and (place.defines or self.ask.declares)
            for entry in self.changed(place.path)
        )

    @cached_property
    def convincing(self) -> bool:
        """Whether these windows hold the item's own work, and not merely a change to one of its files."""
        if self.ask.makes:
            return self.defined or (not self.lost and all(self.mentions[s.name] for s in self.made))
        if 2 * sum(1 for path in self.ask.files if self.changed(path)) <= len(self.ask.files):
            return False
        text = "\n".join(map(self.reader.searchable, self.named.values()))
        worded = len(self.ask.stems) > 1 and sum(stem in text for stem in self.ask.stems) >= MOST * len(
            self.ask.stems
        )
        worded = worded and all(squashed(name) in text for name in self.ask.names if name[0] in "/-")
        return worded or (self.ask.creates and not any(entry.old for entry in self.named.values()))

    @cached_property
    def mentions(self) -> dict[str, list[str]]:
        """For each name in the item, the files whose changed lines have it."""
        return {n: next(filter(None, (w.holding(n) for w in self.windows)), []) for n in self.ask.names}

    @cached_property
    def worded(self) -> list[Entry]:
        """The files whose changed lines have most of its words."""
        stems = self.ask.heading if len(self.ask.heading) > 1 else self.ask.stems
        for window in self.windows if len(stems) > 1 else ():
            # A document has the words of all that is planned, done or not.
            coded = not self.ask.writes and any(map(is_source, window.work))
            counts = window.sharing(stems).most_common()
            best = [(path, n) for path, n in counts if not coded or suffix(path) not in PROSE][:MAX_TIED]
            if best and best[0][1] >= max(2, MOST * len(stems)):
                return [window.work[path] for path, count in best if count == best[0][1]]
        return []

    @property
    def found(self) -> bool:
        """Whether what the item names was made or changed."""
        if self.named or self.defined:
            return True
        if (
            self.ask.idle
            or not any(w.work for w in self.windows)
            or len(self.ask.stems) + len(self.ask.names) < 2
        ):
            return False
        return 2 * sum(map(bool, self.mentions.values())) > len(self.mentions) or bool(self.worded)

    @property
    def was_read(self) -> bool:
        """Whether we saw what its code and documents hold. A link or a UTF-16 file may hide a stub."""
        texts = (path for path in self.files if is_source(path) or suffix(path) in PROSE)
        entries = (entry for path in texts for entry in self.changed(path) if entry.new)
        return all(e.mode.encode() != SYMLINK and self.reader.data(e.new) is not None for e in entries)

    @cached_property
    def files(self) -> tuple[str, ...]:
        places = (place.path for where in self.made.values() for place in where)
        found = [*self.named, *filter(self.changed, places)]
        if not found and self.found:
            found = [path for paths in self.mentions.values() if len(paths) <= 3 for path in paths]
            found = [*found[:MAX_TIED], *(entry.path for entry in self.worded)]
            found = found or [path for paths in self.mentions.values() for path in paths][:MAX_TIED]
        return tuple(sorted(set(found)))

    @property
    def work(self) -> list[Entry]:
        """The changes tied to it by a name or, with none, its whole narrowest window."""
        if self.named or self.defined:
            return [entry for path in self.files for entry in self.changed(path)]
        window = self.first
        return list(window.work.values()) if window and window.searched else []


def _same_sort(one: str, other: str) -> bool:
    return family(one) == family(other) and is_test(one) == is_test(other)


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return (one < other or other < one) and len(one ^ other) == 1


@lru_cache(maxsize=4096)
def _stem(path: str) -> frozenset[str]:
    *folders, name = path.split("/")
    found = {word.removesuffix("s") for word in parts(name.rpartition(".")[0] or name)} - {"test", "spec"}
    if found <= {"index", "mod", "init", "main", "type", "util"} and folders:
        return _stem("/".join(folders)) | (found & {"type", "util"})
    return frozenset(found)
