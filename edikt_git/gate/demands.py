"""What a change must show: the first of the three steps."""

from collections.abc import Sequence

from edikt_git.gate.claims import Claims
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import governance_problems, rule_demands
from edikt_git.model import Case, Check, Claim, Demand, Need

NOT_JUDGED = "Nothing was judged: git.judge is not set."


def demands(policies: Policies, judge: bool = False) -> Case:
    claims = Claims(policies)
    found = [demand for demands in claims.all().values() for demand in demands] + claims.started()
    rules = rule_case(policies, judge)
    problems = {str(problem): problem for problem in (*claims.found.problems, *rules.problems)}
    edits = dict.fromkeys(
        [*rules.edits, *claims.edited(), *(edit for demand in found for edit in demand.edits)]
    )
    return Case((*found, *rules.demands), tuple(problems.values()), tuple(edits), rules.notices)


def rule_case(policies: Policies, judge: bool) -> Case:
    """The part that a range owes as a whole."""
    found = rule_demands(policies, judge)
    edits = [edit for old in policies.olds for edit in policies.edits(old)] + [
        e for d in found for e in d.edits
    ]
    notices = (NOT_JUDGED,) if judge and not policies.new.judge else ()
    return Case(
        tuple(found),
        (*policies.new.problems, *governance_problems(policies)),
        tuple(dict.fromkeys(edits)),
        notices,
    )


def receipt_demands(found: Sequence[Demand]) -> list[Demand]:
    """One for each claim that needs proof: a committed receipt that names its own checks."""
    by_claim: dict[Claim, list[Demand]] = {}
    for demand in found:
        if isinstance(demand.subject, Claim) and demand.check.kind != "skip" and not demand.edits:
            by_claim.setdefault(demand.subject, []).append(demand)
    receipts = []
    for claim, asked in by_claim.items():
        check = Check("receipt", globs=tuple(demand.check.definition for demand in asked if demand.need.own))
        posture = "block" if any(demand.need.posture == "block" for demand in asked) else asked[0].need.posture
        receipts.append(Demand(claim, Need("receipt", check, posture=posture), asked[0].change, asked[0].terms))
    return receipts
