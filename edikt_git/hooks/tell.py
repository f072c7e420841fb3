"""Printing a hook's verdict. A commit with nothing to report does not import this."""

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.gate.scope import GATE, Scope
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Verdict
from edikt_git.report import text
from edikt_git.report.build import report_of
from edikt_git.report.next_step import Caller, next_step
from edikt_git.report.terminal import say
from edikt_git.report.unstaged import with_unstaged_config, with_unstaged_work
from edikt_git.runner.process_tree import callers


def tell(repo: Repo, verdict: Verdict, caller: Caller, error: bool = True) -> int:
    """Returns the hook's exit code."""
    say(text.render(report_of(verdict), next_step(repo, verdict, caller).advice, caller.action), error)
    return verdict.exit_code


def tell_of_range(repo: Repo, verdict: Verdict, caller: Caller = Caller(), error: bool = True) -> int:
    """Directives that nothing checks are left out, since each commit has listed them already."""
    rulings = tuple(ruling for ruling in verdict.rulings if ruling.blocks or not gate.is_undecidable(ruling))
    return tell(repo, replace(verdict, rulings=rulings), caller, error)


def tell_of_commit(repo: Repo, verdict: Verdict, stashed: bool) -> int:
    """An amend that is refused by itself is allowed if the whole commit that it makes would be."""
    if not verdict.allowed or any(ruling.is_flagged for ruling in verdict.rulings):
        if amended := as_amend(repo, verdict.tip):
            whole = gate.verdict(repo, Scope(pending=amended), GATE)
            verdict = whole if whole.allowed else verdict
        verdict = with_unstaged_config(repo, with_unstaged_work(repo, verdict))
    return tell(repo, verdict, Caller("commit", stashed=stashed))


def as_amend(repo: Repo, change: Change) -> Change | None:
    """The commit that an amend will make. git does not tell its hooks, so this reads git's command line."""
    if (
        len(change.parents) == 1
        and change.parents[0] not in repo.shallow
        and "--amend" in next(callers("git"), ())
    ):
        return diffs.change(repo, change.tree, repo.parents(change.parents[0]))
    return None
