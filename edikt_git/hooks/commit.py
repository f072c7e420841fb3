"""The pre-commit hook."""

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.gate.modes import GATE, Flags, Scope
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.hooks import shortcut
from edikt_git.model import FLAGGED
from edikt_git.report import text
from edikt_git.report.data import describe
from edikt_git.report.terminal import QUIET_FOR, say, watcher


def pre_commit(repo: Repo, stashed: bool = False) -> int:
    change = next_commit(repo)
    verdict, verify = gate.verdict(repo, Scope(pending=change), GATE, watched(repo)), ""
    if not verdict.allowed or any(r.trace and r.trace.verdict in FLAGGED for r in verdict.rulings):
        from edikt_git.hooks.refusal import second_look

        verdict, verify = second_look(repo, verdict, stashed)
    elif not stashed:
        shortcut.leave_verdict(repo, verdict)
    say(text.render(describe(verdict), "commit", verify), error=True)
    if change.parents and not stashed:
        shortcut.refresh(repo, change.parents[0])
    return verdict.exit_code


def watched(repo: Repo, flags: Flags = Flags()) -> Flags:
    return replace(flags, watch=watcher(repo.cleanup), reading=watcher(repo.cleanup, QUIET_FOR))
