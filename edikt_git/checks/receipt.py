"""Whether the content holds a receipt that names an item's own checks."""

from edikt_git.checks import Context
from edikt_git.evidence.receipts import held
from edikt_git.model import Change, Demand, Evidence
from edikt_git.policy import policy_of
from edikt_git.trackers.read import read_tree


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    assert demand.item
    if (key := ("receipts", at.tree)) not in context.memo:
        items, _ = read_tree(context.repo, policy_of(context.repo, at).formats, at.tree)
        context.memo[key] = held(context.repo, at.tree, items)
    named = context.memo[key].get(demand.item)
    if named is not None and named.issuperset(demand.check.globs):
        return Evidence(demand, "exempt", "structure", "it has a receipt")
    detail = "no receipt is committed for it" if named is None else "its receipt is for other checks"
    return Evidence(demand, "unproven", "structure", detail, "verify")
