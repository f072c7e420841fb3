"""Keeping verdicts, and the records behind them, as notes."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from edikt_git.evidence.records import MAX_LINE, VERSION, NotedCheck, NotedRuling, NotedVerdict, decode
from edikt_git.gate.approvals import edit_binding
from edikt_git.gate.ladder import Ladder
from edikt_git.git import notes
from edikt_git.git.repo import Repo
from edikt_git.model import COSTLY, Claim, Evidence, Record, Ruling, Verdict, fingerprint, json_line

MAX_ALLOWED = 100  # Of one rule's waived lines, which keeps a verdict within the limit of a line.


def noted(repo: Repo, commit: str) -> NotedVerdict | None:
    verdicts = []
    for line in notes.read(repo, commit):
        with suppress(ValueError):
            if isinstance(found := decode(line), NotedVerdict) and found.commit == commit:
                verdicts.append(found)
    return max(reversed(verdicts), key=lambda verdict: verdict.at, default=None)


def attach(repo: Repo, records: Mapping[str, Sequence[Record]]) -> None:
    if lines := {commit: list(map(json_line, found)) for commit, found in records.items() if found}:
        notes.append(repo, lines)


def write(ladder: Ladder, verdicts: Mapping[str, Verdict]) -> None:
    """A commit with nothing to decide gets no note, and a verdict that stands is not repeated."""
    additions = {}
    for commit, verdict in verdicts.items():
        rulings = [r for r in verdict.rulings if any(e.demand.check.kind != "review" for e in r.evidence)]
        if not rulings and not verdict.edits:
            continue
        records = [record for ruling in rulings for e in ruling.evidence for record in e.records]
        for binding in map(edit_binding, verdict.edits):
            records += ladder.ledger.store.find(binding, binding)
        lines = additions[commit] = list(map(json_line, records))
        earlier = noted(ladder.repo, commit)
        new = NotedVerdict(
            VERSION,
            "verdict",
            commit,
            "allow" if verdict.allowed else "refuse",
            int(time.time()),
            [_ruling(ladder, commit, r) for r in rulings if isinstance(r.subject, Claim)],
            [_ruling(ladder, commit, r) for r in verdict.rulings if not isinstance(r.subject, Claim)],
            [(e.name, e.old and fingerprint(e.old), e.new and fingerprint(e.new)) for e in verdict.edits],
        )
        if not earlier:
            lines.append(_line(new))
            continue
        # A later look may span several commits, so of the rules it adds only the waivers.
        rules = {r.id: r for r in earlier.rules} | {r.id: r for r in new.rules if r.status == "overridden"}
        new = replace(new, claims=new.claims or earlier.claims, rules=[*rules.values()], edits=earlier.edits)
        if _outline(new) != _outline(earlier):
            lines.append(_line(new))
    if additions:
        notes.append(ladder.repo, additions)


def _outline(verdict: NotedVerdict) -> list[str]:
    return [verdict.verdict, *(ruling.status for ruling in verdict.claims + verdict.rules)]


def _line(verdict: NotedVerdict) -> bytes:
    """Past the limit, the checks go first and then claims: the records, which are the proof, stand alone."""
    while len(line := json_line(verdict)) > MAX_LINE:
        claims = [replace(claim, checks=[]) for claim in verdict.claims]
        halved = replace(
            verdict,
            claims=claims[: len(claims) // 2],
            rules=verdict.rules[: len(verdict.rules) // 2],
            edits=verdict.edits[: len(verdict.edits) // 2],
        )
        verdict = halved if claims == verdict.claims else replace(verdict, claims=claims)
    return line


def _ruling(ladder: Ladder, commit: str, ruling: Ruling) -> NotedRuling:
    checks = [_check(ladder, commit, e) for e in ruling.evidence if e.status != "exempt" or e.records]
    if isinstance(subject := ruling.subject, Claim):
        return NotedRuling(subject.item.id, ruling.status, checks, subject.item.file)
    allowed = [(hit.file, hit.line, hit.waived) for e in ruling.evidence for hit in e.hits if hit.waived]
    return NotedRuling(subject.id, ruling.status, checks, topic=subject.topic, allowed=allowed[:MAX_ALLOWED])


def _check(ladder: Ladder, commit: str, evidence: Evidence) -> NotedCheck:
    need, rung, records = evidence.demand.need, evidence.rung, evidence.records
    # A result that no other commit has used was run for this one.
    if rung == "evidence" and records and not ladder.ledger.store.is_noted(records[0], commit):
        rung = COSTLY[need.check.kind]
    return NotedCheck(
        need.id, evidence.status, rung, need.posture, [r.id for r in records], sum(r.ms for r in records)
    )
