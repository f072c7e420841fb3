"""The pre-commit hook."""

from edikt_git import gate
from edikt_git.gate.scope import GATE, Scope
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.hooks import shortcut
from edikt_git.model import Verdict
from edikt_git.report.terminal import with_progress


def pre_commit(repo: Repo, stashed: bool = False) -> int:
    """`stashed`: a framework has put the unstaged edits aside."""
    change, code = next_commit(repo), 0
    verdict = gate.verdict(repo, Scope(pending=change), with_progress(repo, GATE))
    shortcut.leave_note(repo, change, gate.draft_note(verdict))
    if _may_need_a_report(verdict):
        from edikt_git.hooks.tell import tell_of_commit  # Most commits print nothing.

        code = tell_of_commit(repo, verdict, stashed)
    if change.parents and not stashed:
        shortcut.refresh(repo, change.parents[0])
    return code


def _may_need_a_report(verdict: Verdict) -> bool:
    """False where the commit makes no claim and plainly meets every rule."""
    if not verdict.allowed or verdict.claims:
        return True
    if verdict.problems or verdict.edits or verdict.notices or verdict.dropped:
        return True
    return any(e.status not in ("proven", "exempt") or e.flaky or e.hits for e in verdict.evidence)
