"""The verdict that edikt's evaluator left for a phase. It can refuse a claim, and proves none."""

from edikt_git.checks import Context
from edikt_git.model import Change, Demand, Evidence
from edikt_git.policy import policy_of
from edikt_git.policy.verdicts import verdict_file, verdict_in

AGAIN = "evaluate the phase again, and commit the new verdict"


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    policy, phase, path = policy_of(context.repo, at), demand.subject.item, demand.check.run
    # The earlier policy names the earlier path. A plan that was renamed may have a newer verdict.
    if verdict_in(policy, newer := verdict_file(phase.file, phase.id)) == "PASS":
        return Evidence(demand, "proven", "structure", f"{newer} says PASS")
    said = verdict_in(policy, path)
    if said == "PASS":
        return Evidence(demand, "proven", "structure", f"{path} says PASS")
    if said == "FAIL":
        return Evidence(demand, "failed", "structure", f"{path} says FAIL; mend the work, {AGAIN}", "fix")
    if said:
        return Evidence(demand, "unknown", "structure", f"{path} says {said}; {AGAIN}", "fix")
    if any(edit.name == path for edit in demand.edits):
        cause = f"{path} held a verdict against the phase, and no PASS replaces it; {AGAIN}"
        return Evidence(demand, "failed", "structure", cause, "fix")
    return Evidence(demand, "exempt", "structure", f"{path} is gone")
