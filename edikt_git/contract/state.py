"""A contract's state, derived each time from the evidence for what is on disk."""

from collections.abc import Iterable
from functools import partial
from hashlib import sha256

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.contract.delegation import Packet, narrow
from edikt_git.contract.run_file import latest
from edikt_git.evidence import decisions, early_decisions
from edikt_git.evidence.digest import counts, digest
from edikt_git.evidence.keys import edit_binding, outputs
from edikt_git.evidence.ledger import Ledger
from edikt_git.evidence.store import attach
from edikt_git.gate import blocks
from edikt_git.gate.scope import EVALUATE, LOOK, Scope, Target
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk_change
from edikt_git.mode import Mode
from edikt_git.model import Change, Edit, Entry, Evidence, Outcome, Rule, Terms, Watch, json_line
from edikt_git.policy import policy_at, policy_of, with_ledger
from edikt_git.policy.config import CONTRACTS
from edikt_git.policy.contract import ORIGIN, Contract
from edikt_git.policy.edits import edits

VERSIONS = 10
EARLY = ("PLANNED", "VERIFYING")
AWAITING = {"approve": "AWAITING_HUMAN_APPROVAL", "authorize": "AWAITING_AUTHORIZATION"}


def _hash(*parts: object) -> str:
    return sha256(json_line(parts)).hexdigest()


def verb_of(evidence: Evidence) -> str:
    """The verb by which a person settles this, if any. A check that asks for review takes `approve`."""
    if evidence.demand.check.kind == "approval":
        return evidence.demand.check.run
    return "approve" if evidence.asks and evidence.remedy != "wait" else ""


def _with_run_output(stored: Evidence, ran: Evidence) -> Evidence:
    """A record holds neither the output nor why the check failed, and some runs leave no record."""
    if not ran.result:
        return stored
    return replace(stored, result=ran.result) if ran.result.outcome in ("pass", "review") else ran


