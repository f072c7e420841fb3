"""A contract's state, derived each time from the evidence for what is on disk."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from msgspec.structs import replace

from edikt_git.contract.run_file import latest
from edikt_git.evidence.digest import digest
from edikt_git.gate.decide import blocks
from edikt_git.gate.ladder import Ladder, Reach
from edikt_git.gate.people import edit_binding, outputs
from edikt_git.gate.rules import demands_of
from edikt_git.gate.sides import Sides
from edikt_git.git import changes
from edikt_git.git.disk import disk
from edikt_git.git.repo import Repo
from edikt_git.model import Evidence, Need, Outcome, Record, Rule, json_line
from edikt_git.policy.contract import ORIGIN, Contract

EARLY = ("PLANNED", "VERIFYING")
AWAITING = {"approve": "AWAITING_HUMAN_APPROVAL", "authorize": "AWAITING_AUTHORIZATION"}


def _hash(*parts: object) -> str:
    return sha256(json_line(parts)).hexdigest()


def _verb(evidence: Evidence) -> str:
    """The one that settles it, if a person does. A check that asks for review waits for `approve`."""
    check = evidence.demand.check
    return (
        check.run
        if check.kind == "approval"
        else "approve"
        if evidence.asks and evidence.remedy != "wait"
        else ""
    )


class Run:
    """One contract on one content. `narrow` picks the needs of a delegated part."""

    def __init__(
        self,
        repo: Repo,
        contract: Contract,
        reach: Reach = Reach(),
        narrow: Callable[[list[Need]], list[Need]] | None = None,
    ) -> None:
        self.repo, self.contract, self.provisional = repo, contract, bool(narrow)
        self.ladder = Ladder(repo, reach)
        self.sides = Sides(repo, changes.change(repo, disk(repo).tree, repo.heads()))
        needs = contract.needs(self.sides.new)
        found = demands_of(self.sides, self.sides.new, Rule(ORIGIN), narrow(needs) if narrow else needs, ())
        self.evidence = self.ladder.settle([replace(demand, binding="") for demand in found])
        self.earlier: dict[str, Any] = latest(repo, contract)
        self.source = digest(repo, self.sides.change.tree, (), self.sides.new.left_out)
        self.input_hash = _hash(
            contract.hash, self.source, self.provisional and [e.demand.need.id for e in self.checks]
        )
        self.output_hash = _hash(outputs(self.evidence))
        self.id = self.input_hash[:16]

    @property
    def checks(self) -> list[Evidence]:
        return [e for e in self.evidence if e.demand.check.kind == "command"]

    def with_output_of(self, ran: "Run") -> "Run":
        """What the checks printed, and why any gave no evidence, which the stored records do not hold."""
        if ran.id == self.id or any(e.status == "unknown" for e in ran.checks):
            return ran if any(e.result for e in ran.checks) else self
        results = {e.demand.need.id: e for e in ran.checks}
        for n, piece in enumerate(self.evidence):  # The run wrote files, such as screenshots.
            if (same := results.get(piece.demand.need.id)) and (piece.records or same.status == "failed"):
                self.evidence[n] = replace(piece, result=same.result) if piece.records else same
        return self

    def waiting(self, verb: str) -> list[Evidence]:
        return [e for e in self.evidence if e.remedy == "ask" and _verb(e) == verb]

    @property
    def state(self) -> str:
        if self.contract.questions:
            return "CLARIFYING"
        if plan := self.waiting("plan"):
            return "BLOCKED" if plan[0].status == "failed" else "STALE" if self.earlier else "CLARIFYING"
        if self.waiting("baseline") or any(
            blocks(e) and e.status in ("failed", "unknown") for e in self.evidence
        ):
            return "BLOCKED"
        if missing := [e for e in self.checks if e.remedy == "verify"]:
            if self.earlier.get("contractHash") == self.contract.hash and self.earlier.get("state") in EARLY:
                return str(self.earlier["state"])
            return "STALE" if self.earlier or any(e.status == "stale" for e in missing) else "PLANNED"
        if self.provisional:
            return "VERIFYING"
        for verb, state in AWAITING.items():
            if any(map(blocks, self.waiting(verb))):
                return state
        return "BLOCKED" if any(map(blocks, self.evidence)) else "COMPLETE"

    def decide(self, verb: str, outcome: Outcome, by: str, reason: str = "") -> list[Record]:
        """Record a person's decision on all that the verb covers, bound to this run."""
        hashes = {"contractHash": self.contract.hash}
        if verb in AWAITING:
            hashes |= {"inputHash": self.input_hash, "sourceHash": self.source, "outputHash": self.output_hash}
        asked = [e.asks for e in self.evidence if _verb(e) == verb and (e.remedy or outcome != "pass")]
        if verb == "plan" and outcome == "pass":  # Approving the plan is approving the contract's edit.
            asked += [
                edit_binding(e) for old in self.sides.olds for e in self.sides.edits(old) if e.name == ORIGIN
            ]
        trust = self.sides.terms(self.sides.new).trust
        give = self.ladder.people.give
        return [
            give("approval", asks, trust, f"{ORIGIN}/{verb}", reason, by=by, outcome=outcome, facts=hashes)
            for asks in asked
        ]
