"""Each claim against its own history first, and then against what the rest of the range did."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from edikt_git.errors import EdiktError
from edikt_git.git.diffs import prefetch
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Claim, Commit, Item, Tick, Trace, Watch
from edikt_git.trace import absence, shortcuts, symbols
from edikt_git.trace.asks import Ask, ask_of
from edikt_git.trace.findings import Finding, verdict
from edikt_git.trace.later import Later
from edikt_git.trace.paths import is_planning
from edikt_git.trace.stubs import still_stub, stubs
from edikt_git.trace.ties import Ties
from edikt_git.trace.view import ProjectOf
from edikt_git.trace.windows import Reader, Windows
from edikt_git.trackers.formats import Formats
from edikt_git.trackers.read import read

AHEAD = 64  # Changes whose files are asked for at once.
MAX_READ_AHEAD = 64  # Files, where there are few changes.
MAX_SEARCHES = 100  # Each is a process. Beyond them, a name that the tip lacks is only doubtful.
FEW = 3  # With more claims in one change, a weakened test is laid only at the door of those near it.


class Case(NamedTuple):
    """What is known of one claim before the search for lost symbols."""

    ask: Ask
    files: tuple[str, ...]
    found: bool
    findings: list[Finding]
    lost: list[symbols.Lost]


def trace(
    repo: Repo, ticks: Sequence[Tick], formats: Formats, commits: Mapping[str, Commit], tip: Change,
    history: bool = True, watch: Watch = lambda *_: None, project_of: ProjectOf = lambda path: "",
) -> dict[Claim, Trace]:  # fmt: skip
    """`commits` is the range, parents first, and `tip` its end. Without `history`, only the tree is read."""
    reader = Reader(repo, formats, tip.tree, project_of)
    together: dict[str | None, list[Tick]] = {}
    for tick in ticks:
        together.setdefault(tick.change.commit, []).append(tick)
    later = Later(reader, commits, tip, together)
    cases: dict[Tick, Case] = {}
    groups = list(together.values())
    prefetch(repo, (oid for g in groups for e in g[0].change.diffs[0] for oid in (e.old, e.new)))
    read_ahead = max(FEW, MAX_READ_AHEAD // max(1, min(len(groups), AHEAD)))  # Files of one change.
    for n, group in enumerate(groups):
        if n % AHEAD == 0:
            diffs = (each[0].change.diffs[0] for each in groups[n : n + AHEAD])
            reader.expect(entry for entries in diffs if len(entries) <= read_ahead for entry in entries)
        for tick in group:
            if len(cases) % 16 == 0:
                watch(len(cases), len(ticks), "Tracing claims")
            try:
                cases[tick] = _case(reader, later, tick) if history else _tree_alone(reader, tick)
            except EdiktError:  # An object is not in this clone, so nothing can be said.
                repo.stop_reader()
                cases[tick] = Case(Ask(), (), False, [], [])
        for project in {project_of(tick.claim.item.file) for tick in group} if history else ():
            own = [tick for tick in group if project_of(tick.claim.item.file) == project]
            with suppress(EdiktError):
                for tick, finding in _weakened(reader, own, cases):
                    cases[tick].findings.append(finding)
    _add_lost(later, groups, cases, history)
    watch(1, 1, "")
    return {tick.claim: verdict(case.files, case.found, case.findings) for tick, case in cases.items()}


def _add_lost(later: Later, groups: list[list[Tick]], cases: Mapping[Tick, Case], history: bool) -> None:
    """One search of the tip clears most names. Each of the rest is looked for at its own tick."""
    reader, searches = later.reader, 0
    at_tip = symbols.Search(reader, reader.tip, {s.symbol.name for case in cases.values() for s in case.lost})
    for group in groups:
        search, end = at_tip, ""
        lost = [(cases[tick], each) for tick in group for each in cases[tick].lost]
        if lost and later.follows(group[0]):
            lost = [(case, each) for case, each in lost if not symbols.is_there(at_tip, case.ask, each)]
            if (searches := searches + bool(lost)) <= MAX_SEARCHES:
                search = symbols.Search(reader, group[0].change.tree, {each.symbol.name for _, each in lost})
            else:
                end = later.tip.commit or "the end"
        for case, each in lost:
            found = symbols.absent(search, case.ask, each, end)
            case.findings.extend(finding._replace(sure=finding.sure and history) for finding in found)


def _case(reader: Reader, later: Later, tick: Tick) -> Case:
    item = tick.claim.item
    case = _examine(reader, later, tick)
    # One remedy is to name the file where the work really is, and a later commit may do that.
    accused = later.follows(tick) and any(finding.sure for finding in case.findings)
    last = _wordings(reader, item.file).get((item.id, item.kind, item.scope)) if accused else None
    if last and (last.title, last.text) != (item.title, item.text):
        claim = replace(tick.claim, item=replace(item, title=last.title, text=last.text))
        case = _examine(reader, later, replace(tick, claim=claim))
        case.findings.extend(shortcuts.reworded(item, last))
    case.findings.extend(shortcuts.reworded(tick.claim.was, item))
    case.findings.extend(shortcuts.open_boxes(reader, tick))
    return case


@lru_cache(maxsize=4)
def _wordings(reader: Reader, file: str) -> dict[tuple[str, ...], Item]:
    with suppress(EdiktError):
        if oid := reader.repo.lookup(reader.tip, file):
            return {(i.id, i.kind, i.scope): i for i in read(reader.repo, reader.formats, file, oid)}
    return {}


def _examine(reader: Reader, later: Later, tick: Tick) -> Case:
    item = tick.claim.item
    ask, windows = ask_of(item.title, ""), Windows(reader, tick)
    if item.text and (ask.idle or _anything_happened(later, windows)):  # Else its title says enough.
        ask = ask_of(item.title, item.text)
    ties = Ties(reader, ask, windows.view, windows, tick.change.tree)
    findings = [*absence.look(ties, windows), *stubs(ties)]
    case = Case(ask, ties.files, ties.found and ties.was_read, findings, list(symbols.lost(ties)))
    if later.follows(tick):
        if findings:
            case = _with_later_work(later, tick, ties, case)
        if not ask.idle and not ask.removes:
            work = [entry for entry in ties.work if not is_planning(entry.path, item.file, reader.formats)]
            case.findings.extend(later.undone(tick, work, ties.found))
    case.findings.extend(shortcuts.check_edited(tick, windows.first))
    return case


def _anything_happened(later: Later, windows: Windows) -> bool:
    """Whether any file but a tracker changed near a tick."""
    if not all(map(later.reader.formats.of, windows.own.entries)) or windows.first.work:
        return True
    ahead = later.follows(windows.tick) and later.ahead(windows.tick).work
    return bool(ahead or windows.earlier(absence.JUST_BEFORE).work)


def _with_later_work(later: Later, tick: Tick, ties: Ties, case: Case) -> Case:
    reader, window = later.reader, later.ahead(tick)
    ahead = ties.within([window], window.tree)
    at_tip = ties.within([], later.tip.tree)
    kept, arrived = [], False
    for finding in case.findings:
        code, path = finding.reason.code, finding.reason.file or ""
        if code in ("hollow", "test-skipped"):
            answered = not (
                still_stub(reader, finding, window.tree) and still_stub(reader, finding, later.tip.tree)
            )
        elif code == "file-absent":
            answered = bool(ahead.changed(path) or ahead.near(path) or at_tip.present(path))
        elif not (answered := ahead.convincing):
            # Beyond the next claim, a change to a file that it names may be that claim's work.
            spare = later.ahead(tick, unclaimed=True)
            answered = ties.within([spare], spare.tree).found
            answered |= code != "no-work" and ahead.found
            if code == "no-work" and (ahead.named or (spare.work and not case.ask.files)):
                finding = finding._replace(sure=False)
        kept += [] if answered else [finding]
        arrived |= answered and code not in ("hollow", "test-skipped")
    if not arrived:
        return case._replace(findings=kept)
    kept += [finding for finding in stubs(ahead) if still_stub(reader, finding, later.tip.tree)]
    files = tuple(sorted({*case.files, *ahead.files}))
    return case._replace(
        files=files,
        found=case.found or (ahead.found and ahead.was_read),
        findings=kept,
        lost=[each for each in case.lost if each.symbol in ahead.lost],
    )


def _tree_alone(reader: Reader, tick: Tick) -> Case:
    """The item may be years old, so what is absent may only have moved on."""
    item = tick.claim.item
    ties = Ties(reader, ask_of(item.title, item.text), reader.view(tick), [], tick.change.tree)
    findings = [finding._replace(sure=False) for finding in absence.absent_files(ties)]
    findings += [*stubs(ties), *shortcuts.open_boxes(reader, tick)]
    return Case(ties.ask, (), False, findings, list(symbols.lost(ties)))


def _weakened(
    reader: Reader, group: Sequence[Tick], cases: Mapping[Tick, Case]
) -> Iterator[tuple[Tick, Finding]]:
    asking = [tick for tick in group if not cases[tick].ask.removes]
    if not asking or (len(asking) < len(group) and len(group) > FEW):
        return
    for reason in shortcuts.weakened(Windows(reader, asking[0]).first)[:FEW]:
        near = [tick for tick in asking if reason.file in cases[tick].files]
        for tick in asking if len(asking) <= FEW else (near or asking)[:1]:
            yield tick, Finding(reason)
