"""Functions, types and tests that an item was to make, and that its change does not have."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from edikt_git.git.tree_search import containing
from edikt_git.model import Reason
from edikt_git.source.roles import SOURCE, is_source, suffix
from edikt_git.trace.asks import Ask, Symbol
from edikt_git.trace.findings import Finding
from edikt_git.trace.stems import stems
from edikt_git.trace.stubs import fault, is_stub
from edikt_git.trace.ties import MAX_TIED, Place, Ties, may_hold, places, spelling
from edikt_git.trace.view import View
from edikt_git.trace.windows import Reader, squashed

MAX_HOLDERS = 40  # A name in more files than this is a common word.


class Lost(NamedTuple):
    symbol: Symbol
    home: str  # The file that was to get it, if the item names just one.
    used: bool  # The change has its name all the same.
    twin: str  # A new definition that may be it under another name.
    view: View


def lost(ties: Ties) -> Iterator[Lost]:
    for symbol in ties.lost:
        wanted = set(stems(symbol.name)) - {"test"}
        entries = [entry for entry in ties.work if may_hold(ties.ask, symbol, entry.path)][:MAX_TIED]
        fresh = (d for entry in entries for d in ties.reader.fresh(entry) if d.body and not is_stub(d))
        alike = [d.name for d in fresh if 2 * len(wanted.intersection(stems(d.name))) >= len(wanted)]
        for entry in entries if ties.home else ():  # Its file may have got it in an earlier commit.
            older = ties.reader.outline(entry.path, entry.new) or ()
            alike += [
                d.name for d in older if len(wanted.intersection(stems(d.name))) >= max(2, 0.7 * len(wanted))
            ]
        twin = next((name for name in alike if not ties.is_planned(name)), "")
        yield Lost(symbol, ties.home, bool(ties.mentions[symbol.name]), twin, ties.view)


class Search:
    """One look through a tree, for all the names that no change accounts for."""

    def __init__(self, reader: Reader, tree: str, names: Collection[str]) -> None:
        self.reader, self.tree, self.names = reader, tree, names

    @cached_property
    def files(self) -> dict[str, list[str]] | None:
        """For each name, the source files that have it in some spelling."""
        found = containing(self.reader.repo, self.tree, map(spelling, self.names), SOURCE)
        if found is None:
            return None
        by_text: dict[str, dict[str, None]] = {}
        for path, text in found:
            by_text.setdefault(squashed(text), {})[path] = None
        plain = {name: squashed(name) for name in self.names}
        return {n: [p for text, paths in by_text.items() if plain[n] in text for p in paths] for n in plain}

    def places(self, ask: Ask, symbol: Symbol, view: View) -> list[Place] | None:
        if (
            self.files is None
            or len(holders := list(filter(view.shows, self.files[symbol.name]))) > MAX_HOLDERS
        ):
            return None
        found: list[Place] = []
        for path in holders:
            if may_hold(ask, symbol, path):
                found += places(self.reader, symbol, path, self.reader.repo.lookup(self.tree, path) or "")
                if any(p.defines and not (p.definition and is_stub(p.definition)) for p in found):
                    break
        return found


def is_there(search: Search, ask: Ask, lost: Lost) -> bool:
    where = search.places(ask, lost.symbol, lost.view)
    return where is None or any(place.defines or ask.declares for place in where)


def absent(search: Search, ask: Ask, lost: Lost, tip: str) -> Iterator[Finding]:
    """`tip` names the content that was searched, where that is later than the tick."""
    symbol, home, used, twin, view = lost
    if (where := search.places(ask, symbol, view)) is None:
        return
    defined = [place for place in where if place.defines or ask.declares]
    name = f"{symbol.name}()" if symbol.kind == "function" else symbol.name
    if not defined:
        text = _nowhere(ask, symbol, name, home)
        if view.project:
            text += f" in {view.project}"
        if tip:
            text += f" at {tip[:10]}"
        if where and (stated := where[0].definition):
            text += f"; {where[0].path}:{stated.line} only declares it"
        elif twin and not used:
            text += f"; there is a {twin}"
        # With no file to go by, a name that is used and not defined may be a library's: "Add `useMemo()`".
        own = bool(home or where) or ask.codes or ask.creates or symbol.kind == "test"
        sure = symbol.kind != "name" and not tip and (own if used else not twin)
        yield Finding(Reason("symbol-absent", text, home or None), sure)
    elif (last := defined[-1]).definition and is_stub(last.definition) and not ask.stubs and not tip:
        yield fault(ask, last.path, last.definition, sure=len(defined) == 1)
    elif home and not tip and symbol.kind != "name":
        text = f"{home} does not define {name}, though {last.path} does"
        yield Finding(Reason("symbol-absent", text, home))


def _nowhere(ask: Ask, symbol: Symbol, name: str, home: str) -> str:
    """It speaks only of the files that were searched."""
    if symbol.kind == "name":
        return f"no source file has {name}"
    named = next(filter(is_source, ask.files), "")
    files = f".{suffix(named)} file" if named else "source file"
    files += "" if not named or may_hold(ask, symbol, f"tests/{named}") else " outside the tests"
    return f"{name} is not defined in " + (f"{home}, or in any other {files}" if home else f"any {files}")
