"""What a change must show for the items that it marks done or starts."""

from collections.abc import Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from edikt_git.checks import grouped
from edikt_git.evidence.keys import item_binding
from edikt_git.gate.lineage import before_work, last_claim
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import rule_case
from edikt_git.kinds import kind_of
from edikt_git.model import (
    POSTURES,
    Case,
    Change,
    Check,
    Claim,
    Demand,
    Dropped,
    Edit,
    Item,
    Need,
    Rule,
    Terms,
    Verdict,
)
from edikt_git.policy import Policy
from edikt_git.policy.edits import WITHOUT_COMMAND
from edikt_git.policy.requirements import (
    EDIKT_TIMEOUT,
    INFORMATIONAL,
    NO_CHECK,
    claim_needs,
    describe,
    is_proof,
    judged_needs,
    keyed_needs,
    own_needs,
)
from edikt_git.trackers.claims import Comparison, compare
from edikt_git.trackers.totals import echoes


class Claims:
    def __init__(self, policies: Policies) -> None:
        self.policies, self.repo, self.change = policies, policies.repo, policies.change
        self.found: Comparison = compare(self.repo, policies.new.formats, self.change)
        self._earlier = cache(self._items_in)

    def all(self) -> dict[Claim, list[Demand]]:
        """Also the claims that only an earlier policy sees, in files that are no longer trackers."""
        claims = {claim: self.demands(claim) for claim in self.found.claims}
        seen = {(claim.item.file, claim.item.line) for claim in claims}
        for old in self.policies.olds:
            for claim in compare(self.repo, old.formats, self.change).claims if self._differ(old) else ():
                if (claim.item.file, claim.item.line) not in seen:
                    earlier = self.of(
                        claim,
                        old,
                        claim_needs(old, claim.item),
                        item_binding(claim.item, [], old.config.project_of(claim.item.file)),
                    )
                    claims[claim] = self.policies.dropped(old, earlier, [])
        return {claim: demands for claim, demands in claims.items() if demands}

    def _differ(self, old: Policy) -> bool:
        return old.formats is not self.policies.new.formats

    def demands(self, claim: Claim) -> list[Demand]:
        needs = claim_needs(self.policies.new, claim.item)
        keyed = keyed_needs(self.policies.new, claim.item, needs)
        bound = item_binding(claim.item, keyed, self.policies.new.config.project_of(claim.item.file))
        current = self.of(claim, self.policies.new, needs, bound)
        if claim.was and self.policies.olds and any(need.own for need in needs):
            had = {need.check.definition for need in own_needs(self.policies.olds[0], claim.was)}
            current = [replace(d, older=d.need.own and d.check.definition in had) for d in current]
        for old in self.policies.olds:
            was = (
                claim.was
                if old.history == self.change.parents[:1]
                else self._earlier(old).get(claim.item, claim.item)
            )
            earlier = claim_needs(old, was) if was else self._in_place_of(old, claim.item, needs)
            born_informational = not was and needs[0].check == INFORMATIONAL and not any(n.own for n in earlier)
            if (earlier != needs or old.left_out != self.policies.new.left_out) and not born_informational:
                current += self.beyond(old, self.of(claim, old, earlier, current[0].binding), current)
        return current

    def _in_place_of(self, old: Policy, item: Item, needs: list[Need]) -> list[Need]:
        """An item that is born done answers for the criteria that were written for it before."""
        earlier = claim_needs(old, replace(item, verify=(), witness=()))
        own = {need.origin: need for need in needs if need.own}
        for edit in self.policies.edits(old) if own and not any(need.own for need in earlier) else ():
            if (need := own.get(edit.name)) and edit.old not in ("", *WITHOUT_COMMAND):
                timeout = need.check.timeout or EDIKT_TIMEOUT
                check = Check("command", edit.old, need.check.cwd, need.check.inputs, timeout=timeout)
                earlier.append(replace(need, check=check))
        return earlier

    def beyond(self, old: Policy, earlier: list[Demand], current: list[Demand]) -> list[Demand]:
        """Giving a claim its first check is no weakening, although no person is asked any more."""
        checked = any(d.need.posture == "block" and is_proof(d.check) and not d.edits for d in current)
        return [
            d for d in self.policies.dropped(old, earlier, current) if not (checked and d.check == NO_CHECK)
        ]

    def _items_in(self, old: Policy) -> dict[Item, Item | None]:
        if old.history == self.change.parents:
            return self._was
        pairs = compare(self.repo, self.policies.new.formats, self.policies.since(old)).pairs
        return {item: was for was, item in pairs}

    @cached_property
    def _was(self) -> dict[Item, Item | None]:
        return {item: was for was, item in self.found.pairs}

    def of(self, subject: Claim, policy: Policy, needs: list[Need], bound: str) -> list[Demand]:
        strongest: dict[tuple[str, object], Need] = {}
        for need in needs:
            other = strongest.setdefault((need.id, need.check), need)
            if POSTURES.index(need.posture) > POSTURES.index(other.posture):
                strongest[need.id, need.check] = need
        terms = self.policies.terms(policy, policy.config.project_of(subject.item.file))
        return [self.demand(subject, need, terms, bound) for need in strongest.values()]

    def demand(self, claim: Claim, need: Need, terms: Terms, bound: str) -> Demand:
        """With the commit that a check which compares takes as the content before the work."""
        parent, before = next(iter(self.change.parents), ""), kind_of(need.check).before
        if before == "parent" or not claim.was or not parent:
            return Demand(claim, need, self.change, terms, bound, before=parent)
        written = before_work(self.repo, parent, claim.was)
        later = last_claim(self.repo, parent, claim.was) if before == "last claim" else ""
        return Demand(
            claim, need, self.change, terms, bound, before=later or written, once_before=later and written
        )

    def as_claim(self, item: Item) -> Claim:
        """Any item of the change's tree, as if the change marked it done."""
        return Claim(item, self._was.get(item, item), self.change.commit)

    def started(self) -> list[Demand]:
        """The preflight of each phase that moves to in-progress."""
        demands: list[Demand] = []
        for was, item in self.found.pairs:
            if item.state == "in-progress" and not (was and was.state == item.state):
                current = self.preflight(self.policies.new, item) if _preflights(self.policies.new) else []
                for old in self.policies.olds:
                    if _preflights(old) and not _preflights(self.policies.new):
                        current += self.policies.dropped(old, self.preflight(old, item), current)
                demands += current
        return demands

    def preflight(self, policy: Policy, item: Item) -> list[Demand]:
        needs = judged_needs(policy, own_needs(self.policies.new, item), "preflight")
        rule = Rule(item.name, "Its criteria can be tested before it starts.", source=item.file, line=item.line)
        return [
            Demand(
                rule,
                n,
                self.change,
                self.policies.terms(policy),
                item_binding(item, needs, policy.config.project_of(item.file)),
            )
            for n in needs
        ]

    def dropped(self) -> tuple[Dropped, ...]:
        return tuple(Dropped(item, why, self.change.commit) for item, why in self.found.dropped)

    def edited(self) -> list[Edit]:
        """The checks written on items that this change alters."""
        return [
            edit
            for was, item in self.found.pairs
            if was and (was.verify, was.witness) != (item.verify, item.witness)
            for edit in altered(own_needs(self.policies.new, was), own_needs(self.policies.new, item))
        ]


