"""The checked-out files alone, for CI that has neither history nor notes."""

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.gate.scope import FILES, Scope
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk
from edikt_git.kinds import is_receipt, kind_of
from edikt_git.model import Ruling, Verdict
from edikt_git.policy import policy_of

UNCHECKED = (
    "Only the checked-out files were read. "
    "Not checked: whether evidence is fresh, and rules that need a command or a diff."
)
NO_RECEIPTS = "Claims were not checked for evidence. For that, run `edikt-git init --receipts` and commit."


def checked_out(repo: Repo) -> Verdict:
    """Every tracked file as if it were new."""
    change = diffs.change(repo, disk(repo, with_untracked=False).tree, ())
    verdict = gate.verdict(repo, Scope(pending=change), FILES)
    with_receipt = sum(e.status == "exempt" and is_receipt(e.demand.check) for e in verdict.evidence)
    rulings = tuple(filter(_is_worth_reporting, verdict.rulings))
    counted = f"Done items with a receipt: {with_receipt}."
    receipts = policy_of(repo, change).git.receipts
    return replace(verdict, rulings=rulings, notices=(UNCHECKED, counted if receipts else NO_RECEIPTS))


def _is_worth_reporting(ruling: Ruling) -> bool:
    """A claim with only a receipt is left out: it was verified once, but we cannot give it a status now."""
    asked = (piece for piece in ruling.evidence if not kind_of(piece.demand.check).always)
    return ruling.is_flagged or any(piece.status != "exempt" for piece in asked)
