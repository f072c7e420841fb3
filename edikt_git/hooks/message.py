"""The commit-msg hook: the witnesses that a message names."""

from edikt_git import files, gate
from edikt_git.gate.scope import LOOK, Scope, Target
from edikt_git.git import diffs, revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.hooks.tell import as_amend, tell
from edikt_git.policy.requirements import trailer_rule
from edikt_git.report.next_step import Caller


def commit_message(repo: Repo, path: str) -> int:
    message = files.read(path)
    if diffs.TRAILER.lower().encode() not in message.lower():
        return 0
    change, only = next_commit(repo), (Target(*trailer_rule(None, revisions.trailers(repo, message))),)
    verdict = gate.verdict(repo, Scope(pending=as_amend(repo, change) or change, only=only), LOOK)
    return tell(repo, verdict, Caller("commit"))
