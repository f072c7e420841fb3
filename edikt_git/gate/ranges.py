"""The verdict on a range: claims commit by commit, and rules on the net diff."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from edikt_git.gate.bisect import Bisection
from edikt_git.gate.carry import Carry, at_own_commit
from edikt_git.gate.claims import altered, counted_once, receipt_demands
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.modes import BEFORE_TIP, BEHIND, NEW_SIGNERS, NO_COMMITS, Flags, Mode, Scope
from edikt_git.gate.other_branch import barrier
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import rule_case
from edikt_git.gate.strength import rated
from edikt_git.gate.tip import as_squashed, mended, without_taken_back
from edikt_git.gate.tracing import History, Squash, traced
from edikt_git.gate.walk import Walk
from edikt_git.git.repo import UNSHALLOW, Repo
from edikt_git.kinds import kind_of
from edikt_git.model import Case, Claim, Demand, Edit, Rule, Ruling, Verdict
from edikt_git.phrases import count
from edikt_git.policy import policy_at
from edikt_git.policy.links import all_linked
from edikt_git.policy.requirements import own_needs


class Range:
    def __init__(self, repo: Repo, scope: Scope, mode: Mode, flags: Flags) -> None:
        assert scope.commits
        self.repo, self.rules, self.flags = repo, mode.rules, flags
        self.walk = Walk(repo, scope.commits, mode.rules, scope.config, scope.pending)
        self.walk.read(flags.reading)
        self.ladder = Ladder(repo, mode, flags, self.walk.final.git.jobs)
        self.ladder.never_reopened = self.walk.never_reopened
        self.ladder.context.trees = [*(c.tree for c in self.walk.commits.values()), self.walk.tip.tree]
        # For a push, the base is what the remote has of this same branch.
        base = [] if mode.own_branches else self.walk.base
        self.ladder.barred = barrier(repo, self.walk.tip, base, mode.own_branches)
        self.squash: Squash | None = None
        self.carry = Carry(self.ladder, self.walk)

    def verdict(self) -> Verdict:
        walk, flags = self.walk, self.flags
        history = partial(
            History, walk.stories, walk.story_of.__getitem__, walk.boundary, walk.commits, walk.tip
        )
        case = self.ladder.within_mode(self._case())
        case = traced(self.ladder, case, walk.final, history, self.squash)
        case = without_taken_back(walk, case, self.ladder.context.traces)
        case = replace(case, demands=_share(case.demands, flags, *flags.shard))
        if flags.signed and not self.rules and walk.span.base:
            case = self._under_first_signers(case)
        self.carry.prepare(case.demands)
        evidence = self.ladder.settle(
            case.demands, self.carry.look, lambda d: d.change if flags.each or at_own_commit(d) else walk.tip
        )
        evidence = [self.carry.regressed(e) if e.result and not flags.each else e for e in evidence]
        if flags.bisect:
            evidence = list(map(Bisection(self.ladder, walk).find, evidence))
        if flags.signed and (behind := {e.demand.subject for e in evidence if self.carry.not_at_tip(e)}):
            case = replace(case, notices=(*case.notices, BEFORE_TIP.format(count(len(behind), "claim"))))
        verdict = counted_once(rated(self.ladder.decide(case, evidence), self.ladder))
        altered = {} if self.rules else self._altered()
        return replace(
            verdict,
            rulings=tuple(self._attributed(ruling, altered) for ruling in verdict.rulings),
            missing_history=UNSHALLOW if walk.cut_off else verdict.missing_history,
            tip=walk.tip,
            base=tuple(walk.base),
            trust=policy_at(self.repo, next(iter(walk.base), walk.span.tip), walk.config).trust,
            commits=walk.commits
            if walk.span.only is None
            else {c: walk.commits[c] for c in walk.commits if c in walk.span.only},
            edited=walk.edited,
        )

    def _case(self) -> Case:
        walk, case = self.walk, Case()
        claims = {
            c: [*own] if self.flags.each else [*mended(self.carry, c, own)] for c, own in walk.claims.items()
        }
        if self.rules and not walk.cut_off:
            net = Policies(self.repo, walk.net(), walk.base, walk.config)
            case = rule_case(net, self.flags.judge)
            if self.ladder.rerun and len(walk.commits) > 1:
                self.squash = as_squashed(walk, net, claims)
        found = [demand for demands in claims.values() for demand in demands]
        found += list(self._receipts(found))
        linked = all_linked(walk.final, walk.touched)
        problems = {(p.file, p.line, p.cause): p for p in (*linked, *case.problems)} | walk.problems
        edits = dict.fromkeys([*case.edits, *(edit for demand in found for edit in demand.edits)])
        notices = [NO_COMMITS] if walk.span.base and not walk.commits else []
        notices += [BEHIND] if edits and walk.commits and set(walk.base) - set(walk.boundary) else []
        return Case(
            (*found, *walk.others, *case.demands),
            tuple(problems.values()),
            tuple(edits),
            (*case.notices, *notices),
            tuple(walk.dropped()),
        )

    def _receipts(self, found: list[Demand]) -> Iterator[Demand]:
        """As the commit hook asks, of what is still done at the tip. A later commit may bring the receipt."""
        walk = self.walk
        for demand in receipt_demands(found, walk.tip) if walk.final.git.receipts else ():
            assert isinstance(demand.subject, Claim)
            commit = demand.subject.commit
            if not commit or policy_at(self.repo, commit, walk.config).git.receipts:
                yield from (replace(demand, item=i) for i in walk.items_at_tip(demand.subject)[:1] if i.done)

    def _under_first_signers(self, case: Case) -> Case:
        """Else one commit of the range could enrol the key that signs for the next."""
        trust = policy_at(self.repo, self.walk.span.base, self.walk.config).trust
        demands = tuple(replace(demand, terms=replace(demand.terms, trust=trust)) for demand in case.demands)
        return replace(case, demands=demands, notices=(NEW_SIGNERS,) if trust != self.walk.final.trust else ())

    def _attributed(self, ruling: Ruling, altered: dict[Claim, tuple[Edit, ...]]) -> Ruling:
        if not isinstance(claim := ruling.subject, Claim):
            return ruling
        ruling = replace(ruling, altered=altered.get(claim, ()), at_tip=tuple(self.walk.items_at_tip(claim)))
        commit = self.walk.commits.get(claim.commit or "")
        return replace(ruling, author=commit.author, time=commit.time) if commit else ruling

    def _altered(self) -> dict[Claim, tuple[Edit, ...]]:
        """For each claim, how its own checks differ from those that its item was written with."""
        walk, found = self.walk, {}
        stories = {
            claim: story
            for claim, demands in walk.claims.items()
            if demands[0].binding and claim.was and (story := walk.story_of[claim])
            if claim.item.kind != "task"
            or any(d.need.own for d in demands)
            or story.first.verify
            or story.first.witness
        }
        if stories:
            walk.stories.complete(walk.boundary, stories.values())
        for claim, story in stories.items():
            now = policy_at(self.repo, claim.commit, walk.config)
            then = policy_at(self.repo, story.written or next(iter(walk.boundary), ""), walk.config)
            found[claim] = tuple(altered(own_needs(then, story.first), own_needs(now, claim.item)))
        return found


def _share(demands: tuple[Demand, ...], flags: Flags, index: int, count: int) -> tuple[Demand, ...]:
    """One shard's demands. Claims that need the same runs stay together, and each is in exactly one shard."""
    if count == 1:
        return demands
    runs: dict[Claim | Rule, set[str]] = {}
    for demand in demands:
        kind = kind_of(demand.check)
        run = (demand.change.commit or "") if flags.each else demand.check.run if kind.key else ""
        if kind.traced or (flags.pin and demand.need.suites):  # A knock-out is a run of its own.
            run = repr(demand.subject)
        runs.setdefault(demand.subject, set()).add(run)
    work = {subject: tuple(sorted(found)) for subject, found in runs.items()}
    mine = set(list(dict.fromkeys(work.values()))[index - 1 :: count])
    return tuple(demand for demand in demands if work[demand.subject] in mine)
