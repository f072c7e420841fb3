"""The pre-commit hook."""

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.gate.advice import advised
from edikt_git.gate.modes import GATE, Flags, Scope
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.model import Change
from edikt_git.report import text
from edikt_git.report.data import describe
from edikt_git.report.terminal import QUIET_FOR, say, watcher
from edikt_git.runner import caller_arguments


def pre_commit(repo: Repo, stashed: bool = False) -> int:
    change = next_commit(repo)
    verdict, verify = gate.verdict(repo, Scope(pending=change), GATE, watched(repo)), ""
    if not verdict.allowed:
        whole = (amended := as_amend(repo, change)) and gate.verdict(repo, Scope(pending=amended), GATE)
        verdict, verify = advised(repo, whole if whole and whole.allowed else verdict, stashed)
    say(text.render(describe(verdict), "commit", verify), error=True)
    return verdict.exit_code


def watched(repo: Repo, flags: Flags = Flags()) -> Flags:
    return replace(flags, watch=watcher(repo.cleanup), reading=watcher(repo.cleanup, QUIET_FOR))


def as_amend(repo: Repo, change: Change) -> Change | None:
    """The commit that an amend will make. git does not tell its hooks, so this reads git's command line."""
    if len(change.parents) == 1 and b"--amend" in caller_arguments() and change.parents[0] not in repo.shallow:
        return diffs.change(repo, change.tree, repo.parents(change.parents[0]))
    return None
