"""Settling demands, cheapest rung first: the step between `demands` and `decide`."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from edikt_git.errors import Problem
from edikt_git.gate.decide import blocks, decide
from edikt_git.git.repo import Repo
from edikt_git.model import (
    COSTLY,
    PASSING,
    POSTURES,
    Case,
    Change,
    Claim,
    Demand,
    Evidence,
    Item,
    Remedy,
    Result,
    Rule,
    Rung,
    Status,
    Verdict,
    Watch,
)
from edikt_git.policy import Policy
from edikt_git.policy.config import CONFIG
from edikt_git.policy.requirements import NO_CHECK

if TYPE_CHECKING:
    from edikt_git.checks.pattern import Added
    from edikt_git.evidence.ledger import Ledger
    from edikt_git.gate.approvals import People
    from edikt_git.gate.run import Runner

NOT_RUN = "not run, since the change is refused anyway"
SKIPS = {
    "informational": "skipped: informational",
    "operational": "skipped: it has no command",
    "suppressed": "skipped: suppressed",
    "before adoption": "made before git: was added to the config",
    "withdrawn": "open again at the end of the range",
}
STATUS_OF: dict[str, Status] = {"pass": "proven", "fail": "failed"}


class Reach(Struct, frozen=True):
    """How high up the ladder a caller may run, and on what terms."""

    auto: bool = False  # Quick checks may run unasked.
    everything: bool = False
    judge: bool = False  # Directives may go to the judge.
    thorough: bool = False  # Go on although refusal is certain, and try stored failures again.
    force: bool = False  # Run again what already passes.
    rerun: bool = False  # Trust no stored result.
    private: bool = False  # Never run in the work tree.
    author: bool = False  # This is the clone where the work was done, so its disk and refs are worth recording.
    lenient: bool = False
    signed: bool = False
    sign: bool = False
    jobs: int = 0  # Unless it is given, one.
    watch: Watch = lambda done, total, what: None


class Ladder:
    def __init__(self, repo: Repo, reach: Reach = Reach()) -> None:
        self.repo, self.reach = repo, reach
        self.problems: dict[Problem, None] = {}
        self._added: dict[Change, Added] = {}
        self._receipts: dict[Change, dict[Item, set[str]]] = {}

    # Most commits need none of these three, and the hook imports only what it needs.
    @cached_property
    def ledger(self) -> "Ledger":
        from edikt_git.evidence.ledger import Ledger

        return Ledger(self.repo, self.reach.signed, self.reach.sign)

    @cached_property
    def people(self) -> "People":
        from edikt_git.gate.approvals import People

        return People(self.ledger)

    @cached_property
    def runner(self) -> "Runner":
        from edikt_git.gate.run import Runner

        return Runner(self.ledger, self.reach)

    def verdict(self, case: Case) -> Verdict:
        evidence = self.settle(case.demands)
        return decide(replace(case, problems=(*case.problems, *self.problems)), evidence, self.reach.lenient)

    def settle(
        self,
        demands: Sequence[Demand],
        look: Callable[[Demand], Evidence] | None = None,
        place: Callable[[Demand], Change] = lambda demand: demand.change,
    ) -> list[Evidence]:
        """`look` finds what is known without running anything, and `place` says where to run the rest."""
        self._read_patterns(demands)
        found = {demand: (look or self.look)(demand) for demand in demands}
        evidence = self.with_people(found.values())
        for rung in ("command", "measure", "judge"):
            due = {e.demand: e for e in evidence if self._due(e, found[e.demand])}
            if not self.reach.thorough and any(
                blocks(e, self.reach.lenient) for e in evidence if e.demand not in due
            ):
                return [
                    replace(e, detail=NOT_RUN) if e.demand in due and isinstance(e.demand.subject, Rule) else e
                    for e in evidence
                ]
            batches: dict[Change, list[Demand]] = {}
            for demand in due:
                if COSTLY[demand.check.kind] == rung:
                    batches.setdefault(place(demand), []).append(demand)
            for at, batch in batches.items():
                found |= self.runner.run(batch, at)
            evidence = self.with_people(found.values()) if batches else evidence
        return evidence

    def _due(self, evidence: Evidence, bare: Evidence) -> bool:
        reach, demand = self.reach, evidence.demand
        asked = reach.judge and demand.check.kind == "judge" and isinstance(demand.subject, Rule)
        allowed = reach.everything or asked or (reach.auto and demand.check.auto)
        if not allowed or bare.rung != "evidence" or demand.check.kind not in COSTLY or bare.remedy == "wait":
            return False
        if evidence.status == "exempt" or (evidence.status == "overridden" and not reach.thorough):
            return False
        # A model that is asked until it says yes is no judge.
        retry = reach.thorough and bare.remedy == "fix" and COSTLY[demand.check.kind] != "judge"
        unsigned = reach.sign and bare.status == "proven" and not all(record.sig for record in bare.records)
        return reach.force or retry or unsigned or bare.remedy == "verify"

    def _read_patterns(self, demands: Sequence[Demand]) -> None:
        paths: dict[Change, set[str]] = {}
        for demand in demands:
            if demand.check.kind in ("forbid", "forbid_ast"):
                paths.setdefault(demand.change, set()).update(demand.paths)
        for change, matched in paths.items():
            from edikt_git.checks.pattern import Added

            self._added[change] = Added(self.repo, change, sorted(matched))

    def look(self, demand: Demand, at: Change | None = None) -> Evidence:
        """How a demand stands on some content, by the rungs that run nothing from the repository."""
        started = perf_counter()
        evidence = self._look(demand, at or demand.change)
        return replace(evidence, tried=(evidence.rung,), ms=(perf_counter() - started) * 1000)

    def _look(self, demand: Demand, at: Change) -> Evidence:
        check = demand.check
        if check.kind in COSTLY:
            return self._stored(demand, at)
        if check.kind == "skip":
            status: Status = "withdrawn" if check.run == "withdrawn" else "exempt"
            return Evidence(demand, status, "structure", SKIPS[check.run])
        if check.kind == "budget":  # Settled with its siblings, once they have run.
            return Evidence(demand, "exempt", "structure")
        if check.kind == "review":
            return Evidence(demand, "unknown", "structure", check.run, "ask")
        if check.kind == "approval":
            detail = "it has no check" if check == NO_CHECK else "needs a person's approval"
            return Evidence(demand, "unproven", "person", detail, "ask")
        if check.kind == "receipt":
            return self._receipt(demand)
        if check.kind == "witness":
            from edikt_git.gate.witnesses import witness

            return witness(self.ledger, self.reach, demand, at)
        from edikt_git.checks import pattern

        scanned = check.kind != "also_change"
        result = pattern.scan(demand, self._added[demand.change]) if scanned else pattern.also_change(demand)
        return answered(demand, "structure", result, at)

    def _stored(self, demand: Demand, at: Change) -> Evidence:
        from edikt_git.evidence.digest import digest

        check = demand.check
        if (
            check.inputs
            and digest(self.repo, at.tree, check.inputs, demand.terms.left_out) == self.repo.empty_tree
        ):
            cause = f"inputs: of the check {demand.need.id} matches no file (trackers never count)"
            if not at.commit and not demand.edits:
                line = Policy(self.repo, at.tree, at.parents).line_of(check.inputs[0])
                self.problems[Problem(CONFIG, line, cause)] = None
            return Evidence(demand, "unknown", "structure", cause, "fix")
        if check.kind == "preflight":
            from json import loads

            from edikt_git.checks.judge.testable import objection

            statement, _, command = loads(check.text)
            if cause := objection(statement, command):
                return Evidence(demand, "failed", "structure", cause, "fix")
        if self.reach.rerun:
            if demand.terms.retries and (stored := self.ledger.stored(demand, at)) and stored.remedy == "wait":
                return stored
            return Evidence(demand, "unproven", "evidence", "not run", "verify")
        return self.ledger.stored(demand, at) or self.ledger.missing(demand, at)

    def _receipt(self, demand: Demand) -> Evidence:
        from edikt_git.evidence.receipts import held
        from edikt_git.trackers.read import read_tree

        change = demand.change
        assert isinstance(demand.subject, Claim)
        if change not in self._receipts:
            items, _ = read_tree(self.repo, Policy(self.repo, change.tree, change.parents).formats, change.tree)
            self._receipts[change] = held(self.repo, change.tree, items)
        named = self._receipts[change].get(demand.subject.item)
        if named is not None and named.issuperset(demand.check.globs):
            return Evidence(demand, "exempt", "structure", "it has a receipt")
        detail = "no receipt is committed for it" if named is None else "its receipt is for other checks"
        return Evidence(demand, "unproven", "structure", detail, "verify")

    def with_people(self, found: Iterable[Evidence]) -> list[Evidence]:
        subjects: dict[Claim | Rule, list[Evidence]] = {}
        for evidence in found:
            subjects.setdefault(evidence.demand.subject, []).append(evidence)
        settled = []
        for siblings in subjects.values():
            checked = [self._person(e, siblings) for e in siblings if e.demand.check != NO_CHECK]
            real = [
                POSTURES.index(e.demand.need.posture)
                for e in checked
                if e.status != "exempt" and e.demand.check.kind != "receipt"
            ]
            for last_resort in (e for e in siblings if e.demand.check == NO_CHECK):
                if max(real, default=-1) >= POSTURES.index(last_resort.demand.need.posture):
                    checked.append(Evidence(last_resort.demand, "exempt", "structure"))
                else:
                    checked.append(self._person(last_resort, siblings))
            settled += checked
        return settled

    def _person(self, evidence: Evidence, siblings: list[Evidence]) -> Evidence:
        if (check := evidence.demand.check).kind == "budget":
            spent = sum({r.id: r.ms for e in siblings if e.demand.check.expects for r in e.records}.values())
            if spent > int(check.run):
                evidence = replace(
                    evidence, status="failed", detail=f"its checks took {spent} ms of {check.run}", remedy="fix"
                )
        if self.reach.rerun and check.kind == "approval" and check.text:
            # What a person reviewed is the contract's recorded run, not this one.
            recorded = [
                self.ledger.stored(e.demand, e.demand.change) or e for e in siblings if e.demand.check.expects
            ]
            if (reviewed := self.people.settle(evidence, recorded)).status in PASSING:
                return reviewed
        undecidable = evidence.demand.check.kind == "review" and evidence.demand.need.posture != "block"
        return evidence if evidence.status in PASSING or undecidable else self.people.settle(evidence, siblings)


def answered(demand: Demand, rung: Rung, result: Result, at: Change) -> Evidence:
    """Evidence from a result that was got just now."""
    status = STATUS_OF.get(result.outcome, "unknown")
    remedy: Remedy | None = None if status == "proven" else "fix"
    return Evidence(
        demand, status, rung, result.detail, remedy, (), result, "reproduced", at.commit, result.hits
    )
