"""The gate on a range: claims commit by commit, rules on the net diff."""

from collections.abc import Sequence

from msgspec.structs import replace

from edikt_git.gate.carry import Proofs, at_own_commit
from edikt_git.gate.claims import Claims, altered
from edikt_git.gate.decide import blocks, decide
from edikt_git.gate.demands import rule_case
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.lineage import complete
from edikt_git.gate.policies import Policies
from edikt_git.gate.walk import Walk
from edikt_git.git import diffs
from edikt_git.git.repo import UNSHALLOW
from edikt_git.git.revisions import Span
from edikt_git.model import COSTLY, Case, Change, Claim, Demand, Evidence, Item, Ruling, Verdict
from edikt_git.policy import policy_at
from edikt_git.policy.config import Config
from edikt_git.policy.requirements import claim_needs, own_needs

NO_COMMITS = "This range holds no commits. A..B means what B has and A lacks, so the older end comes first."
BEHIND = "The policy at the range's base counts too, and the range lacks some of its commits. Merge or rebase."


class Review:
    """`rules` is what sets a gate apart from an audit: it also holds the range to the policy at its start."""

    def __init__(
        self,
        ladder: Ladder,
        span: Span,
        rules: bool = True,
        config: Config | None = None,
        after: Change | None = None,
    ) -> None:
        self.ladder, self.repo, self.rules = ladder, ladder.repo, rules
        self.walk = Walk(self.repo, span, rules, config, after)
        self.walk.walk(ladder.reach.watch)
        self.proofs = Proofs(ladder, self.walk)

    def verdict(self, each: bool = False) -> Verdict:
        """With `each`, checks run at each claim's own commit."""
        case = self.case(each)
        return self.decide(case, self.settle(case.demands, each))

    def case(self, each: bool = False) -> Case:
        walk, case = self.walk, Case()
        if self.rules and not walk.cut_off:
            case = rule_case(Policies(self.repo, walk.net(), walk.base, walk.config), self.ladder.reach.judge)
        found = [d for claim, own in walk.claims.items() for d in (own if each else self._mended(claim, own))]
        problems = {(p.file, p.line, p.cause): p for p in case.problems} | walk.problems
        edits = dict.fromkeys([*case.edits, *(edit for demand in found for edit in demand.edits)])
        notices = [NO_COMMITS] if walk.span.base and not walk.commits else []
        notices += [BEHIND] if edits and walk.commits and set(walk.base) - set(walk.boundary) else []
        return Case(
            (*found, *walk.others, *case.demands),
            tuple(problems.values()),
            tuple(edits),
            (*case.notices, *notices),
        )

    def settle(self, demands: Sequence[Demand], each: bool = False) -> list[Evidence]:
        self.proofs.prepare(demands)
        evidence = self.ladder.settle(
            demands, self.proofs.look, lambda d: d.change if each or at_own_commit(d) else self.walk.tip
        )
        return evidence if each else [self.proofs.regressed(e) if e.result else e for e in evidence]

    def decide(self, case: Case, evidence: list[Evidence]) -> Verdict:
        verdict = decide(replace(case, problems=(*case.problems, *self.ladder.problems)), evidence)
        return replace(
            verdict,
            rulings=tuple(map(self._attributed, verdict.rulings)),
            missing_history=UNSHALLOW if self.walk.cut_off else verdict.missing_history,
        )

    def _attributed(self, ruling: Ruling) -> Ruling:
        commit = isinstance(ruling.subject, Claim) and self.walk.commits.get(ruling.subject.commit or "")
        return replace(ruling, author=commit.author, time=commit.time) if commit else ruling

    def _mended(self, claim: Claim, demands: list[Demand]) -> list[Demand]:
        """A later commit may give a claim its first check, or repair one. The earlier demands stand too."""
        walk = self.walk
        own = [demand for demand in demands if not demand.edits]
        items = [item for item in walk.items_at_tip(claim) if item.done]
        if not items or not own or not own[0].binding or claim.commit in (None, walk.tip.commit):
            return demands
        # Archiving a task does not change which entries of `claims:` match it.
        item = replace(items[0], file=claim.item.file) if claim.item.kind == "task" else items[0]
        needs = claim_needs(walk.final, item)
        now, then = {(n.check, n.posture) for n in needs}, {(d.check, d.need.posture) for d in own}
        if then == now or (then < now and claim not in walk.unreadable):  # A later demand is not its debt.
            return demands
        known = self.ladder.with_people(map(self.proofs.look, demands))
        if claim not in walk.unreadable and not any(map(blocks, known)):
            return demands
        since = diffs.change(self.repo, walk.tip.tree, [claim.commit or ""], walk.tip.commit)
        claims = Claims(Policies(self.repo, since, (), walk.config))
        earlier = Claims(Policies(self.repo, own[0].change, (), walk.config))
        terms = replace(own[0].terms, left_out=walk.final.left_out)
        current = [
            replace(own[0], need=need, terms=terms, before=earlier.before(claim, need)) for need in needs
        ]
        gone = claims.beyond(claims.policies.olds[0], own, current)
        if self.rules:  # An edit that the range only merged in from its base is not the range's.
            landed = {edit for base in walk.base for edit in claims.policies.between(claim.commit or "", base)}
            gone = [demand for demand in gone if not landed.issuperset(demand.edits)]
        else:  # A check that held until it was replaced may not even start at the tip.
            gone = [d for d in gone if d.check.kind not in COSTLY or not self.proofs.earlier(d)]
        return current + gone + [d for d in demands if d.edits and (d.check, d.need.posture) not in now]

    def flag_altered(self, verdict: Verdict) -> Verdict:
        """Mark each claim whose own checks are not those that its item was written with."""
        walk = self.walk
        stories = {
            claim: walk.story_of[claim]
            for claim, demands in walk.claims.items()
            if demands[0].binding
            and claim.was
            and (
                claim.item.kind != "task"
                or any(d.need.own for d in demands)
                or _has_checks(walk.story_of[claim].first)
            )
        }
        if not stories:
            return verdict
        complete(self.repo, walk.boundary, stories.values())
        rulings = []
        for ruling in verdict.rulings:
            if isinstance(claim := ruling.subject, Claim) and (story := stories.get(claim)):
                now = policy_at(self.repo, claim.commit, walk.config)
                written = story.written or next(iter(walk.boundary), "")
                then = own_needs(policy_at(self.repo, written, walk.config), story.first)
                ruling = replace(ruling, altered=tuple(altered(then, own_needs(now, claim.item))))
            rulings.append(ruling)
        return replace(verdict, rulings=tuple(rulings))


def _has_checks(item: Item) -> bool:
    return bool(item.verify or item.witness)
