"""`show`: one commit's verdict, as it stands now and as it was noted."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict, replace

from edikt_git import gate
from edikt_git.commands import Output
from edikt_git.commands.edikt import reports
from edikt_git.errors import CANNOT_TELL
from edikt_git.evidence.records import NotedVerdict
from edikt_git.evidence.store import noted_verdict
from edikt_git.gate.scope import AUDIT, DIRECTIVES, LOOK, Scope
from edikt_git.git.diffs import committed
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import is_ancestor, single
from edikt_git.model import Span, Status, Verdict
from edikt_git.phrases import stamp
from edikt_git.report import text
from edikt_git.report.build import report_of
from edikt_git.report.explain import explanation
from edikt_git.report.next_step import next_step
from edikt_git.report.schema import Report


class JudgeAnswer(Struct, frozen=True):
    subject: str
    status: Status
    words: str


class CommitReport(Report, frozen=True, kw_only=True):
    commit: str
    note: NotedVerdict | None
    judge: tuple[JudgeAnswer, ...]


def run(repo: Repo, rev: str, explain: bool) -> Output:
    span = single(repo, commit := repo.commit(rev))
    verdict = _verdict(repo, span)
    note = noted_verdict(repo, commit)
    answers = tuple(_judge_answers(repo, commit, verdict))
    report = CommitReport(**asdict(report_of(verdict, span.name)), commit=commit, note=note, judge=answers)

    def lines() -> Iterator[str]:
        yield f"{commit[:10]}: " + (
            f"noted as {note.verdict} on {stamp(note.at)}" if note else "no verdict is noted"
        )
        yield from text.render(report, next_step(repo, verdict).advice, everything=True)
        for answer in answers:
            yield from ("", f"The judge on {answer.subject} ({answer.status}):")
            yield from (f"  | {line}" for line in answer.words.splitlines())
        if explain:
            yield from explanation(report)

    return Output(report, lines, CANNOT_TELL if verdict.missing_history else 0)


def _verdict(repo: Repo, span: Span) -> Verdict:
    """The commit's rules are judged as by the gate. Its claims also count later evidence, as in an audit."""
    own, head = gate.verdict(repo, Scope(span), LOOK), repo.resolve("HEAD")
    if not own.claims:
        return own
    tip = head if head and is_ancestor(repo, span.tip, [head]) else span.tip
    later = gate.verdict(repo, Scope(span._replace(tip=tip, only=frozenset([span.tip]))), AUDIT)
    return replace(own, rulings=(*later.claims, *own.rules))


def _judge_answers(repo: Repo, commit: str, verdict: Verdict) -> Iterator[JudgeAnswer]:
    evidence = verdict.evidence
    if not verdict.missing_history:
        evidence += gate.verdict(repo, Scope(pending=committed(repo, commit)), DIRECTIVES).evidence
    for piece in evidence:
        if words := reports.words(repo, piece):
            subject, need = piece.demand.subject, piece.demand.need
            name = f"{subject.name} {need.id}" if subject.claim else subject.name
            yield JudgeAnswer(name, piece.status, words)
