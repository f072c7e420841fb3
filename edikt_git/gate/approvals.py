"""The last rung: approvals and waivers, found and given."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from edikt_git.errors import REFUSED, EdiktError
from edikt_git.evidence.keys import approval_binding, edit_binding, outputs, waiver_binding
from edikt_git.evidence.ledger import Ledger
from edikt_git.evidence.records import new_record, standing
from edikt_git.kinds import kind_of
from edikt_git.model import Demand, Evidence, Outcome, Record, Status, Trust, fingerprint

Act = Literal["approval", "waiver"]


def blobs(evidence: Evidence) -> set[str]:
    """The files that a rule matched, each with its content."""
    demand, entries = evidence.demand, evidence.demand.change.entries
    scanned = evidence.hits if kind_of(demand.check).by_path else ()
    paths = {hit.file for hit in scanned if not hit.waived} or demand.paths
    return {fingerprint(path, entries[path].new)[:16] for path in paths if path in entries}


def approval_covers(evidence: Evidence) -> set[str]:
    check = evidence.demand.check
    return blobs(evidence) if kind_of(check).rung == "person" and not check.text else set()


class People:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def find(self, act: Act, binding: str, trust: Trust, covering: set[str] = set()) -> list[Record]:
        """The records that settle it. Several may cover a rule's files between them."""
        found = self.ledger.trusted(
            [r for r in self.ledger.store.find(binding, binding) if r.type == act], trust
        )
        if not covering:
            return [record] if (record := standing(found)) else []
        used = [record for record in found if not covering.isdisjoint(_covered(record))]
        return used if covering <= set().union(*map(_covered, used)) else []

    def approves(self, demand: Demand) -> bool:
        """Whether a person has approved the demand's item."""
        found = self.find("approval", approval_binding(demand), demand.terms.trust)
        return any(record.outcome == "pass" for record in found)

    def settle(self, evidence: Evidence, siblings: Sequence[Evidence]) -> Evidence:
        """How a demand that did not pass stands, once people have had their say."""
        demand, trust = evidence.demand, evidence.demand.terms.trust
        approvals = [self.find("approval", edit_binding(edit), trust) for edit in demand.edits]
        if approvals and all(approvals):
            return self._by(evidence, [found[0] for found in approvals], "exempt", "its edit was approved")
        if evidence.remedy == "ask" and not kind_of(demand.check).always:
            evidence = replace(evidence, asks=self._asks(evidence, siblings))
            if records := self.find("approval", evidence.asks, trust, approval_covers(evidence)):
                if records[0].outcome == "pass":
                    return self._by(evidence, records, "proven", "approved")
                evidence = replace(self._by(evidence, records, "failed", "rejected"), remedy="ask")
        if demand.binding and (records := self.find("waiver", waiver_binding(demand), trust, blobs(evidence))):
            return self._by(evidence, records, "overridden", "overridden")
        return evidence

    def _asks(self, evidence: Evidence, siblings: Sequence[Evidence]) -> str:
        demand, check = evidence.demand, evidence.demand.check
        if kind_of(check).rung != "person":
            return fingerprint("review", outputs([evidence]))
        if not check.text:
            return approval_binding(demand)
        run = [
            e for e in siblings if e.demand.need.origin == demand.need.origin and e.demand.edits == demand.edits
        ]
        return fingerprint(check.definition, outputs(run) if check.run in ("approve", "authorize") else [])

    def _by(self, evidence: Evidence, records: list[Record], status: Status, what: str) -> Evidence:
        trust, last = evidence.demand.terms.trust, records[-1]
        signed = all(self.ledger.assurance(record, trust) == "signed" for record in records)
        reason = f": {last.reason}" if last.reason else ""
        return replace(
            evidence,
            status=status,
            rung="person",
            detail=f"{what} by {last.by} ({'signed' if signed else 'self-declared'}){reason}",
            remedy=None,
            records=(*evidence.records, *records),
            assurance="signed" if signed and evidence.assurance != "recorded" else "recorded",
            tried=tuple(dict.fromkeys([*evidence.tried, "person"])),
        )

    def give(
        self,
        act: Act,
        binding: str,
        trust: Trust,
        name: str,
        reason: str,
        *,
        by: str = "",
        covering: Iterable[str] = (),
        outcome: Outcome = "pass",
        facts: dict[str, str] = {},
    ) -> Record:
        ledger, covered = self.ledger, " ".join(sorted(covering))
        record = new_record(
            type=act,
            check=binding,
            key=binding,
            outcome=outcome,
            name=name,
            supersedes=() if covered else tuple(other.id for other in ledger.store.find(binding, binding)),
            facts=facts | ({"blobs": covered} if covered else {}),
            by=ledger.user if trust.approvals or not by else by,
            reason=reason,
        )
        if not ledger.assurance(record := ledger.add(record, trust), trust):
            raise EdiktError(
                f"to count, that needs the signature of {' or '.join(trust.approvals)}, as user.email, "
                "with gpg.format ssh and a user.signingKey that .edikt/allowed_signers held before this change",
                REFUSED,
            )
        return record


def _covered(record: Record) -> set[str]:
    return set(str(record.facts.get("blobs", "")).split())
