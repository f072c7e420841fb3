"""What Python leaves for the hook files, so that they need not start it: see shortcut.sh."""

import os
import re
from contextlib import suppress

import msgspec

from edikt_git import files
from edikt_git.git.repo import Repo
from edikt_git.globs import escape, globs
from edikt_git.kinds import kind_of
from edikt_git.model import Evidence, Rule, Verdict
from edikt_git.phrases import quoted
from edikt_git.policy import Policy, policy_at
from edikt_git.policy.config import CONFIG

SOURCE = os.path.join(os.path.dirname(__file__), "shortcut.sh")
QUEUE, VERDICT = "edikt-queue", "edikt-verdict"  # In the worktree's own git folder.
NOTHING, MAX_DRAFT = b"nothing\n\n", 1 << 16  # The shell reads a byte at a time.
OURS = (".edikt", ".claude/rules", ".claude/skills", ".codex", ".ak-harness")


def leave_verdict(repo: Repo, verdict: Verdict) -> None:
    """Only one that the tree and its parent alone decide: any other may be different after the commit."""
    change = verdict.tip
    if (
        len(change.parents) != 1
        or verdict.edits
        or not verdict.allowed
        or not all(map(_certain, verdict.evidence))
    ):
        return
    with suppress(OSError, UnicodeError):
        if draft := _draft(repo, verdict) if verdict.rulings else NOTHING:
            judged = f"{change.tree} {change.parents[0]}\n".encode()
            files.write(os.path.join(repo.git_dir, VERDICT), judged + draft)


def _draft(repo: Repo, verdict: Verdict) -> bytes:
    """The note's line, broken where the commit's id goes. Empty where Python had better write it."""
    from edikt_git.gate.noted import as_noted

    if not (noted := as_noted(verdict, "", lambda record: False)):
        return NOTHING
    line = msgspec.json.encode(noted)
    usable = line.isascii() and len(line) < MAX_DRAFT and repo.resolve("refs/notes/edikt")
    return line.replace(b'"commit":"', b'"commit":"\n', 1) + b"\n" if usable else b""


def _certain(piece: Evidence) -> bool:
    kind = kind_of(piece.demand.check)
    read = kind.reads and piece.status == "proven" and not piece.records
    return isinstance(piece.demand.subject, Rule) and bool(read or kind.always == "undecided")


def refresh(repo: Repo, commit: str) -> None:
    """Write the script for this commit's policy, unless it is there."""
    policy, path = policy_at(repo, commit), os.path.join(repo.home, "shortcut.sh")
    sources = (CONFIG, *policy.config.folders.governance, ".claude/rules", ".claude/skills")
    ids = [repo.lookup(policy.tree, source) for source in sources]
    stamp = os.fsencode(f"# {(SOURCE, os.stat(SOURCE).st_mtime_ns, ids)!a}\n")
    with suppress(OSError):
        if os.path.exists(path) and files.read(path).startswith(stamp):
            return
        values = {
            "SOURCE": quoted(SOURCE),
            "WATCHED": "|".join(sorted(_watched(policy))),
            "POLICY_PATHS": " ".join(map(quoted, sources)),
            "POLICY": quoted(repo.listing(commit, sources)),
        }
        script = re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], files.read(SOURCE).decode())
        files.write(path, stamp + os.fsencode(script))


def _watched(policy: Policy) -> set[str]:
    """Shell patterns that match at least each path whose change could demand something, or be remarked on."""
    governance = policy.governance
    loose = any(rule.directive and not rule.topic for rule in policy.rules)
    if policy.problems or governance.problems or governance.outdated or loose or policy.git.projects:
        return {"*"}
    folders = (*OURS, *policy.config.folders.governance, *governance.output)
    wanted = [policy.formats.reach, globs(tuple(map(escape, folders))), *(globs(r.paths) for r in policy.rules)]
    return {_pattern("/".join(segments)) for each in wanted for segments in each.include}


def _pattern(glob: str) -> str:
    """A shell's `*` crosses folders, so the glob's two plain ends say all that is certain."""
    head, *rest = re.split(r"[*?\[\]\\]", glob)
    return quoted(head) + (f"*{quoted(rest[-1].lstrip('/'))}" if rest else "")
