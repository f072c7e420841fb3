"""The hooks around a commit."""

import os
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from edikt_git import files
from edikt_git.gate.ladder import Ladder, Reach
from edikt_git.gate.policies import Policies
from edikt_git.gate.present import staged
from edikt_git.gate.rules import trailer_demands
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk, next_commit
from edikt_git.model import Case, Change, Claim, Verdict
from edikt_git.phrases import count
from edikt_git.policy.config import CONFIG, RECEIPTS
from edikt_git.report import text
from edikt_git.report.data import describe
from edikt_git.report.terminal import say, watcher


def pre_commit(repo: Repo, stashed: bool = False) -> int:
    change = next_commit(repo)
    verdict, verify = advised(repo, change, staged(repo, change, Reach(watch=watcher(repo.cleanup))), stashed)
    if not verdict.allowed and (amended := _as_amend(repo, change)):
        verdict = whole if (whole := staged(repo, amended, Reach())).allowed else verdict
    say(text.render(describe(verdict), "commit", verify), error=True)
    return verdict.exit_code


def _as_amend(repo: Repo, change: Change) -> Change | None:
    """The commit that an amend will make. git does not tell its hooks, so this reads git's command line."""
    with suppress(OSError, ValueError):
        (head,) = change.parents
        if b"--amend" in files.read(f"/proc/{os.getppid()}/cmdline").split(b"\0") and head not in repo.shallow:
            return diffs.change(repo, change.tree, repo.parents(head))
    return None


def advised(repo: Repo, change: Change, verdict: Verdict, stashed: bool = False) -> tuple[Verdict, str]:
    """With the one command that helps. `stashed`: a framework has put unstaged edits out of our sight."""
    waiting = [
        e for e in verdict.evidence if e.remedy == "verify" or (e.remedy == "fix" and e.rung == "evidence")
    ]
    if (
        not verdict.allowed
        and not repo.lookup(change.tree, CONFIG)
        and os.path.exists(os.path.join(repo.root, CONFIG))
    ):
        notice = f"{CONFIG} is not in this commit, so its checks do not apply. Stage it: git add {CONFIG}"
        verdict = replace(verdict, notices=(*verdict.notices, notice))
    if verdict.allowed or not waiting:
        return verdict, "edikt-git verify"
    differing = diffs.diff(repo, change.tree, disk(repo).tree)
    matches = not stashed and all(
        entry.path.startswith((f"{RECEIPTS}/", f"{files.STATE}/")) for entry in differing
    )
    verify = "edikt-git verify" if matches else f"edikt-git verify --at {change.tree[:12]}"
    if any(e.demand.check.kind == "receipt" for e in waiting):
        verify += " && git add :/" + RECEIPTS
    return verdict, verify


def commit_message(repo: Repo, path: str) -> int:
    message = files.read(path)
    if diffs.TRAILER.lower().encode() not in message.lower():
        return 0
    trailers = [
        line.partition(":")
        for line in repo.text("interpret-trailers", "--parse", "--no-divider", input=message).split("\n")
    ]
    specs = [value for key, _, value in trailers if key.strip().lower() == diffs.TRAILER.lower()]
    change = next_commit(repo)
    verdict = Ladder(repo).verdict(
        Case(tuple(trailer_demands(Policies(repo, _as_amend(repo, change) or change), specs)))
    )
    say(text.render(describe(verdict), "commit"), error=True)
    return verdict.exit_code


def post_commit(repo: Repo) -> int:
    """Decide again on the real commit, since an amend or `--no-verify` makes one that was not checked."""
    from edikt_git.gate import notes as noting
    from edikt_git.git.revisions import single
    from edikt_git.history.review import Review

    commit, ladder = repo.commit("HEAD"), Ladder(repo, Reach(author=True))
    span = single(repo, commit)
    verdict = Review(ladder, span).verdict()
    if not verdict.missing_history:
        noting.write(ladder, {commit: verdict})
    claims = sum(r.blocks and isinstance(r.subject, Claim) for r in verdict.rulings)
    rules = sum(r.blocks and r.status == "failed" and not isinstance(r.subject, Claim) for r in verdict.rulings)
    faults = " and ".join(
        count(*kind) for kind in ((claims, "unproven claim"), (rules, "broken rule")) if kind[0]
    )
    if faults:
        advice = _after_commit(repo, commit, span.outside[:1]) if claims else "See `edikt-git show`."
        say([f"edikt-git: {commit[:10]} has {faults}, and cannot be pushed yet.", advice], error=True)
    return 0


def _after_commit(repo: Repo, commit: str, base: Sequence[str]) -> str:
    with suppress(FileNotFoundError):
        onto = files.read(os.path.join(repo.git_dir, "rebase-merge", "onto")).decode()
        return f"When the rebase has ended, run `edikt-git verify --since {onto[:12]} --at HEAD`."
    return f"Run `{verify_command(repo, commit, base)}`."


def verify_command(repo: Repo, tip: str, base: Sequence[str]) -> str:
    """For commits: plain `--since` where the disk holds exactly the tip."""
    since = f"--since {base[0][:12]}" if base else "--since root"
    in_sight = not repo.bare and "PRE_COMMIT" not in os.environ  # A framework hides unstaged edits from us.
    in_place = in_sight and tip == repo.resolve("HEAD") and disk(repo).tree == repo.tree(tip)
    return f"edikt-git verify {since}" + ("" if in_place else f" --at {tip[:12]}")
