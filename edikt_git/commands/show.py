"""`show`: one commit's verdict, as it stands now and as it was noted."""

from argparse import Namespace
from collections.abc import Iterator

import msgspec

from edikt_git.cli.output import emit
from edikt_git.errors import CANNOT_TELL
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.notes import noted
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import rule_demands
from edikt_git.git.diffs import committed
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import single
from edikt_git.history.review import Review
from edikt_git.hooks.commit import verify_command
from edikt_git.model import Claim, Verdict
from edikt_git.phrases import stamp
from edikt_git.report import edikt_files, text
from edikt_git.report.data import describe
from edikt_git.report.terminal import Json


def run(repo: Repo, options: Namespace) -> int:
    commit, ladder = repo.commit(options.rev), Ladder(repo)
    span = single(repo, commit)
    verdict, note = Review(ladder, span).verdict(), noted(repo, commit)
    report: Json = describe(verdict, span.name) | {
        "commit": commit,
        "note": msgspec.to_builtins(note),
        "judge": list(_said_by_judge(ladder, commit, verdict)),
    }

    def lines() -> Iterator[str]:
        yield f"{commit[:10]}: " + (
            f"noted as {note.verdict} on {stamp(note.at)}" if note else "no verdict is noted"
        )
        verify = "" if verdict.allowed else verify_command(repo, commit, span.outside[:1])
        yield from text.render(report, verify=verify, everything=True)
        for said in report["judge"]:
            yield from ("", f"The judge on {said['subject']} ({said['status']}):")
            yield from (f"  | {line}" for line in said["words"].splitlines())
        yield from text.explain(report) if options.explain else ()

    emit(options.format, report, lines)
    return CANNOT_TELL if verdict.missing_history else 0


def _said_by_judge(ladder: Ladder, commit: str, verdict: Verdict) -> Iterator[Json]:
    repo, evidence = ladder.repo, verdict.evidence
    if not verdict.missing_history:
        directives = rule_demands(Policies(repo, committed(repo, commit)), judge=True)
        evidence += [ladder.look(demand) for demand in directives if demand.check.kind == "judge"]
    for piece in evidence:
        if words := edikt_files.words(repo, piece):
            subject, need = piece.demand.subject, piece.demand.need
            name = f"{subject.item.name} {need.id}" if isinstance(subject, Claim) else subject.id
            yield {"subject": name, "status": piece.status, "words": words}
