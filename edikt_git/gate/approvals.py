"""The last rung: approvals and waivers, found and given."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from edikt_git.errors import REFUSED, EdiktError, MalformedError
from edikt_git.evidence.keys import (
    approval_binding,
    edit_binding,
    file_mark,
    line_marks,
    outputs,
    waiver_binding,
)
from edikt_git.evidence.ledger import Ledger
from edikt_git.evidence.records import new_record, standing
from edikt_git.evidence.signatures import shut_out
from edikt_git.gate.lineage import name_of, reopenings
from edikt_git.git.diffs import commits
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import is_ancestor
from edikt_git.kinds import kind_of
from edikt_git.model import Claim, Demand, Evidence, Outcome, Record, Status, Trust, fingerprint
from edikt_git.policy import policy_of
from edikt_git.trackers.read import read_at

Act = Literal["approval", "waiver"]


def marks(record: Record, fact: str) -> set[str]:
    return set(filter(None, str(record.facts.get(fact, "")).split("\n" if fact == "files" else " ")))


def content_of(repo: Repo, blob: str | None) -> bytes:
    return repo.read(blob) if blob and repo.size(blob) else b""


def has_lines(record: Record, path: str, content: bytes) -> bool:
    return not marks(record, "texts").isdisjoint(line_marks(path, content))


def _seen(record: Record) -> int:
    """How often its item had been reopened."""
    return int(seen) if (seen := str(record.facts.get("reopened", ""))).isdecimal() else 0


class People:
    """`never_reopened` spares a walk through history, where the caller knows the answer."""

    def __init__(self, ledger: Ledger, never_reopened: Callable[[Claim], bool] = lambda claim: False) -> None:
        self.repo, self.ledger, self.never_reopened = ledger.repo, ledger, never_reopened

    def given(self, act: Act, binding: str, trust: Trust) -> list[Record]:
        return self.ledger.trusted(
            [r for r in self.ledger.store.find(binding, binding) if r.type == act], trust
        )

    def find(self, act: Act, binding: str, trust: Trust) -> list[Record]:
        """The record that stands, if any does."""
        return [record] if (record := standing(self.given(act, binding, trust))) else []

    def approves(self, demand: Demand) -> bool:
        """Whether a person has approved the demand's item."""
        found = self.find("approval", approval_binding(demand), demand.terms.trust)
        return any(record.outcome == "pass" and not self._outlived(record, demand) for record in found)

    def occasion(self, act: Act, evidence: Evidence) -> dict[str, str]:
        """The facts that tie a new record to this tick of an item, or to these files of a rule."""
        if isinstance(evidence.demand.subject, Claim):
            return {"reopened": str(len(self._reopenings(evidence.demand)))}
        files = self._files(act, evidence)
        facts = {
            "blobs": " ".join(sorted(file_mark(path, blob) for path, blob in files.items())),
            "texts": " ".join(sorted(mark for path in files for mark in self._lines(evidence, path))),
            "files": "\n".join(sorted(files)),
        }
        return {name: fact for name, fact in facts.items() if fact}

    def _files(self, act: Act, evidence: Evidence) -> dict[str, str]:
        """The files that a decision on a rule must cover, each with its blob."""
        demand, kind = evidence.demand, kind_of(evidence.demand.check)
        if act == "approval" and (kind.rung != "person" or demand.check.text):
            return {}
        paths = {hit.file for hit in evidence.hits if kind.by_path and not hit.waived} or demand.paths
        return {path: entry.new for path in paths if (entry := demand.change.entries.get(path))}

    def _lines(self, evidence: Evidence, path: str) -> set[str]:
        """Where a rule names the lines that break it, a waiver is about those alone."""
        numbers = [hit.line for hit in evidence.hits if hit.file == path and not hit.waived]
        if not numbers or not kind_of(evidence.demand.check).by_path:
            return set()
        return line_marks(path, self.repo.read(evidence.demand.change.entries[path].new), numbers)

    def _reopenings(self, demand: Demand) -> Sequence[str]:
        claim = demand.subject
        if (
            not isinstance(claim, Claim)
            or not claim.was
            or not demand.change.parents
            or self.never_reopened(claim)
        ):
            return ()
        return reopenings(self.repo, demand.change.parents[0], claim.was)

    def _outlived(self, record: Record, demand: Demand) -> bool:
        """Whether the item was reopened after this decision."""
        if self._served_an_earlier_tick(record, demand):
            return True
        if not (reopened := self._reopenings(demand)):
            return False
        last, seen = reopened[-1], str(record.facts.get("reopened", ""))
        # Version 1 did not count the reopenings, so there the clock has to tell.
        if (
            int(seen) < len(reopened)
            if seen.isdecimal()
            else record.at < commits(self.repo, ["-1", last])[0].time
        ):
            return True
        noted = self.ledger.store.noted_on(record) - {last}
        return any(self.repo.resolve(commit) and is_ancestor(self.repo, commit, [last]) for commit in noted)

    def _earlier_trees(self, record: Record, demand: Demand, fits: Callable[[str], bool]) -> bool:
        """Whether the record is noted on a commit before the change, whose tree fits."""
        noted = self.ledger.store.noted_on(record) - {demand.change.commit}
        return any(
            fits(self.repo.tree(commit)) and is_ancestor(self.repo, commit, demand.change.parents)
            for commit in (filter(self.repo.resolve, noted) if demand.change.parents else ())
        )

    def _served_an_earlier_tick(self, record: Record, demand: Demand) -> bool:
        """This needs no sight of the reopening, which a merge or a deleted file may hide."""
        if not isinstance(claim := demand.subject, Claim) or not (was := claim.was) or was.done:
            return False

        def was_done(tree: str) -> bool:
            with suppress(MalformedError):
                items = read_at(self.repo, policy_of(self.repo, demand.change).formats, tree, was.file)
                return any(item.done and name_of(item) == name_of(was) for item in items)
            return False

        return self._earlier_trees(record, demand, was_done)

    def _lines_came_back(self, record: Record, demand: Demand, path: str) -> bool:
        """The lines that it covered were committed and removed, so these are new ones."""

        def has_them(tree: str) -> bool:
            return has_lines(record, path, content_of(self.repo, self.repo.lookup(tree, path)))

        parents = map(self.repo.tree, demand.change.parents)
        return not any(map(has_them, parents)) and self._earlier_trees(record, demand, has_them)

    def _for_this_tick(self, found: list[Record], demand: Demand) -> Record | None:
        """A decision on a later tick serves an earlier one too, unless that has its own."""
        record = standing(found)
        if record and record.outcome == "pass" and _seen(record):
            own = standing([r for r in found if _seen(r) == len(self._reopenings(demand))])
            return own if own and own.outcome == "pass" and not self._outlived(own, demand) else record
        return record

    def _settling(self, act: Act, binding: str, evidence: Evidence) -> tuple[list[Record], str]:
        """The records that settle it, or else why one has lapsed. Several may share a rule's files."""
        if not (found := self.given(act, binding, evidence.demand.terms.trust)):
            return [], self._unsigned(act, binding, evidence.demand.terms.trust)
        if not (files := self._files(act, evidence)):
            record = self._for_this_tick(found, evidence.demand)
            if record and self._outlived(record, evidence.demand):
                return [], f"the {act} by {record.by} lapsed when the item was reopened"
            return [record] if record else [], ""
        used: dict[str, Record] = {}
        covers = [(record, marks(record, "blobs"), marks(record, "texts")) for record in found]
        for path, blob in files.items():
            mark = file_mark(path, blob)
            if not (fitting := [record for record, blobs, _ in covers if mark in blobs]):
                lines = self._lines(evidence, path)
                fitting = [
                    record
                    for record, _, texts in covers
                    if lines & texts and not self._lines_came_back(record, evidence.demand, path)
                ]
                if not lines or lines.difference(*(marks(record, "texts") for record in fitting)):
                    by = [record.by for record in found if path in marks(record, "files")]
                    return [], f"the {act} by {by[-1]} has lapsed: {path} is not as it was then" if by else ""
            used |= {record.id: record for record in fitting}
        return list(used.values()), ""

    def _unsigned(self, act: Act, binding: str, trust: Trust) -> str:
        """Where a decision is there, but no listed signer signed it."""
        found = [r for r in self.ledger.store.find(binding, binding) if r.type == act and r.outcome == "pass"]
        if not found or self.given(act, binding, trust):
            return ""
        if trust.approvals or self.ledger.signed:
            return f"the {act} by {found[-1].by} is not signed by a key in git.signers.approvals"
        return (
            f"the {act} by {found[-1].by} is unsigned, so a rerun does not count it; "
            "git.signers.approvals on the base branch says whose do: listed signers, or anyone"
        )

    def settle(self, evidence: Evidence, siblings: Sequence[Evidence]) -> Evidence:
        """How a demand that did not pass stands, once people have had their say."""
        demand, trust = evidence.demand, evidence.demand.terms.trust
        approvals = [self.find("approval", edit_binding(edit), trust) for edit in demand.edits]
        if approvals and all(approvals):
            return self._by(evidence, [found[0] for found in approvals], "exempt", "its edit was approved")
        unsigned = (self._unsigned("approval", edit_binding(edit), trust) for edit in demand.edits)
        lapsed = next(filter(None, unsigned), "")
        if evidence.remedy == "ask" and not kind_of(demand.check).always:
            evidence = replace(evidence, asks=self._asks(evidence, siblings))
            records, why = self._settling("approval", evidence.asks, evidence)
            lapsed = why or lapsed
            if records and records[0].outcome == "pass":
                return self._by(evidence, records, "proven", "approved")
            if records:
                evidence = replace(self._by(evidence, records, "failed", "rejected"), remedy="ask")
        records, why = (
            self._settling("waiver", waiver_binding(demand), evidence) if demand.binding else ([], "")
        )
        if records:
            return self._by(evidence, records, "overridden", "overridden")
        return replace(evidence, detail="; ".join(filter(None, [evidence.detail, lapsed, why])))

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
        outcome: Outcome = "pass",
        facts: dict[str, str] = {},
    ) -> Record:
        ledger, covered = self.ledger, "blobs" in facts
        record = new_record(
            type=act,
            check=binding,
            key=binding,
            outcome=outcome,
            name=name,
            supersedes=() if covered else tuple(other.id for other in ledger.store.find(binding, binding)),
            facts=facts,
            by=ledger.user if trust.approvals or not by else by,
            reason=reason,
        )
        if not ledger.assurance(record := ledger.add(record, trust), trust):
            raise EdiktError(
                f"to count, that needs the signature of {' or '.join(trust.approvals)}, as user.email, "
                "with gpg.format ssh and a user.signingKey that .edikt/allowed_signers held before this change"
                f"\n{shut_out(trust.keys)}".rstrip(),
                REFUSED,
            )
        return record
