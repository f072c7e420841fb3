"""Looking at a branch runs none of its code, unless a person asks for that."""

from collections.abc import Callable, Sequence
from functools import cache

from edikt_git.git.repo import Repo
from edikt_git.git.revisions import is_ancestor, was_checked_out
from edikt_git.kinds import kind_of
from edikt_git.model import Change, Demand
from edikt_git.policy import policy_at, policy_of
from edikt_git.runner import trust


def barrier(repo: Repo, tip: Change, base: Sequence[str], own_branches: bool) -> Callable[[Demand], str]:
    """Gives the reason why a demand's check may not run, or nothing.

    Even a command that HEAD has too would run the other branch's scripts and tests.
    """

    @cache
    def is_foreign(commit: str) -> bool:
        if trust.granted() or is_ancestor(repo, commit, repo.heads()[:1]):
            return False
        return not (own_branches and was_checked_out(repo, commit))

    def only_a_model_reads() -> bool:
        """The other branch does not get to choose the model."""
        judge = policy_of(repo, tip).judge
        return bool(judge and not judge.command and judge == policy_at(repo, repo.resolve("HEAD") or "").judge)

    def reason(demand: Demand) -> str:
        # A demand with edits comes from the policy at the range's base alone.
        sources = [*filter(None, [tip.commit]), *(base if demand.edits else ())]
        foreign = next(filter(is_foreign, sources), "")
        if not foreign or (kind_of(demand.check).rung == "judge" and not demand.edits and only_a_model_reads()):
            return ""
        return (
            f"{foreign[:10]} is not part of HEAD. Check it out, or set {trust.GRANT}=1 if you trust its code."
        )

    return reason