class Run:
    """One contract, or the part of it in `packet`, on one content."""

    def __init__(
        self,
        repo: Repo,
        contract: Contract,
        packet: Packet | None = None,
        mode: Mode = LOOK,
        change: Change | None = None,
    ) -> None:
        """`change` is the disk, where that has just been read."""
        self.repo, self.contract, self.packet = repo, contract, packet
        self.change = change or disk_change(repo)
        self.policy = policy_of(repo, self.change)
        by_name = with_ledger(self.policy.left_out, contract.state_dir)  # --config may name any contract.
        self.left_out = Terms(by_name, look_alikes=self.policy.look_alikes).left_out_in(self.change.tree)
        needs = tuple(narrow(packet, contract.needs(self.policy)))
        target = Target(Rule(ORIGIN), needs, binding="", left_out=by_name)
        self.verdict = gate.verdict(repo, Scope(pending=self.change, only=(target,)), mode)
        self.evidence = self.verdict.evidence
        self.source = digest(repo, self.change.tree, (), self.left_out)
        self.input_hash = _hash(contract.hash, self.source, packet and packet.checks)
        self.output_hash = _hash(outputs(self.evidence))
        self.id = self.input_hash[:16]
        self.latest = latest(repo, contract)
        under_way = self.latest.get("contractHash") == contract.hash and self.latest.get("state") in EARLY
        # Until the checks first run, edits are the planned work, so they make nothing stale.
        self.stage: str = self.latest["state"] if under_way else ""
        self.written: list[str] = []

    @property
    def checks(self) -> list[Evidence]:
        return [e for e in self.evidence if e.demand.check.kind == "command"]

    @property
    def uncommitted(self) -> list[str]:
        return self._counted(self.change.entries.values())

    def _counted(self, entries: Iterable[Entry]) -> list[str]:
        return [entry.path for entry in entries if counts(entry.path, (), self.left_out)]

    def waiting(self, verb: str) -> list[Evidence]:
        return [e for e in self.evidence if e.remedy == "ask" and verb_of(e) == verb and blocks(e)]

    def is_ready_for(self, verb: str) -> bool:
        """Whether everything that comes before this decision is settled."""
        later = ("authorize", verb)
        unsettled = (blocks(e) or e.remedy == "verify" for e in self.evidence if verb_of(e) not in later)
        return not any(unsettled)

    @property
    def state(self) -> str:
        if self.contract.questions:
            return "CLARIFYING"
        if plan := self.waiting("plan"):
            return "BLOCKED" if plan[0].status == "failed" else "STALE" if self.latest else "CLARIFYING"
        if self.waiting("baseline") or any(
            blocks(e) and e.status in ("failed", "unknown") for e in self.evidence
        ):
            return "BLOCKED"
        if missing := [e for e in self.checks if e.remedy == "verify" or e.status == "unknown"]:
            stale = self.latest or any(e.status != "unproven" for e in missing)
            return self.stage or ("STALE" if stale else "PLANNED")
        if self.packet:
            return "VERIFYING"
        for verb, state in AWAITING.items():
            if self.waiting(verb):
                return state
        return "BLOCKED" if any(map(blocks, self.evidence)) else "COMPLETE"

    def again(self, mode: Mode = LOOK, change: Change | None = None) -> "Run":
        return Run(self.repo, self.contract, self.packet, mode, change)

    def verified(self, watch: Watch) -> "Run":
        """Run the checks, then look again: they may have written files, such as screenshots."""
        slow = any(e.demand.check.kind == "budget" and blocks(e) for e in self.evidence)
        jobs = self.contract.file.verification.max_concurrency
        ran = self.again(replace(EVALUATE, force=slow, jobs=jobs, watch=watch), self.change)
        now, by_id = self.again(), {e.demand.need.id: e for e in ran.evidence}
        now.evidence = [_with_run_output(e, by_id.get(e.demand.need.id, e)) for e in now.evidence]
        now.stage = ""
        if now.source != ran.source:
            now.written = self._counted(diffs.diff(self.repo, ran.change.tree, now.change.tree))
        return now

    def decided(self, verb: str, outcome: Outcome, by: str, reason: str) -> "Run":
        """Record a person's decision on all that the verb covers, bound to this run."""
        hashes = {"contractHash": self.contract.hash}
        if verb in AWAITING:
            hashes |= {"inputHash": self.input_hash, "sourceHash": self.source, "outputHash": self.output_hash}
        asked = {
            e.asks: hashes | ({"sha256": e.demand.check.text} if verb == "baseline" else {})
            for e in self.evidence
            if verb_of(e) == verb and (e.remedy or outcome != "pass")
        }
        if verb == "plan" and outcome == "pass" and self.contract.path == self.policy.contract[0]:
            # To approve the plan is to approve the edit of the contract that the commit will carry.
            asked |= dict.fromkeys(map(edit_binding, self._edits()), hashes)
        trust = self.verdict.trust
        give = partial(decisions.give, Ledger(self.repo), by=by, outcome=outcome)
        given = [give("approval", b, trust, f"{ORIGIN}/{verb}", reason, facts=f) for b, f in asked.items()]
        if verb not in AWAITING and self.contract.path == self.policy.contract[0]:
            for record in given:
                early_decisions.remember(self.repo, record, self.policy)
        if not self.uncommitted:  # No later commit will copy the records into the notes.
            given += [record for piece in self.checks for record in piece.records if given]
            attach(self.repo, dict.fromkeys(self.change.parents[:1], given))
        return self.again(change=self.change) if asked else self

    def _edits(self) -> list[Edit]:
        """From each recent version of the contract to this one, since the edit may be committed already."""
        heads = self.change.parents
        versions = diffs.commits(self.repo, [f"--max-count={VERSIONS}", *heads], CONTRACTS) if heads else []
        olds = [policy_at(self.repo, commit) for commit in (*heads, *(version.id for version in versions))]
        return [edit for old in olds for edit in edits(old, self.policy, CONTRACTS) if edit.name == ORIGIN]
