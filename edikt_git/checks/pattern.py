"""Rules that reading the change settles."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from edikt_git.checks import Context
from edikt_git.documents import is_binary, is_utf8, is_wide, wide_file
from edikt_git.git.diffs import Lines, added_lines, changed_links
from edikt_git.git.links import behind
from edikt_git.git.repo import GITLINK, Repo
from edikt_git.globs import globs
from edikt_git.model import Change, Check, Demand, Hit, Result

MAX_BYTES = 32 << 20
MAX_PARSED = 2 << 20  # A syntax tree takes about a hundred times its source.
MAX_HITS = 1000  # In one file.
PIECE = 1 << 14
BEYOND_ASCII = r"[^\0-\x7f]|\\[pP]|\\x[89a-fA-F{]"  # In a pattern: a character, a Unicode class or a code.
EXCLUDE = "exclude it in paths:"

Search = Callable[[bytes], object]


class Found(NamedTuple):
    number: int
    text: str
    doubt: str = ""  # Why it cannot be told whether the line matches, and what helps.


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
            screens = [(check, _screen(check)) for check in checks[path]]
            for piece in map(_plain, _pieces(_without_stray_nuls(data))):
                self.found.update((check, path) for check, screen in screens if screen(piece))
            wide = is_wide(data)
            self.found.update((check, path) for check in checks[path] if wide or _may_be_misread(check, data))
        merge = len(change.parents) > 1  # A file that is new to one parent may be in another.
        self._edited = tuple({path for _, path in self.found if merge or change.entries[path].old})
        self._added = cache(self._read)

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


def _pieces(data: bytes) -> Iterator[bytes]:
    """Whole lines, a few hundred at a time, so that a large file is never copied whole."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + PIECE) + 1 or len(data)
        yield data[start:end]
        start = end


def _without_stray_nuls(data: bytes) -> bytes:
    """In a text, a NUL ends a line as a CR does, so that an anchored pattern finds what stands beside it."""
    return data if is_binary(data) else data.replace(b"\0", b"\r")


def _may_be_misread(check: Check, data: bytes) -> bool:
    """Whether the pattern has a character that a text in Latin-1, say, would spell with other bytes."""
    if data.isascii() or b"\0" in data:
        return False
    return bool(re.search(BEYOND_ASCII, check.run)) and not is_utf8(data)


def _plain(data: bytes) -> bytes:
    """So that neither a CR, a byte-order mark nor a stray byte keeps a pattern from a line."""
    if not data.isascii():
        data = data.decode(errors="replace").encode().replace("\ufeff".encode(), b"")
    return data.replace(b"\r", b"\n")


def _search(check: Check) -> Search:
    """Whether a line matches; for a syntax pattern, whether it might."""
    if check.kind == "forbid_ast":
        from edikt_git.policy import syntax

        word = syntax.keyword(check.run).encode()
        return lambda text: word in text.lower()
    import re2

    search: Search = re2.compile(f"(?m){check.run}".encode()).search
    return search


@cache
def _screen(check: Check) -> Search:
    """Whether any of several lines might. A pattern that anchors to the whole text needs them one by one."""
    anchored = check.kind == "forbid" and any(mark in check.run for mark in ("\\A", "\\z", "-m"))
    return bool if anchored else _search(check)


def _matching(check: Check, data: bytes, is_added: Callable[[int], bool]) -> Iterator[Found]:
    search, screen, first = _search(check), _screen(check), 1
    for piece in _pieces(data):
        lines = piece.removesuffix(b"\n").split(b"\n") if screen(_plain(piece)) else ()
        for number, line in enumerate(lines, first):
            if is_added(number) and search(_plain(line.removesuffix(b"\r"))):
                yield Found(number, _text(line))
        first += piece.count(b"\n")


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "ignore")


def _matching_syntax(
    demand: Demand, path: str, data: bytes, is_added: Callable[[int], bool]
) -> Iterator[Found]:
    from edikt_git.policy import syntax

    pattern, head = demand.check.run, _text(data[:200])
    language = syntax.language_of(path, head)
    if language and len(data) <= MAX_PARSED and syntax.readings(pattern, language):
        root, lines = syntax.parse(source := _text(data), language), source.split("\n")
        touched = (filter(is_added, range(a, b + 1)) for a, b in syntax.find(pattern, root, language))
        matched = {number: None for numbers in touched if (number := next(numbers, 0))}
        yield from (Found(number, lines[number - 1]) for number in matched)
        word = syntax.keyword(pattern)
        for number in syntax.garbled(word, root) if word and language not in syntax.DATA else ():
            if is_added(number) and number not in matched:
                yield Found(number, lines[number - 1], f"it does not parse as {language}; {EXCLUDE}")
    elif _is_read(demand, path, data):
        doubt = f"the pattern is not {language}" if language else "forbid_ast cannot parse its language"
        doubt = "it is over 2 MB, the limit for forbid_ast" if language and len(data) > MAX_PARSED else doubt
        for found in _matching(demand.check, data, is_added):
            yield found._replace(doubt=f"{doubt}; {EXCLUDE}")


