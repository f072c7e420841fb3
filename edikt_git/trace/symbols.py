"""Functions, types and tests that an item was to make, and that its change does not have."""

from collections.abc import Collection, Iterator
from functools import cached_property

from edikt_git.git.trees import containing
from edikt_git.model import Reason
from edikt_git.trace.asks import Ask, Symbol
from edikt_git.trace.findings import Finding
from edikt_git.trace.paths import SOURCE
from edikt_git.trace.stubs import fault, is_stub
from edikt_git.trace.ties import Place, is_defined, may_hold, places, spelling
from edikt_git.trace.windows import Reader, squashed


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
        return {
            n: [p for text, paths in by_text.items() if squashed(n) in text for p in paths] for n in self.names
        }

    def places(self, ask: Ask, symbol: Symbol) -> list[Place] | None:
        if self.files is None:
            return None
        found: list[Place] = []
        for path in self.files[symbol.name]:
            if may_hold(ask, symbol, path):
                found += places(self.reader, symbol, path, self.reader.repo.lookup(self.tree, path) or "")
                if any(
                    is_defined(place) and not (place.definition and is_stub(place.definition))
                    for place in found
                ):
                    break
        return found


def absent(search: Search, ask: Ask, symbol: Symbol, home: str, whole: bool, tip: str) -> Iterator[Finding]:
    """`home` is the file that was to get it, `whole` that nothing else the item was to make is there."""
    if (where := search.places(ask, symbol)) is None:
        return
    defined = [place for place in where if is_defined(place) or ask.declares]
    name = f"{symbol.name}()" if symbol.kind == "function" else symbol.name
    if not defined:
        lacks = "has" if symbol.kind == "name" else "defines"
        text = f"no source file {lacks} {name}" + (f" at {tip[:10]}, nor does its change" if tip else "")
        if where and (stated := where[0].definition):
            text += f"; {where[0].path}:{stated.line} only declares it"
        yield Finding(Reason("symbol-absent", text, home or None), whole and symbol.kind != "name")
    elif (last := defined[-1]).definition and is_stub(last.definition) and not ask.stubs and not tip:
        yield fault(last.path, last.definition, sure=len(defined) == 1)
    elif home and not tip and symbol.kind != "name":
        text = f"{home} does not define {name}; the one in {last.path} is older than the work"
        yield Finding(Reason("symbol-absent", text, home))
