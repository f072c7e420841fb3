"""Work in name only: empty files, hollow functions, and tests that are skipped or assert nothing."""

from collections.abc import Iterator, Sequence

from edikt_git.model import Entry, Reason
from edikt_git.source.outline import Definition, is_blank
from edikt_git.source.roles import is_source, is_test
from edikt_git.trace.asks import Ask
from edikt_git.trace.findings import Finding
from edikt_git.trace.glance import may_skip
from edikt_git.trace.stems import stems
from edikt_git.trace.ties import Ties
from edikt_git.trace.windows import Reader, squashed

MAY_BE_EMPTY = ("__init__.py", "py.typed", "doc.go", "keep", ".nojekyll", "conftest.py")
MAX_UNTIED = 12  # In a larger change, only the files tied to the item are read.


def stubs(ties: Ties) -> Iterator[Finding]:
    if ties.ask.stubs:
        return
    own = [
        (p.path, p.definition)
        for where in ties.made.values()
        for p in where
        if p.definition and p.definition.body
    ]
    own = [(path, definition) for path, definition in own if definition.kind != "type"]
    for name in dict.fromkeys(definition.name for _, definition in own):
        same = [(path, definition) for path, definition in own if definition.name == name]
        if all(is_stub(definition) for _, definition in same):
            yield fault(ties.ask, *same[0], sure=True)
    for path, entry in ties.named.items():
        text = ties.reader.text(entry.new)
        if entry.new and text is not None and is_blank(path, text):
            if not path.endswith(MAY_BE_EMPTY) and "empty" not in ties.ask.heading:
                said = "holds only comments" if text.strip() else "is empty"
                yield Finding(Reason("hollow", f"{path} {said}", path, 1), True)
        elif all(path != home for home, _ in own):
            yield from _among(ties, [entry], named=True)
    if ties.named or own:
        yield from _skipped_beside(ties)
    elif not ties.ask.idle:
        window = ties.first
        entries = [entry for path, entry in window.work.items() if is_source(path)] if window else []
        if len(entries) > MAX_UNTIED:
            entries = [entry for entry in entries if entry.path in ties.files][:3]
        for testing in (False, True):
            yield from _among(ties, [entry for entry in entries if is_test(entry.path) == testing], named=False)


def _skipped_beside(ties: Ties) -> Iterator[Finding]:
    """A new test of the item's work, in a file that it does not name. It may be skipped for a good reason."""
    reader, window = ties.reader, ties.first
    tests = [entry for path, entry in window.work.items() if is_test(path)] if window else []
    names = {squashed(symbol.name) for symbol in ties.ask.makes}
    for entry in tests if len(tests) <= MAX_UNTIED else ():
        if entry.path not in ties.named and may_skip(reader.delta(entry).added):
            mine = [
                d
                for d in reader.fresh(entry)
                if d.kind == "test" and (_is_about(ties, d) or any(name in squashed(d.name) for name in names))
            ]
            if skipped := [d for d in mine if d.skipped]:
                yield fault(ties.ask, entry.path, skipped[0], sure=False, more=len(skipped) - 1)
                return


def _among(ties: Ties, entries: Sequence[Entry], named: bool) -> Iterator[Finding]:
    reader = ties.reader
    if not any(is_stub(d) for entry in filter(reader.suspect, entries) for d in reader.fresh(entry)):
        return
    fresh = [(entry.path, d) for entry in entries for d in reader.fresh(entry)]
    tests = [(path, d) for path, d in fresh if d.kind == "test"]
    functions = [(path, d) for path, d in fresh if d.kind == "function" and d.body]
    # Beside real tests, an empty function is a mock's.
    functions = [(path, d) for path, d in functions if not is_test(path) or (d.placeholder and not tests)]
    for group in (functions, tests):
        bad = [(path, d) for path, d in group if is_stub(d)]
        mine = [(path, d) for path, d in bad if _is_about(ties, d)]
        if mine or not any(_is_about(ties, d) for _, d in group if not is_stub(d)) or len(bad) > 2:
            loud = group is functions and any(d.placeholder for _, d in bad)
            if bad and len(bad) >= 0.6 * len(group):
                yield fault(ties.ask, *(mine or bad)[0], sure=named or bool(mine) or loud, more=len(bad) - 1)
                continue
        # Among sound ones, which may be a sibling's, only a stub with the item's own words speaks.
        exact = [(path, d) for path, d in mine if set(stems(d.name)) - {"test"} <= set(ties.ask.heading)]
        if admitted := [(path, d) for path, d in exact if d.placeholder or d.skipped]:
            yield fault(
                ties.ask, *admitted[0], sure=not any(_is_about(ties, d) and not is_stub(d) for _, d in group)
            )
        elif exact or (mine := [(path, d) for path, d in mine if d.placeholder or d.skipped]):
            yield fault(ties.ask, *(exact or mine)[0], sure=False)


def is_stub(definition: Definition) -> bool:
    return bool(definition.hollow) or definition.skipped


def _is_about(ties: Ties, definition: Definition) -> bool:
    own = set(stems(definition.name)) - {"test"}
    return bool(own) and 2 * len(own.intersection(ties.ask.stems)) >= len(own) + (len(own) > 2)


def fault(ask: Ask, path: str, definition: Definition, sure: bool, more: int = 0) -> Finding:
    name = f"the test `{definition.name[:80]}`" if definition.kind == "test" else f"{definition.name}()"
    code, said = ("test-skipped", "is skipped") if definition.skipped else ("hollow", definition.hollow)
    others = f", and {more} more {'is' if more == 1 else 'are'} no better" if more else ""
    sure = sure and (not ask.bare or definition.placeholder or definition.skipped)
    return Finding(
        Reason(code, f"{name} in {path} {said}{others}", path, definition.line), sure, definition.name
    )


def still_stub(reader: Reader, finding: Finding, tree: str) -> bool:
    """Whether what a finding is about is no better in a later tree."""
    path = finding.reason.file or ""
    oid = reader.repo.lookup(tree, path)
    if not oid or (text := reader.text(oid)) is None:
        return False
    if not finding.name:
        return is_blank(path, text)
    return any(d.name == finding.name and is_stub(d) for d in reader.outline(path, oid) or ())
