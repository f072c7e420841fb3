"""The steps that settle one demand: look at it, run it, and apply people's decisions."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import import_module
from time import perf_counter
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from edikt_git.checks import Context, answered, grouped
from edikt_git.errors import Problem
from edikt_git.gate.decide import is_left_undecided
from edikt_git.git.worktree import without_untracked
from edikt_git.kinds import Kind, kind_of
from edikt_git.model import PASSING, POSTURES, Change, Demand, Evidence, Result
from edikt_git.policy import policy_of
from edikt_git.policy.config import CONFIG, under
from edikt_git.policy.requirements import NO_CHECK

if TYPE_CHECKING:
    from edikt_git.gate.approvals import Approvals


def _module(kind: Kind) -> Any:
    return import_module(f"edikt_git.checks.{kind.module}")


class Ladder:
    def __init__(self, context: Context) -> None:
        self.context, self.repo, self.rerun = context, context.repo, context.mode.rerun
        self.problems: dict[Problem, None] = {}  # Faults in the config that show only once a check is tried.

    @cached_property
    def approvals(self) -> "Approvals":
        from edikt_git.gate.approvals import Approvals  # Most commits have no demand that fails.

        return Approvals(self.context)

    def look(self, demand: Demand, at: Change | None = None) -> Evidence:
        """How a demand stands on some content, by the rungs that run nothing from the repository."""
        started, kind, at = perf_counter(), kind_of(demand.check), self._as_shown(demand, at or demand.change)
        found = _module(kind).look(demand, at, self.context) if kind.screens or not kind.key else None
        evidence = (
            answered(demand, found, at) if isinstance(found, Result) else found or self._stored(demand, at)
        )
        return replace(evidence, tried=(evidence.rung,), ms=(perf_counter() - started) * 1000)

    def run(self, demands: Sequence[Demand], at: Change) -> dict[Demand, Evidence]:
        """Run demands whose kinds share a module, on one content."""
        at = self._as_shown(demands[0], at)
        results = _module(kind_of(demands[0].check)).run(demands, at, self.context)
        return {d: self.context.keep(d, at, r) if isinstance(r, Result) else r for d, r in results}

    def _as_shown(self, demand: Demand, at: Change) -> Change:
        """A model is not shown untracked files, so its answer is about the content without them."""
        return without_untracked(self.repo, at) if at.untracked and kind_of(demand.check).by_model else at

    def _stored(self, demand: Demand, at: Change) -> Evidence:
        context, inputs = self.context, demand.check.inputs
        chosen = inputs and inputs != under(demand.terms.project, ())  # A project's folder is our default.
        if chosen and context.ledger.has_no_input(demand, at.tree):
            cause = f"inputs: of the check {demand.need.id} matches no file (trackers never count)"
            if not at.commit and not demand.edits:
                self.problems[Problem(CONFIG, policy_of(self.repo, at).line_of(inputs[0]), cause)] = None
            return Evidence(demand, "unknown", "structure", cause, "fix")
        if not self.rerun:
            will_run = context.mode.runs == "auto" and demand.check.auto
            return context.stored(demand, at) or context.ledger.missing(demand, at, demand, not will_run)
        if demand.terms.retries and (stored := context.stored(demand, at)) and stored.remedy == "wait":
            return stored
        return Evidence(demand, "unproven", "evidence", "not run", "verify")

    def with_decisions(self, found: Iterable[Evidence]) -> list[Evidence]:
        """The evidence as approvals and waivers leave it."""
        settled = []
        for siblings in grouped(found, lambda piece: piece.demand.subject):
            checks = [self._decided(piece, siblings) for piece in siblings if piece.demand.check != NO_CHECK]
            counting = (e for e in checks if e.status != "exempt" and not kind_of(e.demand.check).reads)
            strictest = max((POSTURES.index(piece.demand.need.posture) for piece in counting), default=-1)
            settled += checks
            # A person is asked for want of a check only if no other policy or commit gave the claim one.
            for unchecked in (piece for piece in siblings if piece.demand.check == NO_CHECK):
                if strictest >= POSTURES.index(unchecked.demand.need.posture):
                    settled.append(Evidence(unchecked.demand, "exempt", "structure"))
                else:
                    settled.append(self._decided(unchecked, siblings))
        return settled

    def _decided(self, evidence: Evidence, siblings: list[Evidence]) -> Evidence:
        if (kind := kind_of(evidence.demand.check)).last:
            evidence = _module(kind).beside(evidence, siblings)
        if evidence.status in PASSING or evidence.demand.need.optional or is_left_undecided(evidence.demand):
            return evidence
        return self.approvals.apply(evidence, siblings)
