"""The verdict that edikt's evaluator left for a phase. It can refuse a claim, and proves none."""

from edikt_git.checks import Context
from edikt_git.documents import load_json
from edikt_git.errors import MalformedError
from edikt_git.model import Change, Demand, Evidence
from edikt_git.policy import policy_of

AGAIN = "evaluate the phase again, and commit the new verdict"


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    repo, path = context.repo, demand.check.run
    if not (oid := repo.lookup(at.tree, path)):
        return Evidence(demand, "exempt", "structure", f"{path} is gone")
    try:
        report = load_json(repo.document(oid, path), path)
    except MalformedError as error:
        return Evidence(demand, "unknown", "structure", f"{error}; {AGAIN}", "fix")
    match report:
        case {"verdict": "PASS"}:
            return Evidence(demand, "proven", "structure", f"{path} says PASS")
        # Our judge's results are evidence of their own, and with no judge `evaluate` writes BLOCKED.
        case {"evaluator_output": {"agent": "edikt-git"}, "verdict": said} if (
            said == "BLOCKED" or policy_of(repo, at).judge
        ):
            return Evidence(demand, "exempt", "structure", f"{path} is only a report")
        case {"verdict": "FAIL"}:
            return Evidence(demand, "failed", "structure", f"{path} says FAIL; mend the work, {AGAIN}", "fix")
    return Evidence(demand, "unknown", "structure", f"{path} says neither PASS nor FAIL; {AGAIN}", "fix")
