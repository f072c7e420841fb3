"""An item's work as files and names, for whoever wants to knock it out."""

from collections.abc import Sequence

from msgspec import Struct

from edikt_git.git.repo import Repo
from edikt_git.model import Tick
from edikt_git.trace.asks import ask_of
from edikt_git.trace.paths import is_source, is_test
from edikt_git.trace.ties import Ties
from edikt_git.trace.windows import Reader, Windows
from edikt_git.trackers.formats import Formats


class Work(Struct, frozen=True):
    before: str  # The commit before it; empty for a root.
    sources: tuple[str, ...]  # Changed since then, and perhaps deleted.
    tests: tuple[str, ...]
    functions: tuple[str, ...]  # That the item names, as the code spells them.
    named_tests: tuple[str, ...]  # As the item spells them, whether they exist or not.
    shared: tuple[str, ...]  # Those of `sources` that may hold another item's work too.
    distinct: bool  # Without `shared`, or else by its `functions` alone, it can be told from the others'.


def work(repo: Repo, tick: Tick, formats: Formats, siblings: Sequence[Tick] = ()) -> Work:
    """`siblings` are the other claims of the same change."""
    reader = Reader(repo, formats, tick.change.tree)
    windows = Windows(reader, tick)
    ties = _ties(reader, tick)
    # What words alone tie is too loose to leave the rest of a change standing.
    tied = [path for path in ties.files if is_source(path)] if ties.named or ties.defined else []
    holding = (w for w in windows if all(path in w.work for path in tied) and any(map(is_source, w.work)))
    window = next(holding, windows.first)
    changed = [path for path in window.work if is_source(path)]
    mine = [path for path in tied if not is_test(path)]
    sources = mine or [path for path in changed if not is_test(path)]
    tests = [path for path in tied if is_test(path)] or list(filter(is_test, changed))
    others = [_ties(reader, other) for other in siblings if other.claim != tick.claim]
    others = [other for other in others if not other.ask.idle]
    # A window that reaches past the file's last claim holds that claim's work as well.
    crowded = bool(others) or (window is not windows.own and window is not windows.recent)
    theirs = {path for other in others for path in other.files}
    shared = [path for path in sources if path in theirs] if mine else sources if crowded else []
    functions = _functions(ties)
    apart = bool(functions) and not any(set(functions) & set(_functions(other)) for other in others)
    named_tests = tuple(symbol.name for symbol in ties.ask.makes if symbol.kind == "test")
    return Work(
        window.before, tuple(sources), tuple(tests), functions, named_tests, tuple(shared), apart or not shared
    )


def _ties(reader: Reader, tick: Tick) -> Ties:
    item = tick.claim.item
    return Ties(reader, ask_of(item.title, item.text), item.file, Windows(reader, tick), tick.change.tree)


def _functions(ties: Ties) -> tuple[str, ...]:
    found = (place.definition for where in ties.made.values() for place in where)
    return tuple(dict.fromkeys(d.name for d in found if d and d.kind == "function" and d.body))
