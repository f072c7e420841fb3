"""The one command that helps, for whatever was refused."""

import os
import shlex

from msgspec.structs import replace

from edikt_git import files
from edikt_git.git.diffs import diff
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import ROOT
from edikt_git.git.worktree import disk
from edikt_git.kinds import is_receipt
from edikt_git.model import Verdict
from edikt_git.policy.config import CONFIG, RECEIPTS

MAX_NAMED = 5  # As many claims as a refusal lists.


def advised(repo: Repo, verdict: Verdict, stashed: bool = False, sign: bool = False) -> tuple[Verdict, str]:
    """With the command to run. `stashed`: a framework has put unstaged edits out of our sight."""
    command, tip = "edikt-git verify" + " --sign" * sign, verdict.tip
    if verdict.allowed:
        return verdict, command
    waiting = [
        e for e in verdict.evidence if e.remedy == "verify" or (e.remedy == "fix" and e.rung == "evidence")
    ]
    if tip.commit:
        # A framework hides unstaged edits from us.
        in_sight = not repo.bare and "PRE_COMMIT" not in os.environ
        in_place = in_sight and tip.commit == repo.resolve("HEAD") and disk(repo).tree == tip.tree
        command += f" --since {verdict.base[0][:12] if verdict.base else ROOT}"
        command += "" if in_place else f" --at {tip.commit[:12]}"
    else:
        if not repo.lookup(tip.tree, CONFIG) and os.path.exists(os.path.join(repo.root, CONFIG)):
            notice = f"{CONFIG} is not in this commit, so its checks do not apply. Stage it: git add {CONFIG}"
            verdict = replace(verdict, notices=(*verdict.notices, notice))
        if waiting and (stashed or not _disk_holds(repo, tip.tree)):
            command += f" --at {tip.tree[:12]}"
    if any(is_receipt(piece.demand.check) for piece in waiting):
        command += f" && git add :/{RECEIPTS}" + " && git commit -m Receipts" * bool(tip.commit)
    return verdict, command


def _disk_holds(repo: Repo, tree: str) -> bool:
    return all(
        e.path.startswith((f"{RECEIPTS}/", f"{files.STATE}/")) for e in diff(repo, tree, disk(repo).tree)
    )


def receipts_command(verdict: Verdict) -> str:
    """What writes and stages the receipts that the checked-out files lack."""
    names = (ruling.subject.name for ruling in verdict.claims if ruling.remedy == "verify")
    steps = [f"edikt-git verify {shlex.quote(name)}" for name in dict.fromkeys(names)]
    return " && ".join([*steps[:MAX_NAMED], f"git add :/{RECEIPTS}"])
