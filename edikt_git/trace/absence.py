"""Work that is not there: no change at all, none to what the item names, or one about something else."""

from collections.abc import Iterator

from edikt_git.git.trees import listing
from edikt_git.model import Reason
from edikt_git.phrases import some
from edikt_git.trace.findings import Finding
from edikt_git.trace.ties import Ties
from edikt_git.trace.windows import Windows


def look(ties: Ties, windows: Windows) -> list[Finding]:
    if ties.ask.idle:
        return []
    before = Ties(ties.reader, ties.ask, windows.earlier, ties.tree)
    findings = [*_no_work(ties, windows, before), *absent_files(ties)]
    if findings or not windows.complete:
        return findings
    findings = list(_untouched(ties, windows)) or list(_unrelated(ties, windows))
    return [] if findings and (ties.was_made or before.was_made) else findings


def _no_work(ties: Ties, windows: Windows, before: Ties) -> Iterator[Finding]:
    tick = windows.tick
    if windows.own.work or tick.answered or any(windows.own.matching(path) for path in ties.ask.files):
        return
    if windows.born:
        text = "it arrives done, and its change touches only planning files"
    elif windows.written and not windows.whole.work:
        text = f"only planning files changed since {windows.written[:10]}, which wrote the item"
    elif tick.previous and not windows.since(tick.previous).work:
        text = f"only planning files changed since {tick.previous[:10]}, the last claim in this file"
    else:
        return
    if not ties.was_made:
        excused = ties.named or any(ties.mentions.values()) or before.was_made
        yield Finding(Reason("no-work", text), not excused)


def absent_files(ties: Ties) -> Iterator[Finding]:
    ask = ties.ask
    for path in ask.targets if not ask.idle else ():
        if ties.changed(path) or ties.present(path) or ties.near(path) or any(ties.made.values()):
            continue
        if not listing(ties.reader.repo).called(ties.tree, path.rpartition("/")[2]):
            sure = not ties.named and not ask.removes and all(entry.old for entry in ties.worded)
            yield Finding(Reason("file-absent", f"{path} does not exist", path), sure)


def _untouched(ties: Ties, windows: Windows) -> Iterator[Finding]:
    if ties.named or not ties.ask.files:
        return
    if there := [found for path in ties.ask.files for found in ties.present(path)]:
        yield Finding(Reason("file-untouched", f"{some(there)} did not change {_span(windows)}", there[0]))
    elif not ties.ask.removes:
        yield Finding(Reason("file-absent", f"{ties.ask.files[0]} does not exist", ties.ask.files[0]))


def _unrelated(ties: Ties, windows: Windows) -> Iterator[Finding]:
    ask = ties.ask
    if not (ask.names or len(ask.stems) > 2):
        return
    routes = [name for name in ask.names if name[0] in "/-"]
    names = routes if ties.named else list(ask.names)
    if names and not any(ties.mentions[name] for name in names):
        lacking = names
    elif ties.named or any(ties.mentions.values()):
        return
    else:
        lacking = [stem for stem in ask.stems if not any(window.holding(stem) for window in windows)]
        lacking = lacking if len(lacking) > 0.5 * len(ask.stems) else []
    if lacking and all(window.searched for window in windows):
        listed = some((f"`{word}`" for word in lacking), 5)
        yield Finding(Reason("unrelated", f"no line that changed {_span(windows)} has {listed}"))


def _span(windows: Windows) -> str:
    return f"since {windows.written[:10]}" if windows.written else "with the tick"
