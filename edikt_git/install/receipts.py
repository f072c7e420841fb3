"""Turning receipts on for a project that has done items already."""

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.evidence import receipts
from edikt_git.gate.scope import FILES, Scope
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.kinds import is_receipt
from edikt_git.model import Item
from edikt_git.policy import Policy, policy_at
from edikt_git.policy.config import CONFIG
from edikt_git.trackers.identity import match


def adopt_receipts(policy: Policy) -> int:
    """Write receipts for the items that were done before receipts were turned on. Returns how many."""
    repo, tree = policy.repo, policy.tree
    for commit in reversed(diffs.commits(repo, policy.history[:1], [CONFIG]) if policy.history else []):
        if not policy_at(repo, commit.id).git.receipts:
            break
        if commit.id in repo.shallow:
            return 0
        tree = commit.tree
    then, now = _needing_receipts(repo, tree), _needing_receipts(repo, policy.tree)
    done = {item: then[was] for was, item in match(list(then), list(now)) if was}
    return receipts.write_missing(policy, "adopted", done)[1]


def _needing_receipts(repo: Repo, tree: str) -> dict[Item, tuple[str, ...]]:
    """The tree's done items, each with the definitions of its own checks."""
    mode = replace(FILES, subjects="claims", shows_trace=False)
    verdict = gate.verdict(repo, Scope(pending=diffs.change(repo, tree, ())), mode)
    demands = (piece.demand for piece in verdict.evidence if is_receipt(piece.demand.check))
    return {demand.subject.item: demand.check.globs for demand in demands}
