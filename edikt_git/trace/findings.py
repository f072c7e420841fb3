"""Facts that speak against a claim, and the verdict that they add up to."""

from collections.abc import Iterable
from typing import NamedTuple

from edikt_git.model import Reason, Trace


class Finding(NamedTuple):
    reason: Reason
    sure: bool = False  # It is hard to explain away.
    name: str = ""  # Of the definition that it is about.


def verdict(files: tuple[str, ...], found: bool, findings: Iterable[Finding]) -> Trace:
    worst = sorted(findings, key=lambda finding: not finding.sure)
    reasons = tuple(dict.fromkeys(finding.reason for finding in worst))
    if worst:
        return Trace("missing" if worst[0].sure else "doubtful", files, reasons)
    return Trace("found", files) if found else Trace("unknown", files)
