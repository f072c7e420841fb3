"""Settling demands, cheapest rung first: look at all of them, then run what is still open."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from importlib import import_module
from time import perf_counter
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import replace

from edikt_git.checks import Context, answered, grouped
from edikt_git.errors import Problem
from edikt_git.gate.decide import blocks, decide
from edikt_git.gate.modes import Flags, Mode
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import without_untracked
from edikt_git.kinds import Kind, kind_of
from edikt_git.model import (
    PASSING,
    POSTURES,
    Case,
    Change,
    Claim,
    Demand,
    Evidence,
    Result,
    Rule,
    Rung,
    Verdict,
)
from edikt_git.policy import policy_of
from edikt_git.policy.config import CONFIG, under
from edikt_git.policy.requirements import NO_CHECK

if TYPE_CHECKING:
    from edikt_git.gate.approvals import People

NOT_RUN = "not run, since the change is refused anyway"


def _module(kind: Kind) -> Any:
    return import_module(f"edikt_git.checks.{kind.module}")


class Ladder:
    """`jobs` is the policy's. `lenient` puts off missing evidence until the push."""

    def __init__(self, repo: Repo, mode: Mode, flags: Flags, jobs: int, lenient: bool = False) -> None:
        self.repo, self.mode, self.flags, self.lenient = repo, mode, flags, lenient
        self.rerun = mode.reuses == "nothing"
        self.context = Context(
            repo,
            flags.jobs or jobs,
            flags.watch,
            mode.author,
            self.rerun,
            flags.signed,
            flags.sign,
            flags.reply,
            mode.signed_decisions,
        )
        self.context.pin = flags.pin
        self.never_reopened: Callable[[Claim], bool] = lambda claim: False
        self.problems: dict[Problem, None] = {}
        self.barred: Callable[[Demand], str] = lambda demand: ""  # Why its command may not run unasked.

    @cached_property
    def people(self) -> "People":
        from edikt_git.gate.approvals import People  # Only a demand that does not pass asks them.

        return People(self.context.ledger, self.never_reopened)

    def verdict(self, case: Case) -> Verdict:
        return self.decide(case, self.settle(case.demands))

    def within_mode(self, case: Case) -> Case:
        if self.mode.reads:
            return case
        return replace(case, demands=tuple(d for d in case.demands if not kind_of(d.check).reads))

    def decide(self, case: Case, evidence: Iterable[Evidence]) -> Verdict:
        return decide(replace(case, problems=(*case.problems, *self.problems)), evidence, self.lenient)

    def settle(
        self,
        demands: Sequence[Demand],
        look: Callable[[Demand], Evidence] | None = None,
        place: Callable[[Demand], Change] = lambda demand: demand.change,
    ) -> list[Evidence]:
        """`look` finds what is known without running anything, and `place` says where to run the rest."""
        self.context.demands = demands
        found = {demand: (look or self.look)(demand) for demand in demands}
        for demand, piece in found.items() if self.mode.runs == "auto" else ():
            if self._wanted(piece, piece) and (why := self.barred(demand)):
                found[demand] = replace(piece, detail=f"not run: {why}")
        evidence = self.with_people(found.values())
        for rung in get_args(Rung) if self.mode.runs != "nothing" else ():
            if not (due := {e.demand: e for e in evidence if self._due(e, found[e.demand])}):
                break
            if not self.mode.thorough and any(blocks(e, self.lenient) for e in evidence if e.demand not in due):
                return [replace(e, detail=NOT_RUN, not_run=True) if e.demand in due else e for e in evidence]
            now = [demand for demand in due if kind_of(demand.check).rung == rung]
            for batch in grouped(
                now, lambda demand: (place(demand), kind_of(demand.check).module, demand.terms.setup)
            ):
                found |= self.run(batch, place(batch[0]))
            evidence = self.with_people(found.values()) if now else evidence
        return evidence

    def _due(self, evidence: Evidence, bare: Evidence) -> bool:
        return self._wanted(evidence, bare) and not (self.mode.runs == "auto" and self.barred(evidence.demand))

    def _wanted(self, evidence: Evidence, bare: Evidence) -> bool:
        mode, flags, demand = self.mode, self.flags, evidence.demand
        allowed = mode.runs == "all" or demand.check.auto or (flags.judge and demand.need.on_request)
        if not allowed or bare.rung != "evidence" or bare.remedy == "wait":
            return False
        if evidence.status == "exempt" or (evidence.status == "overridden" and not mode.thorough):
            return False
        # A model that is asked until it says yes is no judge.
        retry = mode.reuses == "passes" and bare.remedy == "fix" and kind_of(demand.check).rung != "judge"
        unsigned = flags.sign and bare.status == "proven" and not all(record.sig for record in bare.records)
        return flags.force or retry or unsigned or bare.remedy == "verify"

    def run(self, demands: Sequence[Demand], at: Change) -> dict[Demand, Evidence]:
        """Demands of one module, on one content."""
        at = self._as_shown(demands[0], at)
        results = _module(kind_of(demands[0].check)).run(demands, at, self.context)
        return {d: self.context.keep(d, at, r) if isinstance(r, Result) else r for d, r in results}

    def look(self, demand: Demand, at: Change | None = None) -> Evidence:
        """How a demand stands on some content, by the rungs that run nothing from the repository."""
        started, kind, at = perf_counter(), kind_of(demand.check), self._as_shown(demand, at or demand.change)
        found = _module(kind).look(demand, at, self.context) if kind.screens or not kind.key else None
        evidence = (
            answered(demand, found, at) if isinstance(found, Result) else found or self._stored(demand, at)
        )
        return replace(evidence, tried=(evidence.rung,), ms=(perf_counter() - started) * 1000)

    def _as_shown(self, demand: Demand, at: Change) -> Change:
        """A judge is not shown untracked files, so its answer is about the content without them."""
        return without_untracked(self.repo, at) if kind_of(demand.check).rung == "judge" else at

    def _stored(self, demand: Demand, at: Change) -> Evidence:
        ledger, inputs = self.context.ledger, demand.check.inputs
        chosen = inputs and inputs != under(demand.terms.project, ())  # A project's folder is our default.
        if chosen and ledger.has_no_input(demand, at.tree):
            cause = f"inputs: of the check {demand.need.id} matches no file (trackers never count)"
            if not at.commit and not demand.edits:
                self.problems[Problem(CONFIG, policy_of(self.repo, at).line_of(inputs[0]), cause)] = None
            return Evidence(demand, "unknown", "structure", cause, "fix")
        if not self.rerun:
            return ledger.stored(demand, at) or ledger.missing(demand, at)
        if demand.terms.retries and (stored := ledger.stored(demand, at)) and stored.remedy == "wait":
            return stored
        return Evidence(demand, "unproven", "evidence", "not run", "verify")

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
                if e.status != "exempt" and not kind_of(e.demand.check).reads
            ]
            for last_resort in (e for e in siblings if e.demand.check == NO_CHECK):
                if max(real, default=-1) >= POSTURES.index(last_resort.demand.need.posture):
                    checked.append(Evidence(last_resort.demand, "exempt", "structure"))
                else:
                    checked.append(self._person(last_resort, siblings))
            settled += checked
        return settled

    def _person(self, evidence: Evidence, siblings: list[Evidence]) -> Evidence:
        demand, kind = evidence.demand, kind_of(evidence.demand.check)
        if kind.last:
            evidence = _module(kind).beside(evidence, siblings)
        if self.rerun and kind.rung == "person" and demand.check.text:
            # What a person reviewed is the contract's recorded run, not this one.
            stored = self.context.ledger.stored
            recorded = [stored(e.demand, e.demand.change) or e for e in siblings if e.demand.check.expects]
            if (reviewed := self.people.settle(evidence, recorded)).status in PASSING:
                return reviewed
        undecidable = kind.always == "undecided" and demand.need.posture != "block"
        return evidence if evidence.status in PASSING or undecidable else self.people.settle(evidence, siblings)
