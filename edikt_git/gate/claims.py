"""The claims in a history, as subjects."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from edikt_git.gate.history import History
from edikt_git.gate.items import Items
from edikt_git.gate.lineage import Lineage, reopenings
from edikt_git.gate.policies import Required
from edikt_git.gate.required import altered
from edikt_git.gate.rules import subject_of, within_mode
from edikt_git.gate.settle import Settler
from edikt_git.gate.tip import Tip
from edikt_git.gate.tracing import Tracer
from edikt_git.git.repo import Repo
from edikt_git.kinds import kind_of
from edikt_git.model import Change, Check, Claim, Edit, Item, Need, Requirement, Subject
from edikt_git.policy.claim_needs import own_needs, receipt_need
from edikt_git.policy.requirements import optional_pin

UNCHECKED = Need("unchecked", Check("unchecked"), posture="warn")


def claim_subjects(history: History, items: Items, settler: Settler) -> list[Subject]:
    """Each claim's requirements are complete before its subject is made."""

    def untraced(required: Required, lineage: Lineage | None) -> Subject:
        return subject_of(required, reopenings=partial(_reopenings, history.repo, required, lineage))

    tip = Tip(history, items, settler, untraced)
    claims = {
        claim: _with_receipt(history, required, tip.items_of(claim)) for claim, required in tip.claims.items()
    }
    claims = {claim: required for claim, required in claims.items() if required.requirements}
    traced = Tracer(history, items, settler, untraced).trace(claims, tip)
    altered_checks = _altered_checks(history, items, tip) if history.mode.audits else {}
    subjects = []
    for claim, required in claims.items():
        refusals, optional = traced.refusals.get(claim, ()), _optional(required, history.mode.pin)
        required = replace(required, requirements=(*required.requirements, *refusals, *optional))
        subject = subject_of(
            tip.taken_back(claim, traced.all_traces.get(claim)) or required,
            trace=traced.shown.get(claim),
            ticks=traced.ticks,
            ticked_with=required.ticked_with,
            reopenings=partial(_reopenings, history.repo, required, tip.lineage_of[claim]),
            at_tip=tuple(tip.items_of(claim)),
            altered=altered_checks.get(claim, ()),
            made_by=history.commits.get(claim.commit or ""),
        )
        subjects.append(subject)
    return subjects


def _reopenings(repo: Repo, required: Required, lineage: Lineage | None) -> Sequence[str]:
    """The commits that reopened the item. If its whole history is known and has none, no walk is needed."""
    assert isinstance(required.about, Claim)
    was, parents = required.about.was, required.change.parents
    if not was or not parents or (lineage and lineage.written is not None and not lineage.reopened):
        return ()
    return reopenings(repo, parents[0], was)


def _with_receipt(history: History, required: Required, at_tip: Sequence[Item]) -> Required:
    """Add the receipt that a claim needs, and drop the checks that the mode leaves out."""
    requirements = required.requirements
    if at_tip and at_tip[0].done and _has_receipts(history, required.change):
        needs = [each.need for each in requirements if not each.edits]
        if receipt := receipt_need(needs):
            requirements += (Requirement(receipt, required.terms),)
    if history.mode.checks == "files":  # The claim stays in sight, for the trace.
        requirements = (Requirement(UNCHECKED, required.terms), *requirements)
    return replace(required, requirements=within_mode(requirements, history.mode))


def _has_receipts(history: History, change: Change) -> bool:
    """Whether receipts are on now, and were on when the claim was made."""
    if not history.final.git.receipts or history.scope.only is not None:
        return False
    return not change.commit or history.policy_at(change.commit).git.receipts


def _optional(required: Required, may_run: bool) -> tuple[Requirement, ...]:
    """The knock-out that a claim could have, where nothing requires one."""
    suites = [each for each in required.requirements if each.need.suites and not each.edits]
    if not suites or any(kind_of(each.check).traced for each in suites):
        return ()
    return (Requirement(optional_pin(suites[0].need.suites, may_run), suites[0].terms),)


def _altered_checks(history: History, items: Items, tip: Tip) -> Mapping[Claim, tuple[Edit, ...]]:
    """For each claim, how its own checks differ from those that its item was written with."""
    lineages = {}
    for claim, required in items.claims.items():
        lineage = items.lineage_of[claim]
        has_own = (
            any(each.need.own for each in required.requirements)
            or lineage.first.verify
            or lineage.first.witness
        )
        if tip.claims[claim].binding and claim.was and (claim.item.kind != "task" or has_own):
            lineages[claim] = lineage
    if lineages:
        items.lineages.complete(history.boundary, lineages.values())
    found = {}
    for claim, lineage in lineages.items():
        then = history.policy_at(lineage.written or next(iter(history.boundary), ""))
        now = history.policy_at(claim.commit)
        found[claim] = tuple(altered(own_needs(then, lineage.first), own_needs(now, claim.item)))
    return found
