"""The post-commit hook: the note on the commit that was made."""

import os

from edikt_git import files, gate
from edikt_git.gate.advice import advised
from edikt_git.gate.decide import blocks
from edikt_git.gate.modes import NOTE, Scope
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import single
from edikt_git.model import Claim
from edikt_git.phrases import count
from edikt_git.report.terminal import say


def post_commit(repo: Repo) -> int:
    """Decide again on the real commit, since an amend or `--no-verify` makes one that was not checked."""
    commit = repo.commit("HEAD")
    verdict = gate.verdict(repo, Scope(single(repo, commit)), NOTE)
    blocking = [piece for piece in verdict.evidence if blocks(piece)]
    if blocking and all(piece.remedy == "verify" and piece.demand.check.auto for piece in blocking):
        return 0  # pre-push runs these itself, and then writes the note.
    if not verdict.missing_history:
        gate.record(repo, verdict, rulings=True)
    claims = sum(r.blocks and isinstance(r.subject, Claim) for r in verdict.rulings)
    rules = sum(r.blocks and r.status == "failed" and not isinstance(r.subject, Claim) for r in verdict.rulings)
    faults = " and ".join(
        count(*kind) for kind in ((claims, "unproven claim"), (rules, "broken rule")) if kind[0]
    )
    if faults and not _told_in_rebase(repo, faults):
        advice = f"Run `{advised(repo, verdict)[1]}`." if claims else "See `edikt-git show`."
        say([f"edikt-git: {commit[:10]} has {faults}, and cannot be pushed yet.", advice], error=True)
    return 0


def _told_in_rebase(repo: Repo, faults: str) -> bool:
    """Advice comes once in a rebase. git removes our mark with the rest of its state."""
    if not os.path.isdir(state := os.path.join(repo.git_dir, "rebase-merge")):
        return False
    if not os.path.exists(mark := os.path.join(state, "edikt-told")):
        files.write(mark, b"")
        command = f"edikt-git verify --since {files.read(os.path.join(state, 'onto')).decode()[:12]} --at HEAD"
        said = f"edikt-git: a rebased commit has {faults}, and later ones may too."
        say([said, f"When the rebase has ended, run `{command}`."], error=True)
    return True
