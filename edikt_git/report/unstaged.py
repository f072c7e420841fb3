"""Notices about files that the user may have forgotten to stage."""

import os

from msgspec.structs import replace

from edikt_git.evidence.digest import counts
from edikt_git.git.diffs import diff
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk
from edikt_git.model import Verdict
from edikt_git.phrases import some
from edikt_git.policy import policy_of
from edikt_git.policy.config import CONFIG


def with_unstaged_work(repo: Repo, verdict: Verdict) -> Verdict:
    """Some tools commit their task file the moment that it changes, and leave the work behind."""
    change, left_out = verdict.tip, policy_of(repo, verdict.tip).left_out
    if not verdict.claims or any(counts(path, (), left_out) for path in change.entries):
        return verdict
    unstaged = (entry.path for entry in diff(repo, change.tree, disk(repo).tree))
    if not (work := [path for path in unstaged if counts(path, (), left_out)]):
        return verdict
    notice = f"This commit changes only planning files. If the item's work is in {some(work)}, stage it."
    return replace(verdict, notices=(*verdict.notices, notice))


def with_unstaged_config(repo: Repo, verdict: Verdict) -> Verdict:
    if verdict.allowed or verdict.tip.commit or repo.lookup(verdict.tip.tree, CONFIG):
        return verdict
    if not os.path.exists(os.path.join(repo.root, CONFIG)):
        return verdict
    notice = f"{CONFIG} is not in this commit, so its checks do not apply. Stage it: git add {CONFIG}"
    return replace(verdict, notices=(*verdict.notices, notice))
