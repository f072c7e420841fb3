"""Functions, types and tests that an item was to make, and that its change does not have."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from edikt_git.git.trees import containing
from edikt_git.model import Reason
from edikt_git.trace.asks import Ask, Symbol
from edikt_git.trace.findings import Finding
from edikt_git.trace.paths import SOURCE
from edikt_git.trace.stems import parts
from edikt_git.trace.stubs import fault, is_stub
from edikt_git.trace.ties import MAX_TIED, Place, Ties, may_hold, places, spelling
from edikt_git.trace.windows import Reader, squashed


class Lost(NamedTuple):
    symbol: Symbol
    home: str  # The file that was to get it, if the item names just one.
    used: bool  # The change has its name all the same.
    twin: str  # A new definition that may be it under another name.


def lost(ties: Ties) -> Iterator[Lost]:
    for symbol in ties.lost:
        wanted = set(parts(symbol.name)) - {"test"}
        entries = [entry for entry in ties.work[:MAX_TIED] if may_hold(ties.ask, symbol, entry.path)]
        fresh = (d for entry in entries for d in ties.reader.fresh(entry) if d.body and not is_stub(d))
        twins = (d.name for d in fresh if 2 * len(wanted.intersection(parts(d.name))) > len(wanted))
        yield Lost(symbol, ties.home, bool(ties.mentions[symbol.name]), next(twins, ""))


class Search:
    """One look through the range's last content, for all the names that no change accounts for."""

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

    def places(self, ask: Ask, symbol: Symbol) -> list[Place] | None:
        if self.files is None:
            return None
        found: list[Place] = []
        for path in self.files[symbol.name]:
            if may_hold(ask, symbol, path):
                found += places(self.reader, symbol, path, self.reader.repo.lookup(self.tree, path) or "")
                if any(p.defines and not (p.definition and is_stub(p.definition)) for p in found):
                    break
        return found


def absent(search: Search, ask: Ask, lost: Lost, tip: str) -> Iterator[Finding]:
    """`tip` names the content that was searched, where that is later than the tick."""
    symbol, home, used, twin = lost
    if (where := search.places(ask, symbol)) is None:
        return
    defined = [place for place in where if place.defines or ask.declares]
    name = f"{symbol.name}()" if symbol.kind == "function" else symbol.name
    if not defined:
        text = f"its change does not define {name}, and no source file does" + (
            f" at {tip[:10]}" if tip else ""
        )
        if where and (stated := where[0].definition):
            text += f"; {where[0].path}:{stated.line} only declares it"
        elif twin and not used:
            text += f"; it adds {twin}"
        # With no file to go by, a name that is used and not defined may be a library's.
        sure = symbol.kind != "name" and (bool(home or where) if used else not twin)
        yield Finding(Reason("symbol-absent", text, home or None), sure)
    elif (last := defined[-1]).definition and is_stub(last.definition) and not ask.stubs and not tip:
        yield fault(last.path, last.definition, sure=len(defined) == 1)
    elif home and not tip and symbol.kind != "name":
        text = f"{home} does not define {name}, and the one in {last.path} is not new"
        yield Finding(Reason("symbol-absent", text, home))