def _is_read(demand: Demand, path: str, data: bytes) -> bool:
    """Prose and data hold no calls, so forbid_ast reads them only where the rule names their ending."""
    if demand.check.kind == "forbid":
        return True
    from edikt_git.policy import syntax

    return syntax.ending(path) in syntax.endings(_scope(demand)) or syntax.is_program(path, _text(data[:200]))


def _scope(demand: Demand) -> tuple[str, ...]:
    return demand.subject.rule.paths if demand.subject.rule else ()


def _not_utf8(data: bytes, is_added: Callable[[int], bool]) -> Iterator[Found]:
    for number, line in enumerate(data.split(b"\n"), 1):
        if is_added(number) and not is_utf8(line):
            yield Found(number, _text(line), "it is not UTF-8; save the file as UTF-8")


def look(demand: Demand, at: Change, context: Context) -> Result:
    if demand.check.kind == "also_change":
        return also_change(demand)
    return scan(demand, _suspects(context, demand.change))


@lru_cache(maxsize=1)
def _suspects(context: Context, change: Change) -> Suspects:
    demands = (demand for rule in context.rules if rule.change is change for demand in rule.demands)
    return Suspects(context.repo, change, [d for d in demands if d.check.kind in ("forbid", "forbid_ast")])


def scan(demand: Demand, suspects: Suspects) -> Result:
    hits, doubts = list[Hit](), list[str]()
    for path, sides in suspects.added(demand).items():
        data = suspects.repo.read(demand.change.entries[path].new)
        if is_wide(data):
            if all(side.ends for side in sides) and _is_read(demand, path, data):
                doubts.append(wide_file(path))
            continue
        for hit, doubt in _hits(demand, path, data, sides):
            if doubt and not hit.waived:
                doubts.append(f"{path}:{hit.line} may hold the pattern, but {doubt}")
            else:
                hits.append(hit)
    if any(not hit.waived for hit in hits):
        return Result("fail", hits=tuple(hits))
    for path in suspects.unread.intersection(demand.paths):
        doubts.append(f"{path} is over 32 MB, the limit for a pattern rule, or git lacks it; {EXCLUDE}")
    doubts += _linked(demand, suspects.repo)
    return Result("unknown", min(doubts)) if doubts else Result("pass", hits=tuple(hits))


def _linked(demand: Demand, repo: Repo) -> Iterator[str]:
    """A link to a text outside the rule: neither its lines nor any later edit to them would be read."""
    change = demand.change
    for link in set(changed_links(change)).intersection(demand.paths):
        for file in behind(repo, change.tree, link, globs(_scope(demand))):
            data = repo.read(file.oid) if 0 < (repo.size(file.oid) or 0) <= MAX_BYTES else b""
            if not is_binary(data) and _is_read(demand, file.path, data):
                cause = f"{link} is a symbolic link that leads to {file.real}, which the rule does not cover"
                yield f"{cause}; make paths: cover what it links to"
                break


def _hits(demand: Demand, path: str, data: bytes, sides: list[Lines]) -> Iterator[tuple[Hit, str]]:
    from edikt_git.checks.allowances import Allowances  # Most commits have no suspect.

    def is_added(number: int) -> bool:
        return all(number in side for side in sides)

    rule, left = demand.need.origin.removeprefix("rules."), MAX_HITS
    rule = rule.removeprefix(f"{demand.terms.project}/")  # A comment names it as its own config does.
    allowances = Allowances(path, data if len(data) <= MAX_PARSED else b"")
    if demand.check.kind == "forbid":
        lines = _matching(demand.check, _without_stray_nuls(data), is_added)
    else:
        lines = _matching_syntax(demand, path, _without_stray_nuls(data), is_added)
    if _may_be_misread(demand.check, data) and _is_read(demand, path, data):
        lines = chain(lines, _not_utf8(data, is_added))
    for found in lines:
        reason = allowances.reason(rule, found.number, found.text)
        yield Hit(path, found.number, reason), found.doubt
        if not (left := left - (not reason)):
            return


def also_change(demand: Demand) -> Result:
    wanted = globs(demand.check.globs)
    # In a merge, a change on any side counts.
    if any(wanted.matches(entry.path) for diff in demand.change.diffs for entry in diff):
        return Result("pass")
    detail = f"nothing in {', '.join(demand.check.globs)} changed with it"
    return Result("fail", detail, tuple(Hit(path, 1) for path in demand.paths))
