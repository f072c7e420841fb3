"""The pre-commit hook."""

from edikt_git import gate
from edikt_git.gate.scope import GATE, Scope
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.hooks import shortcut
from edikt_git.report import text
from edikt_git.report.data import describe
from edikt_git.report.terminal import say, with_progress


def pre_commit(repo: Repo, stashed: bool = False) -> int:
    """`stashed`: a framework has put the unstaged edits aside."""
    change = next_commit(repo)
    verdict, verify = gate.verdict(repo, Scope(pending=change), with_progress(repo, GATE)), ""
    shortcut.leave_note(repo, change, gate.draft_note(verdict))
    if not verdict.allowed or any(ruling.is_flagged for ruling in verdict.rulings):
        from edikt_git.hooks.refusal import second_look

        verdict, verify = second_look(repo, verdict, stashed)
    say(text.render(describe(verdict), "commit", verify), error=True)
    if change.parents and not stashed:
        shortcut.refresh(repo, change.parents[0])
    return verdict.exit_code
