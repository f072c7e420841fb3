"""Checks that nothing has to run for: a skip, a review, an approval and a time budget."""

from collections.abc import Sequence

from msgspec.structs import replace

from edikt_git.checks import Context
from edikt_git.model import Change, Demand, Evidence, Status
from edikt_git.policy.requirements import NO_CHECK

SKIPS = {
    "informational": "skipped: informational",
    "operational": "skipped: it has no command",
    "suppressed": "skipped: suppressed",
    "before adoption": "made before git: was added to the config",
    "unchecked": "its checks cannot be judged from the files alone",
    "withdrawn": "open again at the end of the range",
}


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    check = demand.check
    if check.kind == "skip":
        status: Status = "withdrawn" if check.run == "withdrawn" else "exempt"
        return Evidence(demand, status, "structure", check.text or SKIPS[check.run])
    if check.kind == "review":
        return Evidence(demand, "unknown", "structure", check.run, "ask")
    if check.kind == "approval":
        detail = "it has no check" if check == NO_CHECK else "needs a person's approval"
        return Evidence(demand, "unproven", "person", detail, "ask")
    return Evidence(demand, "exempt", "structure")


def beside(evidence: Evidence, siblings: Sequence[Evidence]) -> Evidence:
    """A budget, against the time that its contract's checks took."""
    budget = evidence.demand.check.run
    spent = sum({r.id: r.ms for e in siblings if e.demand.check.expects for r in e.records}.values())
    if spent <= int(budget):
        return evidence
    return replace(evidence, status="failed", detail=f"its checks took {spent} ms of {budget}", remedy="fix")
