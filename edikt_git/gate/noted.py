"""A verdict as its note has it."""

import time
from collections.abc import Callable

from edikt_git.evidence.records import MAX_LINE, VERSION, NotedCheck, NotedRuling, NotedVerdict
from edikt_git.gate.decide import blocks, is_undecidable
from edikt_git.kinds import kind_of
from edikt_git.model import Evidence, Record, Ruling, Verdict, fingerprint, json_line

MAX_ALLOWED = 100  # Of one rule's waived lines, which keeps a verdict within the limit of a line.


def draft_note(verdict: Verdict) -> list[bytes] | None:
    """The note for the commit that a pending change will become. Its last line has an empty `commit`.

    None unless the tree and its one parent decide the verdict. Any other may be different after the commit.
    """
    certain = not any(blocks(piece) or kind_of(piece.demand.check).asks_git for piece in verdict.evidence)
    if not certain or not verdict.allowed or verdict.edits or len(verdict.tip.parents) != 1:
        return None
    if not (noted := as_noted(verdict, "", verdict.is_noted)):
        return []
    records = {record.id: record for piece in verdict.all_evidence for record in piece.records}
    line = json_line(noted)
    return [*map(json_line, records.values()), line] if len(line) < MAX_LINE // 2 else None


def as_noted(verdict: Verdict, commit: str, reused: Callable[[Record], bool]) -> NotedVerdict | None:
    """A commit with nothing to decide gets no note. `reused` says whether another commit has used a result."""
    if not verdict.edits and all(map(is_undecidable, verdict.rulings)):
        return None
    return NotedVerdict(
        VERSION,
        "verdict",
        commit,
        "allow" if verdict.allowed else "refuse",
        int(time.time()),
        [_ruling(ruling, reused) for ruling in verdict.claims if not is_undecidable(ruling)],
        [_ruling(ruling, reused) for ruling in verdict.rules],
        [(e.name, e.old and fingerprint(e.old), e.new and fingerprint(e.new)) for e in verdict.edits],
    )


def _ruling(ruling: Ruling, reused: Callable[[Record], bool]) -> NotedRuling:
    checks = [_check(e, reused) for e in ruling.evidence if e.status != "exempt" or e.records]
    if not (rule := ruling.subject.rule):
        return NotedRuling(ruling.subject.item.id, ruling.status, checks, ruling.subject.item.file)
    allowed = [(hit.file, hit.line, hit.waived) for e in ruling.evidence for hit in e.hits if hit.waived]
    return NotedRuling(rule.id, ruling.status, checks, topic=rule.topic, allowed=allowed[:MAX_ALLOWED])


def _check(evidence: Evidence, reused: Callable[[Record], bool]) -> NotedCheck:
    need, rung, records = evidence.demand.need, evidence.rung, evidence.records
    # A result that no other commit has used was run for this one.
    if rung == "evidence" and records and not reused(records[0]):
        rung = kind_of(need.check).rung
    return NotedCheck(
        need.id, evidence.status, rung, need.posture, [r.id for r in records], sum(r.ms for r in records)
    )
