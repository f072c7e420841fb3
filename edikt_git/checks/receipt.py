"""Whether the content holds a receipt that names an item's own checks."""

from edikt_git.checks import Context
from edikt_git.evidence.receipts import held
from edikt_git.model import Change, Demand, Evidence
from edikt_git.policy import policy_of


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    named = held(context.repo, policy_of(context.repo, at).formats, at.tree).get(demand.subject.at_tip[0])
    if named is not None and named.issuperset(demand.check.globs):
        return Evidence(demand, "exempt", "structure", "it has a receipt")
    detail = "no receipt is committed for it" if named is None else "its receipt is for other checks"
    return Evidence(demand, "unproven", "structure", detail, "verify")
