"""The gate on content that is not committed yet: the staged change, or the checked-out files alone."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from edikt_git.gate.demands import demands, receipt_demands
from edikt_git.gate.ladder import Ladder, Reach
from edikt_git.gate.policies import Policies
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk
from edikt_git.model import PASSING, Change, Claim, Demand, Item, Ruling, Verdict
from edikt_git.policy import Policy, policy_at
from edikt_git.policy.config import CONFIG, RECEIPTS

Named = dict[Item, tuple[str, ...]]  # Items, each with the definitions of its own checks.

MAX_NAMED = 5  # As many claims as a refusal lists.
FROM_FILES = ("forbid", "forbid_ast", "receipt")
UNCHECKED = (
    "Only the checked-out files were read. "
    "Not checked: whether evidence is fresh, and rules that need a command or a diff."
)
NO_RECEIPTS = (
    "Claims were not checked at all. To check them here, run `edikt-git init --receipts` and commit the result."
)


def staged(repo: Repo, change: Change, reach: Reach) -> Verdict:
    policies = Policies(repo, change)
    case, git = demands(policies, reach.judge), policies.new.git
    if git.receipts:
        case = replace(case, demands=(*case.demands, *receipt_demands(case.demands)))
    reach = replace(
        reach,
        auto=True,
        everything=reach.rerun or git.on_commit == "verify",
        lenient=all(policy.git.on_commit == "warn" for policy in (policies.new, *policies.olds)),
        jobs=reach.jobs or git.jobs,
    )
    return Ladder(repo, reach).verdict(case)


def checked_out(repo: Repo) -> Verdict:
    """Every tracked file as if it were new, by the checks that need neither history nor a command."""
    policies = Policies(repo, diffs.change(repo, disk(repo, with_untracked=False).tree, ()))
    case, receipts = demands(policies), policies.new.git.receipts
    found = [*case.demands, *(receipt_demands(case.demands) if receipts else ())]
    kept = tuple(demand for demand in found if demand.check.kind in FROM_FILES)
    verdict = Ladder(repo).verdict(replace(case, demands=kept))
    # A receipt says that an item was verified once, which is less than any status of a claim says.
    rulings = tuple(r for r in verdict.rulings if r.status != "exempt")
    held = f"Done items with a receipt: {len(verdict.rulings) - len(rulings)}."
    return replace(verdict, rulings=rulings, edits=(), notices=(UNCHECKED, held if receipts else NO_RECEIPTS))


def receipts_command(verdict: Verdict) -> str:
    """What writes and stages the receipts that the checked-out files lack."""
    from shlex import quote

    names = (r.subject.item.name for r in verdict.rulings if r.blocks and isinstance(r.subject, Claim))
    steps = [f"edikt-git verify {quote(name)}" for name in dict.fromkeys(names)]
    return " && ".join([*steps[:MAX_NAMED], f"git add :/{RECEIPTS}"])


def write_receipts(policy: Policy, rulings: Iterable[Ruling], how: str) -> str:
    """One for the claims that stand and have none in the policy's tree. Returns its path, if it wrote one."""
    if not policy.git.receipts:
        return ""
    from edikt_git.evidence import receipts

    standing = [
        piece.demand
        for r in rulings
        if r.status in PASSING or (not r.blocks and any(e.demand.need.posture == "block" for e in r.evidence))
        for piece in r.evidence
    ]
    missing = _without_receipt(policy, _named(standing))
    return receipts.write(policy.repo, how, missing) if missing else ""


def adopt_receipts(policy: Policy) -> int:
    """Record what was done when receipts were turned on, and never a later tick. Returns how many items."""
    from edikt_git.evidence import receipts
    from edikt_git.trackers.identity import match

    repo, tree = policy.repo, policy.tree
    for commit in reversed(diffs.commits(repo, policy.history[:1], [CONFIG]) if policy.history else []):
        if not policy_at(repo, commit.id).git.receipts:
            break
        if commit.id in repo.shallow:
            return 0
        tree = commit.tree
    then, now = (
        _named(demands(Policies(repo, diffs.change(repo, t, ()))).demands) for t in (tree, policy.tree)
    )
    done = {item: then[was] for was, item in match(list(then), list(now)) if was}
    if missing := _without_receipt(policy, done):
        receipts.write(repo, "adopted", missing)
    return len(missing)


def _named(found: Sequence[Demand]) -> Named:
    return {d.subject.item: d.check.globs for d in receipt_demands(found) if isinstance(d.subject, Claim)}


def _without_receipt(policy: Policy, wanted: Named) -> Named:
    from edikt_git.evidence.receipts import held
    from edikt_git.trackers.read import read_tree

    have = held(policy.repo, policy.tree, read_tree(policy.repo, policy.formats, policy.tree)[0])
    return {item: checks for item, checks in wanted.items() if item not in have or set(checks) - have[item]}
