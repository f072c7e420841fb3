"""`gate`: allow or refuse the staged change, a range, or the checked-out files."""

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.errors import USAGE, EdiktError
from edikt_git.gate.scope import GATE, RERUN, Scope
from edikt_git.git import revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.report import Output, text
from edikt_git.report.data import describe
from edikt_git.report.files_only import checked_out
from edikt_git.report.full import in_full
from edikt_git.report.next_step import advised, receipts_command
from edikt_git.report.terminal import with_progress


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
        verify = receipts_command(verdict := checked_out(repo))
    else:
        scope = Scope(span) if span else Scope(pending=next_commit(repo))
        mode = replace(RERUN if rerun else GATE, signed=signed, sign=sign, on_request=judge, jobs=jobs)
        verdict = gate.verdict(repo, scope, with_progress(repo, mode))
        if sign and scope.commits:
            gate.record(repo, verdict, results=True)
        verdict, verify = advised(repo, verdict, sign=signed)
    report = describe(verdict, range or "") if format == "text" else in_full(repo, verdict, span, typed)
    explained = text.explain(report) if explain else ()
    return Output(report, lambda: [*text.render(report, verify=verify), *explained], verdict.exit_code)
