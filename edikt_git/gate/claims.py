"""What a change must show for the items that it marks done or starts."""

from contextlib import suppress
from functools import cache, cached_property

from msgspec.structs import replace

from edikt_git.errors import MalformedError
from edikt_git.gate.policies import Policies
from edikt_git.model import POSTURES, Check, Claim, Demand, Edit, Item, Need, Rule, fingerprint
from edikt_git.policy import Policy
from edikt_git.policy.requirements import (
    EDIKT_TIMEOUT,
    INFORMATIONAL,
    NO_CHECK,
    claim_needs,
    describe,
    is_proof,
    judged_needs,
    own_needs,
)
from edikt_git.trackers.claims import Comparison, compare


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
                    earlier = self.of(claim, old, claim_needs(old, claim.item), binding(claim.item, []))
                    claims[claim] = self.policies.dropped(old, earlier, [])
        return {claim: demands for claim, demands in claims.items() if demands}

    def _differ(self, old: Policy) -> bool:
        return old.formats is not self.policies.new.formats

    def demands(self, claim: Claim) -> list[Demand]:
        needs = claim_needs(self.policies.new, claim.item)
        current = self.of(claim, self.policies.new, needs, binding(claim.item, needs))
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
        """An item that is born done answers for the checks of an open one whose id or criteria it took."""
        replaced = replace(item, verify=(), witness=())
        entry = self.policies.since(old).entries.get(item.file)
        if item.kind == "task" and entry and entry.old:
            from edikt_git.trackers.read import read

            with suppress(MalformedError):
                before = [
                    was for was in read(self.repo, old.formats, item.file, entry.old) if was.id == item.id
                ]
                if before and not before[0].done and before[0] not in self._earlier(old).values():
                    replaced = before[0]
        earlier = claim_needs(old, replaced)
        own = {need.origin: need for need in needs if need.own}
        for edit in self.policies.edits(old) if own and not any(need.own for need in earlier) else ():
            if (need := own.get(edit.name)) and edit.old not in ("", "(informational)", "(operational)"):
                check = Check("command", edit.old, timeout=need.check.timeout or EDIKT_TIMEOUT)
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
        terms = self.policies.terms(policy)
        return [
            Demand(subject, n, self.change, terms, bound, before=self.before(subject, n))
            for n in strongest.values()
        ]

    def before(self, claim: Claim, need: Need) -> str:
        """The commit that a check which compares takes as the content before the work."""
        if need.check.kind in ("fails_before", "judge") and claim.was and self.change.parents:
            from edikt_git.gate.lineage import before_work

            return before_work(self.repo, self.change.parents[0], claim.was)
        return self.change.parents[0] if self.change.parents else ""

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
        return [Demand(rule, n, self.change, self.policies.terms(policy), binding(item, needs)) for n in needs]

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


def binding(item: Item, needs: list[Need]) -> str:
    """What a person signs for: the item's words and what it requires, wherever its file is."""
    return fingerprint(
        item.kind, item.scope, item.id, item.title, item.text, sorted({n.check.definition for n in needs})
    )


def altered(earlier: list[Need], later: list[Need]) -> list[Edit]:
    now, kept = {need.id: describe(need.check) for need in later}, {need.check.definition for need in later}
    return [
        Edit(n.origin, describe(n.check), now.get(n.id, "")) for n in earlier if n.check.definition not in kept
    ]
