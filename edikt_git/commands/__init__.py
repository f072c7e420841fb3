"""One module a command: plain arguments in, an Output out."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from edikt_git.report.schema import Report
from edikt_git.report.terminal import Json


class Output(Struct, frozen=True):
    """What a command gives: its report, the same as text, its exit code, and remarks for standard error."""

    report: Report | Json | None = None  # Json where the command's answer is not a verdict.
    lines: Callable[[], Iterable[str]] = tuple
    code: int = 0
    remarks: Sequence[str] = ()
