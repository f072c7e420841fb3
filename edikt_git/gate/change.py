"""The verdict on one change that may make claims, or on a target in it."""

from edikt_git.gate.claims import change_case, counted_once
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.modes import Target
from edikt_git.gate.policies import Policies
from edikt_git.gate.strength import rated
from edikt_git.gate.tracing import history_of, traced
from edikt_git.model import Verdict


def with_claims(ladder: Ladder, policies: Policies, only: Target | None) -> Verdict:
    case = ladder.within_mode(only(policies) if only else change_case(policies, ladder.flags.judge))
    return counted_once(
        rated(ladder.verdict(traced(ladder, case, policies.new, lambda: history_of(policies))), ladder)
    )
