"""A claim whose work is missing, where that refuses. It is demanded only once the trace has found so."""

from edikt_git.checks import Context
from edikt_git.evidence.keys import approval_binding
from edikt_git.model import Change, Claim, Demand, Evidence
from edikt_git.phrases import some


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    assert isinstance(demand.subject, Claim)
    reasons = context.traces[demand.subject].reasons
    # A person can say that the item needed no change. Nobody can say that a file is there.
    asks = approval_binding(demand) if any(reason.code == "no-work" for reason in reasons) else ""
    return Evidence(
        demand, "failed", "structure", some((reason.text for reason in reasons), 2), "fix", asks=asks
    )
