"""Decisions that come before the work: on an item that is still open, or on a contract's plan.

The work may be done in another clone, so the record needs a commit to travel on. That commit must hold what
was decided on, or the record would tell of a plan that is not published. It must also hold the work of the
branch on which the decision was given, since a branch that is never pushed keeps its decisions.
"""

from edikt_git.evidence.store import EarlyDecision, Store, attach
from edikt_git.git.diffs import diff, merge_bases
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import head_ref
from edikt_git.model import Item, Record, fingerprint
from edikt_git.policy import Policy, policy_at
from edikt_git.trackers.read import read_tree


def remember(repo: Repo, record: Record, subject: Item | Policy) -> None:
    """Keep a decision until its commit comes. For a decision on a contract, the subject is the policy."""
    branch = head_ref(repo) or repo.commit("HEAD")
    Store(repo).add_early(EarlyDecision(record, _hashed(subject), branch))


def attach_to(repo: Repo, commit: str) -> None:
    """Note on this commit the decisions that belong with it, unless its history has them."""
    store = Store(repo)
    decisions = store.early()
    noted = store.noted_in_history([decision.record for decision in decisions], commit)
    decisions = [decision for decision in decisions if decision.record.id not in noted]
    if not decisions:
        return
    policy = policy_at(repo, commit)
    items, _ = read_tree(repo, policy.formats, policy.tree)
    subjects = {_hashed(policy), *(_hashed(item) for item in items if not item.done)}
    decisions = [decision for decision in decisions if decision.subject in subjects]
    branches = {decision.branch for decision in decisions}
    branches = {branch for branch in branches if _holds_work_of(repo, commit, branch)}
    attach(repo, {commit: [decision.record for decision in decisions if decision.branch in branches]})


def _hashed(subject: Item | Policy) -> str:
    if isinstance(subject, Item):
        return fingerprint(subject.name, subject.title, subject.text)
    return fingerprint(subject.contract)


def _holds_work_of(repo: Repo, commit: str, branch: str) -> bool:
    """Whether the commit descends from the branch's tip, or has its files as a squash of it would."""
    if not (tip := repo.resolve(branch)) or not (bases := merge_bases(repo, commit, tip)):
        return False
    tree = repo.tree(commit)
    return all((repo.lookup(tree, entry.path) or "") == entry.new for entry in diff(repo, bases[0], tip))
