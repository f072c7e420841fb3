"""Live progress on a terminal."""

import sys
from contextlib import ExitStack
from time import monotonic
from typing import Any

from edikt_git.model import Watch
from edikt_git.report.terminal import plain

READING = ("Reading history", "Replaying")
QUIET_FOR = 0.5


def watcher(cleanup: ExitStack) -> Watch:
    """A run shows at once. Reading shows only if it is slow, since importing rich would make it so."""
    started, live = monotonic(), list[Any]()

    def watch(done: int, total: int, what: str) -> None:
        if done >= total:
            while live:
                live.pop().stop()
        elif sys.stderr.isatty() and (what not in READING or monotonic() - started > QUIET_FOR):
            if not live:
                live.append(_start())
                cleanup.callback(live[0].stop)
            live[0].update(0, completed=done, total=total, description=plain(what, 60))

    return watch


def _start() -> Any:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    progress.add_task("")
    progress.start()
    return progress
