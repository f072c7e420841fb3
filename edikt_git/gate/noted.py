"""A verdict as its note has it."""

import time
from collections.abc import Callable

from edikt_git.evidence.records import VERSION, NotedCheck, NotedRuling, NotedVerdict
from edikt_git.gate.decide import undecidable
from edikt_git.kinds import kind_of
from edikt_git.model import Claim, Evidence, Record, Ruling, Verdict, fingerprint

MAX_ALLOWED = 100  # Of one rule's waived lines, which keeps a verdict within the limit of a line.


def as_noted(verdict: Verdict, commit: str, reused: Callable[[Record], bool]) -> NotedVerdict | None:
    """A commit with nothing to decide gets no note. `reused` says whether another commit has used a result."""
    if not verdict.edits and all(map(undecidable, verdict.rulings)):
        return None
    return NotedVerdict(
        VERSION,
        "verdict",
        commit,
        "allow" if verdict.allowed else "refuse",
        int(time.time()),
        [_ruling(r, reused) for r in verdict.rulings if isinstance(r.subject, Claim) and not undecidable(r)],
        [_ruling(r, reused) for r in verdict.rulings if not isinstance(r.subject, Claim)],
        [(e.name, e.old and fingerprint(e.old), e.new and fingerprint(e.new)) for e in verdict.edits],
    )


def _ruling(ruling: Ruling, reused: Callable[[Record], bool]) -> NotedRuling:
    checks = [_check(e, reused) for e in ruling.evidence if e.status != "exempt" or e.records]
    if isinstance(subject := ruling.subject, Claim):
        return NotedRuling(subject.item.id, ruling.status, checks, subject.item.file)
    allowed = [(hit.file, hit.line, hit.waived) for e in ruling.evidence for hit in e.hits if hit.waived]
    return NotedRuling(subject.id, ruling.status, checks, topic=subject.topic, allowed=allowed[:MAX_ALLOWED])


def _check(evidence: Evidence, reused: Callable[[Record], bool]) -> NotedCheck:
    need, rung, records = evidence.demand.need, evidence.rung, evidence.records
    # A result that no other commit has used was run for this one.
    if rung == "evidence" and records and not reused(records[0]):
        rung = kind_of(need.check).rung
    return NotedCheck(
        need.id, evidence.status, rung, need.posture, [r.id for r in records], sum(r.ms for r in records)
    )
