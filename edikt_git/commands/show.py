"""`show`: one commit's verdict, as it stands now and as it was noted."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from edikt_git import gate
from edikt_git.commands.edikt import reports
from edikt_git.errors import CANNOT_TELL
from edikt_git.evidence.store import noted_verdict
from edikt_git.gate.scope import AUDIT, DIRECTIVES, LOOK, Scope
from edikt_git.git.diffs import committed
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import is_ancestor, single
from edikt_git.model import Span, Verdict
from edikt_git.phrases import stamp
from edikt_git.report import Output, text
from edikt_git.report.data import describe
from edikt_git.report.next_step import next_step
from edikt_git.report.terminal import Json


def run(repo: Repo, rev: str, explain: bool) -> Output:
    span = single(repo, commit := repo.commit(rev))
    verdict = _verdict(repo, span)
    note = noted_verdict(repo, commit)
    report: Json = describe(verdict, span.name) | {
        "commit": commit,
        "note": msgspec.to_builtins(note),
        "judge": list(_said_by_judge(repo, commit, verdict)),
    }

    def lines() -> Iterator[str]:
        yield f"{commit[:10]}: " + (
            f"noted as {note.verdict} on {stamp(note.at)}" if note else "no verdict is noted"
        )
        yield from text.render(report, next_step(repo, verdict).advice, everything=True)
        for said in report["judge"]:
            yield from ("", f"The judge on {said['subject']} ({said['status']}):")
            yield from (f"  | {line}" for line in said["words"].splitlines())
        yield from text.explain(report) if explain else ()

    return Output(report, lines, CANNOT_TELL if verdict.missing_history else 0)


def _verdict(repo: Repo, span: Span) -> Verdict:
    """Its rules as the gate judges them. Its claims as an audit does, by later evidence too."""
    own, head = gate.verdict(repo, Scope(span), LOOK), repo.resolve("HEAD")
    if not own.claims:
        return own
    tip = head if head and is_ancestor(repo, span.tip, [head]) else span.tip
    later = gate.verdict(repo, Scope(span._replace(tip=tip, only=frozenset([span.tip]))), AUDIT)
    return replace(own, rulings=(*later.claims, *own.rules))


def _said_by_judge(repo: Repo, commit: str, verdict: Verdict) -> Iterator[Json]:
    evidence = verdict.evidence
    if not verdict.missing_history:
        evidence += gate.verdict(
            repo,
            Scope(
                pending=committed(repo, commit),
            ),
            DIRECTIVES,
        ).evidence
    for piece in evidence:
        if words := reports.words(repo, piece):
            subject, need = piece.demand.subject, piece.demand.need
            name = f"{subject.name} {need.id}" if subject.claim else subject.name
            yield {"subject": name, "status": piece.status, "words": words}
