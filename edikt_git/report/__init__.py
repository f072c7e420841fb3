"""Verdicts as text, JSON, Markdown, HTML and SARIF."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct

# Beside text: the module whose `render` turns a report into each format.
FORMATS = {"json": "data", "markdown": "markdown", "html": "html", "sarif": "annotations"}


class Output(Struct, frozen=True):
    """What a command gives: its report, the same as text, its exit code, and remarks for standard error."""

    report: dict[str, Any] | None = None
    lines: Callable[[], Iterable[str]] = tuple
    code: int = 0
    remarks: Sequence[str] = ()
