"""What pre-commit does only for a refusal, so that an allowed commit does not import it."""

from edikt_git import gate
from edikt_git.gate.advice import advised
from edikt_git.gate.modes import GATE, Scope
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Verdict
from edikt_git.runner import caller_arguments


def second_look(repo: Repo, verdict: Verdict, stashed: bool) -> tuple[Verdict, str]:
    """With the command that helps. An amend may hold as the whole commit that it will become."""
    whole = (amended := as_amend(repo, verdict.tip)) and gate.verdict(repo, Scope(pending=amended), GATE)
    return advised(repo, whole if whole and whole.allowed else verdict, stashed)


def as_amend(repo: Repo, change: Change) -> Change | None:
    """The commit that an amend will make. git does not tell its hooks, so this reads git's command line."""
    if len(change.parents) == 1 and b"--amend" in caller_arguments() and change.parents[0] not in repo.shallow:
        return diffs.change(repo, change.tree, repo.parents(change.parents[0]))
    return None
