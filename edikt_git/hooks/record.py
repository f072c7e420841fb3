"""The post-commit hook: the note on the commit that was made, and on those that a rebase made before it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from edikt_git import files, gate
from edikt_git.documents import as_text
from edikt_git.gate import blocks
from edikt_git.gate.scope import NOTE, Scope
from edikt_git.git import diffs, notes
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import single
from edikt_git.hooks import shortcut
from edikt_git.model import Commit, Verdict
from edikt_git.phrases import count
from edikt_git.report.next_step import Caller, next_step
from edikt_git.report.terminal import say


def post_commit(repo: Repo) -> int:
    head, queue = repo.commit("HEAD"), os.path.join(repo.git_dir, shortcut.QUEUE)
    waiting = as_text(files.read(queue)).split() if os.path.exists(queue) else []
    ids = list(dict.fromkeys([*filter(repo.resolve, waiting), head]))
    commits = {commit.id: commit for commit in diffs.commits(repo, ["--no-walk", *ids])}
    if (left := shortcut.left_note(repo, commits[head])) is not None and not notes.read(repo, head):
        notes.append(repo, {head: left})
        ids.remove(head)
    # The others are judged now, since an amend or `--no-verify` makes a commit that pre-commit did not see.
    # pre-push runs `auto` checks itself, and then writes the note.
    verdicts = [v for v in _verdicts(repo, [commits[id] for id in ids]) if not _waits_only_for_auto_checks(v)]
    if complete := [verdict for verdict in verdicts if not verdict.missing_history]:
        gate.record(repo, complete[0], *complete[1:], rulings=True)
    with suppress(FileNotFoundError):
        os.unlink(queue)
    rebasing = os.path.isdir(state := os.path.join(repo.git_dir, "rebase-merge"))
    _warn(repo, [v for v in verdicts if rebasing or v.tip.commit == head], state if rebasing else "")
    shortcut.refresh(repo, head)
    return 0


def _verdicts(repo: Repo, commits: list[Commit]) -> Iterator[Verdict]:
    """Merges, roots and commits with trailers need a range: only that reads trailers and shallow clones."""
    plain = [commit for commit in commits if len(commit.parents) == 1 and not commit.trailers]
    changes = {change.commit: change for change in diffs.walk(repo, plain)} if plain else {}
    for id in (commit.id for commit in commits):
        yield gate.verdict(repo, Scope(pending=changes[id]) if id in changes else Scope(single(repo, id)), NOTE)


def _waits_only_for_auto_checks(verdict: Verdict) -> bool:
    blocking = [piece for piece in verdict.evidence if blocks(piece)]
    return bool(blocking) and all(piece.remedy == "verify" and piece.demand.check.auto for piece in blocking)


def _warn(repo: Repo, verdicts: list[Verdict], rebase_folder: str) -> None:
    """A rebase gets one warning. The file that marks it is in git's folder, so git removes it at the end."""
    blocked = tuple(ruling for verdict in verdicts for ruling in verdict.rulings if ruling.blocks)
    faults = []
    if claims := sum(bool(ruling.subject.claim) for ruling in blocked):
        faults.append(count(claims, "unproven claim"))
    if rules := sum(ruling.status == "failed" and not ruling.subject.claim for ruling in blocked):
        faults.append(count(rules, "broken rule"))
    if not faults:
        return
    subject, onto = f"{(verdicts[0].tip.commit or '')[:10]} has", ""
    if rebase_folder:
        if os.path.exists(mark := os.path.join(rebase_folder, "edikt-told")):
            return
        files.write(mark, b"")
        subject = "the commits rebased so far have"
        onto = as_text(files.read(os.path.join(rebase_folder, "onto")))
    step = next_step(repo, replace(verdicts[0], rulings=blocked), Caller("post-commit", rebase_onto=onto))
    say([f"edikt-git: {subject} {' and '.join(faults)}, and cannot be pushed yet.", *step.advice], error=True)
