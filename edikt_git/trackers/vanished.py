"""Open items that a change takes out of the trackers, and where they went."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from edikt_git.errors import MalformedError, Problem
from edikt_git.git.diffs import prefetch
from edikt_git.git.repo import LINKS, Repo
from edikt_git.model import Entry, Item
from edikt_git.trackers.formats import Formats, Tracker
from edikt_git.trackers.identity import COMMON, match
from edikt_git.trackers.markdown import BOX, visible
from edikt_git.trackers.read import link_problem, parse
from edikt_git.trackers.words import ARCHIVE, DATES, plain

SIGN = r"[✅✓✔☑☒🗹]\ufe0f?|:(?:white_check_mark|heavy_check_mark|ballot_box_with_check):"
WORD = r"(?:done|completed?|finished|ok)"
# The marks that people and formatters write in place of a box, at the start or the end of a line.
# These are compiled at first use, since few commits remove an item.
LEADING = (
    rf"(?i)([\s>]*+)(?:(?:[-*+•]|\d++[.)]|#++)\s*+)?(?:\[ \]\s*+)?[*_`]*+(?:(?P<done>{SIGN}|\(x\)|\[{WORD}\]"
    rf"|\({WORD}\)|{WORD}[*_]*+(?::| [-–—])|(?-i:DONE)\b|\[[v+y]\]|\[x\](?=\()|`\[x\]`|&#91;x(?:\]|&#93;)"
    r"|<input[^<>]*\bchecked[^<>]*+>)|[☐⬜◻□🔲⏳❌]\ufe0f?|\( \)|\[\w++\]|<input[^<>]*+>)?[*_`]*+\s*+(.*)"
)
TRAILING = rf"(?i){SIGN}|[(\[]{WORD}[)\]]|[-–—:] [*_]*+{WORD}[*_.]*+\s*+$|(?-i:\bDONE\b)"


class Fate(Struct, frozen=True):
    """What became of an open item. `item` is its new version, and is set only if that is done."""

    why: str = "deleted"
    item: Item | None = None
    problem: Problem | None = None


def fates(
    repo: Repo, formats: Formats, tree: str, entries: Sequence[Entry], gone: Sequence[Item]
) -> dict[Item, Fate]:
    """What became of each removed item. `entries` is the whole diff, since it may have moved to any file."""
    found: dict[Item, Fate] = {}
    by_file = defaultdict(list)
    for item in gone:
        by_file[item.file].append(item)
    files = [entry for entry in entries if entry.new and entry.mode.encode() not in LINKS]
    elsewhere = Elsewhere(repo, [entry for entry in files if not formats.of(entry.path)])
    by_unarchived_path = defaultdict(list)  # A file may be archived in the change that rewrites its boxes.
    for entry in (entry for entry in files if formats.of(entry.path)):
        by_unarchived_path[_unarchived_path(entry.path)].append(entry)
    for path, items in by_file.items():
        tracker, link = formats.of(path), repo.link_at(tree, path)
        assert tracker
        fate = {was: Fate(f"moved to {now.file}, which is no tracker", _if_done(now))
                for was, now in elsewhere.find(tracker, items)}  # fmt: skip
        for version in (
            by_unarchived_path[_unarchived_path(path)][:COMMON] if path.lower().endswith(".md") else ()
        ):
            with suppress(MalformedError):
                fate |= _unboxed(repo.document(version.new, version.path), version.path, tracker, items)
        for item in items:
            found[item] = fate.get(item, Fate())
            if link:
                found[item] = Fate(f"{link[0]} became {link[1]}", found[item].item, link_problem(path, link))
    return found


def _unarchived_path(path: str) -> str:
    return "/".join(DATES.sub("", part) for part in path.split("/") if not ARCHIVE(part))


def _if_done(item: Item) -> Item | None:
    return item if item.done else None


def _sure_matches(items: Sequence[Item], candidates: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """The matches that keep the id or the whole title. Outside a tracker, similar words are not enough."""
    for was, item in match(items, candidates):
        if was and (was.id == item.id or f"{plain(item.title)} ".startswith(f"{plain(was.title)} ")):
            yield was, item


class Elsewhere:
    """Searches the changed files that are not trackers, by reading them in a tracker's format."""

    def __init__(self, repo: Repo, entries: Sequence[Entry]) -> None:
        self.repo, self.entries = repo, entries
        self._index = cache(self._by_title_and_id)

    def find(self, tracker: Tracker, items: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
        index = self._index(tracker, posixpath.splitext(items[0].file)[1].lower())
        keys = {(title if (title := plain(was.title)) in index else was.id, was.scope): None for was in items}
        near = {replace(now, scope=scope): None for key, scope in keys for now in index.get(key, [])[:COMMON]}
        return _sure_matches(items, list(near))

    def _by_title_and_id(self, tracker: Tracker, kind: str) -> dict[str, list[Item]]:
        index = defaultdict(list)
        for item in self._changed_items(tracker, kind):
            for key in {item.id, plain(item.title)}:
                index[key].append(item)
        return index

    def _changed_items(self, tracker: Tracker, kind: str) -> Iterator[Item]:
        """New or newly ticked items in files of the tracker's type, such as `done.md` or `tasks.md.old`."""
        kinds = {kind, ".txt", *{".md": (".markdown", ".mdx"), ".yaml": (".yml",)}.get(kind, ())}
        entries = [e for e in self.entries if any(part in kinds for part in _suffixes(e.path) or [kind])]
        prefetch(self.repo, (oid for entry in entries for oid in (entry.old, entry.new)))
        for entry in entries:
            if items := self._items(entry.new, entry.path, tracker):
                before = self._items(entry.old, entry.path, tracker) if entry.old else ()
                yield from (item for was, item in match(before, items) if not was or was.done != item.done)

    def _items(self, oid: str, path: str, tracker: Tracker) -> Sequence[Item]:
        with suppress(MalformedError):
            return parse(self.repo.document(oid, path), path, tracker) if self.repo.size(oid) else ()
        return ()


def _suffixes(path: str) -> list[str]:
    return [f".{part}" for part in path.rpartition("/")[2].lower().split(".")[1:]]


def reads_done(line: str) -> bool:
    """Whether a line with no box is marked as done in some other way."""
    return bool((found := re.match(LEADING, line)) and (found["done"] or re.search(TRAILING, found[3])))


def _unboxed(text: str, path: str, tracker: Tracker, items: Sequence[Item]) -> dict[Item, Fate]:
    """The items whose lines are still there without a box. Any mark that means done then counts as a tick."""
    lines, rewritten = visible(text), set()
    words = {word for item in items for word in plain(item.title).split()[:1]}
    for n, line in enumerate(lines):
        box = BOX.match(line)
        if (box and box["mark"].lower() in ("x", "")) or words.isdisjoint(plain(line).split()):
            continue
        if (found := re.match(LEADING, line)) and found[3]:
            rest = re.sub(TRAILING, "", found[3])
            lines[n] = f"{found[1]}- [{'x' if reads_done(line) else ' '}] {rest}"
            rewritten.add(n + 1)
    usual = replace(tracker, done=()) if tracker.reader == "checklist" else tracker
    boxes = parse("\n".join(lines), path, usual)
    again = [item for item in boxes if item.line in rewritten]
    return {was: Fate("its box was rewritten", _if_done(item)) for was, item in _sure_matches(items, again)}
