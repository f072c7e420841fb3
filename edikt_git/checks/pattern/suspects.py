"""A quick search of whole files, which clears nearly all of them without a diff."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import re2

from edikt_git.documents import is_binary, is_utf8, is_wide
from edikt_git.git.diffs import Lines, added_lines, changed_links
from edikt_git.git.repo import GITLINK, Repo
from edikt_git.model import Change, Check, Demand
from edikt_git.policy.syntax_words import keyword

MAX_BYTES = 32 << 20
PIECE = 1 << 14
BEYOND_ASCII = r"[^\0-\x7f]|\\[pP]|\\x[89a-fA-F{]"  # In a pattern: a character, a Unicode class or a code.

Search = Callable[[bytes], object]


class Suspects:
    """The changed files that may hold a rule's pattern. Mostly there is none, and no diff is needed."""

    def __init__(self, repo: Repo, change: Change, demands: Sequence[Demand]) -> None:
        self.repo, self.change = repo, change
        checks: dict[str, dict[Check, None]] = {}
        for demand in demands:
            for path in demand.paths:
                checks.setdefault(path, {})[demand.check] = None
        entries = (change.entries[path] for path in checks)
        blobs = {e.path: e.new for e in entries if e.new and e.mode != GITLINK.decode()}
        sizes = repo.sizes(list(blobs.values()))
        # Content on disk that is over the limit has an id and no object.
        self.unread = {path for path, oid in blobs.items() if sizes.get(oid, MAX_BYTES + 1) > MAX_BYTES}
        paths = [path for path in blobs if path not in self.unread]
        self.found: set[tuple[Check, str]] = set()
        for path, data in zip(paths, repo.contents([blobs[path] for path in paths]), strict=True):
            screens = [(check, lines_screen(check)) for check in checks[path]]
            for piece in map(searchable, pieces(without_stray_nuls(data))):
                self.found.update((check, path) for check, screen in screens if screen(piece))
            wide = is_wide(data)
            self.found.update((check, path) for check in checks[path] if wide or may_be_misread(check, data))
        merge = len(change.parents) > 1  # A file that is new to one parent may be in another.
        self._edited = tuple({path for _, path in self.found if merge or change.entries[path].old})
        self._added = cache(self._read)
        self.are_all_cleared = not (self.found or self.unread or changed_links(change))

    def added(self, demand: Demand) -> dict[str, list[Lines]]:
        """For each of the demand's suspects, the lines that are new to each parent. A new file needs none."""
        entries, scope = self.change.entries, demand.paths
        if not (paths := [path for path in scope if (demand.check, path) in self.found]):
            return {}
        new, gone = [p for p in paths if not entries[p].old], [p for p in scope if not entries[p].new]
        edited = self._added(self._edited, False)
        # Lines are not added where they only moved here with a file that the rule already covered.
        moved = self._added((*gone, *new), True) if gone and new else {}
        return {path: moved.get(path) or edited.get(path, []) for path in paths}

    def _read(self, paths: tuple[str, ...], renames: bool) -> dict[str, list[Lines]]:
        sides = [added_lines(self.repo, p, self.change.tree, paths, renames) for p in self.change.parents]
        return {path: [side[path] for side in sides] for path in paths}


def pieces(data: bytes) -> Iterator[bytes]:
    """Whole lines, a few hundred at a time, so that a large file is never copied whole."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + PIECE) + 1 or len(data)
        yield data[start:end]
        start = end


def without_stray_nuls(data: bytes) -> bytes:
    """In a text, a NUL ends a line as a CR does, so that an anchored pattern finds what stands beside it."""
    return data if is_binary(data) else data.replace(b"\0", b"\r")


def may_be_misread(check: Check, data: bytes) -> bool:
    """Whether the pattern has a character that a text in Latin-1, say, would spell with other bytes."""
    if data.isascii() or b"\0" in data:
        return False
    return bool(re.search(BEYOND_ASCII, check.run)) and not is_utf8(data)


def searchable(data: bytes) -> bytes:
    """The text without CRs, byte-order marks and invalid bytes, any of which could hide a match."""
    if not data.isascii():
        data = data.decode(errors="replace").encode().replace("\ufeff".encode(), b"")
    return data.replace(b"\r", b"\n")


def line_search(check: Check) -> Search:
    """Whether a line matches; for a syntax pattern, whether it might."""
    if check.kind == "forbid_ast":
        word = keyword(check.run).encode()
        return lambda text: word in text.lower()
    search: Search = re2.compile(f"(?m){check.run}".encode()).search
    return search


@cache
def lines_screen(check: Check) -> Search:
    """Whether any of several lines might. A pattern that anchors to the whole text needs them one by one."""
    anchored = check.kind == "forbid" and any(mark in check.run for mark in ("\\A", "\\z", "-m"))
    return bool if anchored else line_search(check)
