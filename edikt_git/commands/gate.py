"""`gate`: allow or refuse the staged change, a range, or the checked-out files."""

from collections.abc import Iterator

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.commands import Output
from edikt_git.errors import USAGE, EdiktError
from edikt_git.gate.scope import GATE, RERUN, Scope
from edikt_git.git import revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.report import text
from edikt_git.report.build import report_of
from edikt_git.report.explain import explanation
from edikt_git.report.files_only import checked_out
from edikt_git.report.full import full_report
from edikt_git.report.next_step import Caller, next_step
from edikt_git.report.terminal import with_progress
from edikt_git.report.unstaged import with_unstaged_config


def run(
    repo: Repo,
    typed: list[str],
    range: str | None,
    tree: bool,
    rerun: bool,
    signed: bool,
    sign: bool,
    judge: bool,
    jobs: int | None,
    explain: bool,
    format: str,
) -> Output:
    if tree and (range or rerun or signed or judge):
        raise EdiktError("--tree reads files alone: it takes no range, --rerun, --signed or --judge", USAGE)
    span = None if range is None else revisions.parse(repo, range)
    if tree:
        verdict, caller = checked_out(repo), Caller("gate --tree")
    else:
        scope = Scope(span) if span else Scope(pending=next_commit(repo))
        mode = replace(RERUN if rerun else GATE, signed=signed, sign=sign, on_request=judge, jobs=jobs)
        verdict = gate.verdict(repo, scope, with_progress(repo, mode))
        if sign and scope.commits:
            gate.record(repo, verdict, results=True)
        verdict, caller = with_unstaged_config(repo, verdict), Caller("gate", signed=signed)
    report = report_of(verdict, range or "") if format == "text" else full_report(repo, verdict, span, typed)

    def lines() -> Iterator[str]:
        yield from text.render(report, next_step(repo, verdict, caller).advice)
        if explain:
            yield from explanation(report)

    return Output(report, lines, verdict.exit_code)
