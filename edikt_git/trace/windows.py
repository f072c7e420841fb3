"""The stretches of history in which an item's work may lie, and what changed in them."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from edikt_git.documents import as_text, is_wide
from edikt_git.errors import EdiktError
from edikt_git.git.diffs import prefetch
from edikt_git.git.repo import Repo
from edikt_git.git.tree_search import Listing, differences
from edikt_git.model import Change, Entry, Tick
from edikt_git.source import outline as code
from edikt_git.source.languages import language_of
from edikt_git.source.roles import GENERATED
from edikt_git.trace.glance import may_hold_stub
from edikt_git.trace.paths import SET_UP, TOOLS, in_tools, is_planning
from edikt_git.trace.view import ProjectOf, View, no_projects, view_of
from edikt_git.trackers.formats import Formats

MAX_BYTES = 1 << 20
MANY_TRACKERS = 25
# A window with more files is not searched for words: it has them all. A squash may be larger.
MAX_FILES, MAX_OWN_FILES = 80, 1000


class Delta(NamedTuple):
    """The lines that only one side of a file has, without their indentation."""

    added: frozenset[str]
    removed: frozenset[str]


def squashed(text: str) -> str:
    """One spelling for `getUser`, `get_user` and `get-user`."""
    return text.lower().replace("_", "").replace("-", "")


def _stripped(lines: set[bytes]) -> frozenset[str]:
    text = as_text(b"\n" + b"\n".join(lines))  # Otherwise a first line, by chance, would lose a leading U+FEFF.
    return frozenset(map(str.strip, text.split("\n"))) - {""}


class Reader:
    """Blobs and windows, each remembered for as long as neighbouring claims are likely to share it."""

    def __init__(self, repo: Repo, formats: Formats, tip: str, project_of: ProjectOf = no_projects) -> None:
        self.repo, self.formats, self.tip, self.project_of = repo, formats, tip, project_of
        self._listing, self._at_tip = Listing(repo, TOOLS), Listing(repo, TOOLS)
        self.suspect = lru_cache(maxsize=1024)(self._suspect)
        self.fresh = lru_cache(maxsize=256)(self._fresh)
        self.data = lru_cache(maxsize=256)(self._data)
        self.delta = lru_cache(maxsize=1024)(self._delta)
        self.searchable = lru_cache(maxsize=MAX_OWN_FILES)(self._searchable)
        self.outline = lru_cache(maxsize=512)(self._outline)
        self.between = lru_cache(maxsize=8)(self._between)
        self.parents = lru_cache(maxsize=64)(repo.parents)
        self.own = lru_cache(maxsize=4)(self._own)

    def _data(self, oid: str) -> bytes | None:
        """None for a blob that is binary, UTF-16, huge or absent."""
        if not oid:
            return b""
        try:
            data = self.repo.read(oid, limit=MAX_BYTES)
        except EdiktError:
            return None
        return None if b"\0" in data[:8000] or is_wide(data) else data.removeprefix(BOM_UTF8)

    def text(self, oid: str) -> str | None:
        return None if (data := self.data(oid)) is None else as_text(data)

    def _delta(self, entry: Entry) -> Delta:
        old, new = (set((self.data(oid) or b"").split(b"\n")) for oid in (entry.old, entry.new))
        added, removed = _stripped(new - old), _stripped(old - new)
        return Delta(added - removed, removed - added)

    def _searchable(self, entry: Entry) -> str:
        added, removed = self.delta(entry)
        return squashed("\n".join([entry.path, *added, *removed]))

    def _outline(self, path: str, oid: str) -> tuple[code.Definition, ...] | None:
        text = self.text(oid) if language_of(path) else None
        return None if text is None else code.outline(path, text)

    def _suspect(self, entry: Entry) -> bool:
        if not entry.new or not language_of(entry.path):
            return False
        return may_hold_stub(self.text(entry.new) or "", self.delta(entry).added)

    def expect(self, entries: Iterable[Entry]) -> None:
        """Say what will be read next: waking git costs more than a read does."""
        sides = ((e.new,) if self.formats.of(e.path) else (e.old, e.new) for e in entries)
        self.repo.read_ahead([oid for side in sides for oid in side if oid])

    def at(self, tree: str, path: str) -> str:
        """The text of a file, or nothing."""
        return self.text(self.repo.lookup(tree, path) or "") or ""

    def view(self, tick: Tick) -> View:
        return view_of(self.repo, tick.change.tree, tick.claim.item, self.project_of)

    def ending(self, tree: str, path: str, view: View) -> list[str]:
        """The files that `path` means when it is written from some folder."""
        listing = self._at_tip if tree == self.tip else self._listing
        return list(filter(view.shows, listing.ending(tree, path)))

    def _fresh(self, entry: Entry) -> list[code.Definition]:
        """The definitions whose first line is new in a file."""
        if not language_of(entry.path) or not (added := self.delta(entry).added):
            return []
        lines = (self.text(entry.new) or "").split("\n")
        return [d for d in self.outline(entry.path, entry.new) or () if lines[d.line - 1].strip() in added]

    def _between(self, before: str, tree: str, view: View) -> "Window":
        return Window(self, before, tree, view, differences(self.repo, self.repo.tree(before), tree, TOOLS))

    def _own(self, change: Change, view: View) -> "Window":
        return Window(self, next(iter(change.parents), ""), change.tree, view, change.diffs[0], MAX_OWN_FILES)


class Window:
    """What differs between the commit `before` and some later content."""

    def __init__(
        self,
        reader: Reader,
        before: str,
        tree: str,
        view: View,
        entries: Iterable[Entry],
        limit: int = MAX_FILES,
    ) -> None:
        self.reader, self.before, self.tree, self.tracker = reader, before, tree, view.tracker
        self.entries = {entry.path: entry for entry in entries if view.shows(entry.path)}
        self.work = {
            path: entry
            for path, entry in self.entries.items()
            if not is_planning(path, view.tracker, reader.formats, view.project)
            and not (SET_UP(path) and any("edikt-git" in line for line in reader.delta(entry).added))
        }
        self.searched = len(self.work) <= limit
        self._holding: dict[str, list[str]] = {}

    @cached_property
    def new_trackers(self) -> int:
        return sum(1 for path, entry in self.entries.items() if not entry.old and self.reader.formats.of(path))

    @cached_property
    def by_name(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for path, entry in self.entries.items():
            found.setdefault(path.rpartition("/")[2].lower(), []).append(entry)
        return found

    def matching(self, path: str) -> list[Entry]:
        """The changed files that a written path may mean."""
        if path in self.entries:
            return [self.entries[path]]
        if planned := in_tools(self.tracker, path):  # Planning tools' folders are not compared.
            repo = self.reader.repo
            old, new = (repo.lookup(tree, planned) or "" for tree in (repo.tree(self.before), self.tree))
            if old != new and not path.endswith("/"):
                return [Entry(planned, old, new)]
        if path.endswith("/"):
            return [entry for entry in self.work.values() if f"/{path}" in f"/{entry.path}"]
        same = self.by_name.get(path.rpartition("/")[2].lower(), [])
        return [entry for entry in same if f"/{entry.path}".lower().endswith(f"/{path}".lower())]

    @cached_property
    def texts(self) -> Mapping[str, str]:
        wanted = [entry for path, entry in self.work.items() if self.searched and not GENERATED(path)]
        prefetch(self.reader.repo, (oid for entry in wanted for oid in (entry.old, entry.new)))
        return {entry.path: self.reader.searchable(entry) for entry in wanted}

    def sharing(self, words: Iterable[str]) -> Counter[str]:
        """For each file, how many of the words it has."""
        return Counter(path for word in words for path in self.holding(word))

    def holding(self, word: str) -> list[str]:
        """The files whose path or changed lines have this word."""
        if word not in self._holding:
            plain = squashed(word)
            self._holding[word] = [path for path, text in self.texts.items() if plain in text]
        return self._holding[word]


class Windows:
    """A tick's own change, then all since its file's last claim, then all since its item was written."""

    def __init__(self, reader: Reader, tick: Tick) -> None:
        self.reader, self.tick, self.view = reader, tick, reader.view(tick)
        self.own = reader.own(tick.change, self.view)
        commit = tick.change.commit
        self.born = tick.claim.was is None or bool(commit and tick.past.written == commit)

    @property
    def written(self) -> str:
        return "" if self.born else self.tick.past.written

    @property
    def complete(self) -> bool:
        """False where a shallow clone hides the commit that wrote the item."""
        return self.born or bool(self.written)

    def since(self, commit: str) -> Window:
        if not commit or commit == self.own.before:
            return self.own
        return self.reader.between(commit, self.tick.change.tree, self.view)

    def __iter__(self) -> Iterator[Window]:
        yield self.own
        if self.recent is not self.own:
            yield self.recent
        if self.whole is not self.recent:
            yield self.whole

    @property
    def imported(self) -> bool:
        """Whether the item comes with many other tracker files, as the record of work done long ago."""
        return self.born and self.own.new_trackers >= MANY_TRACKERS

    @property
    def first(self) -> Window:
        """The narrowest that holds any work."""
        return next((window for window in self if window.work), self.own)

    @cached_property
    def whole(self) -> Window:
        return self.since(self.written)

    @cached_property
    def recent(self) -> Window:
        if self.born or not self.tick.past.previous:
            return self.whole
        # The last claim may be older than the item, and then its window is the wider one.
        window = self.since(self.tick.past.previous)
        return window if len(window.work) <= len(self.whole.work) else self.whole

    def earlier(self, commits: int) -> Window:
        """The commit that wrote the item and some before it. A root commit shows nothing: all is new in it."""
        repo, start = self.reader.repo, self.written or self.own.before
        commit = start
        for _ in range(commits):
            if not commit or commit in repo.shallow or not (parents := self.reader.parents(commit)):
                break
            commit = parents[0]
        return self.reader.between(commit, repo.tree(start), self.view)
