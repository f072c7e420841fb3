"""Work that is not there: no change at all, none to what the item names, or one about something else."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain

from edikt_git.model import Entry, Reason
from edikt_git.phrases import some
from edikt_git.source.idioms import ADMITS
from edikt_git.source.roles import PROSE, is_source, is_test, suffix
from edikt_git.trace.asks import ask_of
from edikt_git.trace.findings import Finding
from edikt_git.trace.ties import Ties
from edikt_git.trace.windows import Windows

COMMENT = re.compile(r"#(?: |$|TODO|FIXME)|//|/\*|\*(?: |/|$)").match
LOOK_BACK, JUST_BEFORE = 5, 2  # Commits. A plan is often committed after its work.


def look(ties: Ties, windows: Windows) -> list[Finding]:
    if windows.imported:
        return []
    if ties.ask.idle:
        # A hedge that arrives with the tick is worth a look too.
        was = windows.tick.claim.was
        unclear = ties.ask.unclear or (was and not ask_of(was.title, was.text).idle)
        return [finding._replace(sure=False) for finding in _no_work(ties, windows)] if unclear else []
    findings = [*_no_work(ties, windows), *absent_files(ties), *_still_there(ties)]
    if findings or ties.defined:
        return findings
    if findings := list(_untouched(ties, windows)):
        return findings if windows.complete and not _before(ties, windows, LOOK_BACK).convincing else []
    findings = [*_only_comments(ties, windows), *_other_sort(ties, windows)] or list(_unrelated(ties, windows))
    return findings if findings and windows.complete and not _before(ties, windows, JUST_BEFORE).found else []


def _before(ties: Ties, windows: Windows, commits: int) -> Ties:
    return ties.within([windows.earlier(commits)], ties.tree)


def _no_work(ties: Ties, windows: Windows) -> Iterator[Finding]:
    tick, ask = windows.tick, ties.ask
    if windows.own.work or tick.answered:
        return
    if windows.born:
        text = "it arrives done, and its change touches only planning files"
    elif windows.written and not windows.whole.work:
        text = f"only planning files changed since {windows.written[:10]}, which wrote the item"
    elif tick.past.previous and not windows.since(tick.past.previous).work:
        text = f"only planning files changed since {tick.past.previous[:10]}, the last claim in this file"
    else:
        return
    # The document that it names may be one of the plan's.
    if ties.convincing or (
        ask.files
        and all((ties.changed(p) and not windows.whole.work) or windows.own.matching(p) for p in ask.files)
    ):
        return
    documents = not all(map(ties.reader.formats.of, windows.own.entries))
    if documents and ask.plans and not (ask.makes or ask.files):
        return
    if windows.born:
        earlier = _before(ties, windows, JUST_BEFORE)
        touched = bool(ask.files) and all(map(earlier.changed, ask.files))
        excused = earlier.convincing or (touched and not earlier.lost)
    else:
        writing = _before(ties, windows, 1)  # The commit that wrote the item may hold its work too.
        excused = bool(ties.named or any(ties.mentions.values())) or writing.convincing
        excused = excused or (not (ask.files or ask.makes) and len(ask.heading) > 2 and bool(writing.worded))
    yield Finding(Reason("no-work", text), not excused)


def absent_files(ties: Ties) -> Iterator[Finding]:
    ask = ties.ask
    for path in ask.targets if not ask.idle else ():
        if ties.meant(path) or ties.present(path) or _ignored(ties, path) or ties.defined:
            continue
        elsewhere = ties.reader.ending(ties.tree, path.rpartition("/")[2], ties.view)
        if not (ties.named and elsewhere):
            moved = len(elsewhere) == 1 or (elsewhere and not ask.creates)
            sure = not (moved or ties.named or ask.removes or ties.has_stand_in(path))
            yield Finding(Reason("file-absent", f"{path} does not exist", path), sure)


def _still_there(ties: Ties) -> Iterator[Finding]:
    if not (name := ties.ask.goes):
        return
    reader = ties.reader
    if name in ties.ask.files and reader.repo.lookup(ties.tree, file := ties.view.from_top(name)):
        yield Finding(Reason("not-removed", f"{file} still exists", file))
    for path in ties.homes if len(ties.homes) == 1 else ():
        found = reader.outline(path, reader.repo.lookup(ties.tree, path) or "") or ()
        if left := [d for d in found if d.name == name]:
            yield Finding(Reason("not-removed", f"{name}() is still defined in {path}", path, left[0].line))


def _ignored(ties: Ties, path: str) -> bool:
    """By the top `.gitignore` as committed, since the disk may hold another commit or nothing."""
    rules = ties.reader.at(ties.tree, ".gitignore").splitlines()
    steps = path.split("/")
    names = [*steps, *("/".join(steps[:n]) for n in range(2, len(steps) + 1))]
    return any(
        fnmatchcase(name, rule.strip().removeprefix("**/").strip("/")) for rule in rules for name in names
    )


def _untouched(ties: Ties, windows: Windows) -> Iterator[Finding]:
    ask = ties.ask
    if ties.named or not ask.files:
        return
    if there := sorted({found for path in ask.files for found in ties.present(path)}):
        yield Finding(Reason("file-untouched", f"{some(there)} did not change {_span(windows)}", there[0]))
    elif not ask.removes and not _ignored(ties, ask.files[0]):
        yield Finding(Reason("file-absent", f"{ask.files[0]} does not exist", ask.files[0]))


def _only_comments(ties: Ties, windows: Windows) -> Iterator[Finding]:
    def is_comments(entry: Entry) -> bool:
        added, removed = ties.reader.delta(entry)
        return is_source(entry.path) and bool(entry.old and added) and all(map(COMMENT, chain(added, removed)))

    if ties.ask.comments or not ties.found:
        return
    if not all(is_comments(entry) for path in ties.files for entry in windows.own.matching(path)):
        return  # The wider windows, which need history, cannot change that.
    tied = [entry for window in windows for path in ties.files for entry in window.matching(path)]
    if tied and all(map(is_comments, tied)):
        admits = any(re.search(ADMITS, line) for entry in tied for line in ties.reader.delta(entry).added)
        sure = admits and all(map(is_comments, windows.whole.work.values()))
        text = f"only comments changed in {some(ties.files)} {_span(windows)}"
        yield Finding(Reason("no-work" if sure else "unrelated", text, tied[0].path), sure)


def _other_sort(ties: Ties, windows: Windows) -> Iterator[Finding]:
    if ties.named or not windows.first.work or not (ties.ask.tests or ties.ask.codes):
        return
    if all(suffix(path) in PROSE for window in windows for path in window.work):
        yield Finding(Reason("unrelated", f"it asks for code, and only documents changed {_span(windows)}"))
    elif ties.ask.tests and not any(
        not w.searched or any(map(is_source, w.holding("test"))) or any(map(is_test, w.work)) for w in windows
    ):
        yield Finding(Reason("unrelated", f"it asks for tests, and no test changed {_span(windows)}"))


def _unrelated(ties: Ties, windows: Windows) -> Iterator[Finding]:
    ask = ties.ask
    if not ask.stems or not ask.says_how or not windows.first.work or any(map(ties.changed, ask.cited)):
        return
    if (ties.found and not ties.named) or any(not entry.old for entry in ties.named.values()):
        return
    wanted = ask.heading if len(ask.heading) > 1 else ask.stems
    near = 0.0
    for window in windows:
        near = max([near, *(count / len(wanted) for count in window.sharing(wanted).values())])
        if not window.searched or near > 0.5:
            return
    lacking = [stem for stem in ask.stems if not any(window.holding(stem) for window in windows)]
    names = [name for name, where in ties.mentions.items() if not where]
    # The fewer its words, or the more else that speaks for it, the less a change may share with them.
    unnamed = bool(names) and len(names) == len(ask.names)
    allowed = 0.25 if ties.named else 0.5 if unnamed else 0.4
    if len(ask.stems) < 3:
        allowed = 0 if unnamed and not ties.named else -1
    if near <= allowed and len(lacking) >= 0.3 * len(ask.stems):
        listed = " or ".join(f"`{word}`" for word in [*names, *lacking][:4])
        text = f"the work {_span(windows)} has no new or removed line with {listed}"
        yield Finding(Reason("unrelated", text))


def _span(windows: Windows) -> str:
    return f"since {windows.written[:10]}" if windows.written else "with the tick"
