"""What pre-commit does only for a refusal, so that an allowed commit does not import it."""

from collections.abc import Iterator

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.evidence.digest import counts
from edikt_git.gate.scope import GATE, Scope
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk
from edikt_git.model import Change, Verdict
from edikt_git.phrases import some
from edikt_git.policy import policy_of
from edikt_git.report.next_step import advised
from edikt_git.runner.process_tree import callers


def second_look(repo: Repo, verdict: Verdict, stashed: bool) -> tuple[Verdict, str]:
    """With the command that helps. An amend may hold as the whole commit that it will become."""
    if amended := as_amend(repo, verdict.tip):
        whole = gate.verdict(repo, Scope(pending=amended), GATE)
        verdict = whole if whole.allowed else verdict
    return advised(repo, replace(verdict, notices=(*verdict.notices, *_left_unstaged(repo, verdict))), stashed)


def _left_unstaged(repo: Repo, verdict: Verdict) -> Iterator[str]:
    """Some tools commit their task file the moment that it changes."""
    change, left_out = verdict.tip, policy_of(repo, verdict.tip).left_out
    if verdict.claims and not any(counts(path, (), left_out) for path in change.entries):
        on_disk = (entry.path for entry in diffs.diff(repo, change.tree, disk(repo).tree))
        if work := [path for path in on_disk if counts(path, (), left_out)]:
            yield f"This commit holds the tick alone. Not staged: {some(work)}. If that is its work, add it."


def as_amend(repo: Repo, change: Change) -> Change | None:
    """The commit that an amend will make. git does not tell its hooks, so this reads git's command line."""
    if (
        len(change.parents) == 1
        and change.parents[0] not in repo.shallow
        and "--amend" in next(callers("git"), ())
    ):
        return diffs.change(repo, change.tree, repo.parents(change.parents[0]))
    return None
