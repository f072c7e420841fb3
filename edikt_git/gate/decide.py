"""From demands and their evidence to a verdict: the last step, and a pure one."""

from collections.abc import Iterable
from typing import get_args

from edikt_git.kinds import kind_of
from edikt_git.model import (
    PASSING,
    Assurance,
    Case,
    Claim,
    Demand,
    Evidence,
    Remedy,
    Rule,
    Ruling,
    Status,
    Verdict,
)

STATUSES: tuple[Status, ...] = get_args(Status)
ASSURANCES: tuple[Assurance, ...] = get_args(Assurance)
REMEDIES: tuple[Remedy, ...] = get_args(Remedy)
MISSING = ("unproven", "stale")


def blocks(evidence: Evidence, lenient: bool = False) -> bool:
    """`lenient` puts off missing evidence until the push."""
    if evidence.status in PASSING or (lenient and evidence.status in MISSING):
        return False
    # A directive that the judge leaves to a person is as undecided as one that it never saw.
    left_open = evidence.demand.need.on_request and any(r.outcome == "review" for r in evidence.records)
    return evidence.demand.need.posture == "block" and not left_open


def decide(case: Case, evidence: Iterable[Evidence], lenient: bool = False) -> Verdict:
    shown: dict[Demand, list[Evidence]] = {}
    for piece in evidence:
        shown.setdefault(piece.demand, []).append(piece)
    subjects: dict[Claim | Rule, list[Evidence]] = {}
    for demand in case.demands:
        found = shown.get(demand) or [Evidence(demand, "unproven", "evidence", "no evidence", "verify")]
        subjects.setdefault(demand.subject, []).extend(found)
    rulings = tuple(_ruling(subject, pieces, lenient) for subject, pieces in subjects.items())
    cut_off = (e.result.facts.get("fetch") for r in rulings if r.blocks for e in r.evidence if e.result)
    fetch = str(next(filter(None, cut_off), ""))
    return Verdict(rulings, case.problems, case.edits, case.notices, fetch, dropped=case.dropped)


def _ruling(subject: Claim | Rule, evidence: list[Evidence], lenient: bool) -> Ruling:
    # A shadow demand is only recorded, so it speaks for its subject only where nothing else does.
    counted = [e for e in evidence if e.demand.need.posture != "shadow"] or evidence
    status = max((e.status for e in counted), key=STATUSES.index)
    blocking = [e for e in counted if blocks(e, lenient)]
    assurances = [e.assurance for e in counted if e.assurance] if status in PASSING else []
    remedies = [e.remedy for e in blocking or counted if e.remedy and e.status not in PASSING]
    return Ruling(
        subject,
        status,
        bool(blocking),
        tuple(evidence),
        min(assurances, key=ASSURANCES.index, default=None),
        min(remedies, key=REMEDIES.index, default=None),
    )


def remedy(verdict: Verdict) -> Remedy | None:
    """What a refusal asks for first."""
    if any(problem.blocks for problem in verdict.problems) or verdict.missing_history:
        return "fix"
    return min((r.remedy for r in verdict.rulings if r.blocks and r.remedy), key=REMEDIES.index, default=None)


def undecidable(ruling: Ruling) -> bool:
    """Whether it is a directive that nothing checks."""
    return all(kind_of(piece.demand.check).always == "undecided" for piece in ruling.evidence)
