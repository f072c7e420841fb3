"""The gate on content that is not committed yet: the staged change, or the checked-out files alone."""

from collections.abc import Iterable

from msgspec.structs import replace

from edikt_git.gate.demands import demands, receipt_demands
from edikt_git.gate.ladder import Ladder, Reach
from edikt_git.gate.sides import Sides
from edikt_git.git import changes
from edikt_git.git.disk import disk
from edikt_git.git.repo import Repo
from edikt_git.model import PASSING, Change, Claim, Ruling, Verdict
from edikt_git.policy.tree import Policy

FROM_FILES = ("forbid", "forbid_ast", "receipt")
UNCHECKED = (
    "Only the checked-out files were read. "
    "Not checked: whether evidence is fresh, and rules that need a command or a diff."
)
NO_RECEIPTS = (
    "Claims were not checked at all. To check them here, run `edikt-git init --receipts` and commit the result."
)


def staged(repo: Repo, change: Change, reach: Reach) -> Verdict:
    sides = Sides(repo, change)
    case, git = demands(sides, reach.judge), sides.new.git
    if git.receipts:
        case = replace(case, demands=(*case.demands, *receipt_demands(case.demands)))
    reach = replace(
        reach,
        auto=True,
        everything=reach.rerun or git.on_commit == "verify",
        lenient=all(policy.git.on_commit == "warn" for policy in (sides.new, *sides.olds)),
        jobs=reach.jobs or git.jobs,
    )
    return Ladder(repo, reach).verdict(case)


def checked_out(repo: Repo) -> Verdict:
    """Every tracked file as if it were new, by the checks that need neither history nor a command."""
    sides = Sides(repo, changes.change(repo, disk(repo, with_untracked=False).tree, ()))
    case, receipts = demands(sides), sides.new.git.receipts
    found = [*case.demands, *(receipt_demands(case.demands) if receipts else ())]
    kept = tuple(demand for demand in found if demand.check.kind in FROM_FILES)
    verdict = Ladder(repo).verdict(replace(case, demands=kept))
    # A receipt says that an item was verified once, which is less than any status of a claim says.
    rulings = tuple(r for r in verdict.rulings if r.status != "exempt")
    held = f"Done items with a receipt: {len(verdict.rulings) - len(rulings)}."
    return replace(verdict, rulings=rulings, edits=(), notices=(UNCHECKED, held if receipts else NO_RECEIPTS))


def write_receipts(policy: Policy, rulings: Iterable[Ruling], how: str) -> str:
    """One for the claims that stand and have none in the policy's tree. Returns its path, if it wrote one."""
    if not policy.git.receipts:
        return ""
    from edikt_git.evidence import receipts
    from edikt_git.trackers.read import read_tree

    standing = [
        piece.demand
        for r in rulings
        if r.status in PASSING or (not r.blocks and any(e.demand.need.posture == "block" for e in r.evidence))
        for piece in r.evidence
    ]
    wanted = {d.subject.item: d.check.globs for d in receipt_demands(standing) if isinstance(d.subject, Claim)}
    held = receipts.held(policy.repo, policy.tree, read_tree(policy.repo, policy.formats, policy.tree)[0])
    missing = {item: checks for item, checks in wanted.items() if item not in held or set(checks) - held[item]}
    return receipts.write(policy.repo, how, missing) if missing else ""