def _preflights(policy: Policy) -> bool:
    return bool(policy.judge) and policy.config.evaluator.preflight


def altered(earlier: list[Need], later: list[Need]) -> list[Edit]:
    now, kept = {need.id: describe(need.check) for need in later}, {need.check.definition for need in later}
    return [
        Edit(n.origin, describe(n.check), now.get(n.id, "")) for n in earlier if n.check.definition not in kept
    ]


def change_case(policies: Policies, judge: bool = False) -> Case:
    """All that one change must show."""
    claims = Claims(policies)
    found = [demand for demands in claims.all().values() for demand in demands] + claims.started()
    found += receipt_demands(found, policies.change) if policies.new.git.receipts else []
    rules = rule_case(policies, judge)
    problems = {str(problem): problem for problem in (*claims.found.problems, *rules.problems)}
    edits = dict.fromkeys(
        [*rules.edits, *claims.edited(), *(edit for demand in found for edit in demand.edits)]
    )
    return Case(
        (*found, *rules.demands), tuple(problems.values()), tuple(edits), rules.notices, claims.dropped()
    )


def receipt_demands(found: Sequence[Demand], at: Change) -> list[Demand]:
    """One for each claim that needs proof: a committed receipt that names its own checks."""
    asking = (
        d for d in found if isinstance(d.subject, Claim) and kind_of(d.check).always != "passes" and not d.edits
    )
    receipts = []
    for asked in grouped(asking, lambda demand: demand.subject):
        claim = asked[0].subject
        assert isinstance(claim, Claim)
        check = Check("receipt", globs=tuple(demand.check.definition for demand in asked if demand.need.own))
        posture = "block" if any(demand.need.posture == "block" for demand in asked) else asked[0].need.posture
        receipts.append(
            Demand(claim, Need("receipt", check, posture=posture), at, asked[0].terms, item=claim.item)
        )
    return receipts


def counted_once(verdict: Verdict) -> Verdict:
    """Mark each claim that only repeats another, unless it alone refuses."""
    names = {
        (r.subject.item.file, r.subject.item.id): r for r in verdict.rulings if isinstance(r.subject, Claim)
    }
    if not (repeats := echoes(names)):
        return verdict
    blocked = {id for (file, id), ruling in names.items() if ruling.blocks and (file, id) not in repeats}
    quiet = {names[name].subject for name in repeats if name[1] in blocked or not names[name].blocks}
    return replace(verdict, rulings=tuple(replace(r, echo=r.subject in quiet) for r in verdict.rulings))
