"""The notes ref: reading it, adding lines to it without losing any, and exchanging it."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping

from edikt_git import files
from edikt_git.errors import REFUSED, EdiktError
from edikt_git.git.diffs import diff
from edikt_git.git.repo import GITLINK, TREE, Repo, failure
from edikt_git.git.worktree import writing_store
from edikt_git.model import fingerprint

REF = "refs/notes/edikt"
ATTEMPTS = 40
RECENT = 1000  # Versions of our notes in which to look for theirs, to save a connection.
# How git and the hosts word a push that lost to another one.
RACED = rb"\[rejected\]|cannot lock ref|failed to (lock|update ref)|incorrect old value|already exists"


def tip(repo: Repo) -> str:
    return repo.incoming_notes or repo.resolve(REF) or ""


def usual_remote(repo: Repo) -> str:
    branch = repo.run("symbolic-ref", "--short", "HEAD").stdout.decode(errors="replace").strip()
    remotes = repo.text("remote").split()
    wanted = [repo.config(f"branch.{branch}.remote"), "origin", *remotes[: len(remotes) == 1]]
    return next((remote for remote in wanted if remote in remotes), "")


def _locate(repo: Repo, notes: str, commit: str) -> tuple[str, str]:
    """The path and blob of a commit's note. git spreads notes over folders as their number grows."""
    tree, prefix, rest = repo.tree(notes), "", commit
    while True:
        entries = repo.entries(tree)
        if rest in entries:
            return prefix + rest, entries[rest][1].hex()
        if entries.get(rest[:2], (b"",))[0] != TREE:
            return prefix + rest if prefix else f"{rest[:2]}/{rest[2:]}", ""
        tree, prefix, rest = entries[rest[:2]][1].hex(), f"{prefix}{rest[:2]}/", rest[2:]


def _lines(repo: Repo, blob: str) -> list[bytes]:
    return [line for line in repo.read(blob).split(b"\n") if line.strip()] if blob else []


def read(repo: Repo, commit: str) -> list[bytes]:
    return _lines(repo, _locate(repo, tip(repo), commit)[1])


def changed(repo: Repo, old: str, new: str) -> Iterator[tuple[str, list[bytes]]]:
    """Each commit whose note differs between two versions of the ref, with its lines in the newer."""
    blobs: dict[str, str] = {}
    for entry in diff(repo, old, new or repo.empty_tree):
        commit = entry.path.replace("/", "")
        named = len(commit) == len(repo.empty_tree) and not commit.strip("0123456789abcdef")
        if named and entry.mode.encode() != GITLINK:
            blobs[commit] = entry.new or blobs.get(commit, "")
    for commit, blob in blobs.items():
        yield commit, _lines(repo, blob)


def lost(repo: Repo, old: str, new: str) -> dict[str, list[bytes]]:
    """For each commit, the lines that the older version of the ref has and the newer lacks."""
    found = {}
    for commit, lines in changed(repo, old, new):
        kept = {line.strip() for line in lines}  # `git notes append` trims the lines that are there.
        if gone := [line for line in _lines(repo, _locate(repo, old, commit)[1]) if line.strip() not in kept]:
            found[commit] = gone
    return found


def append(repo: Repo, lines: Mapping[str, Iterable[bytes]]) -> None:
    _update(repo, lines, "")


def _update(repo: Repo, additions: Mapping[str, Iterable[bytes]], merged: str) -> None:
    """fast-import moves the ref only forward from the commit we read, so a parallel writer costs a retry."""
    ident = repo.run("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT").stdout.strip()
    ident = ident or b"edikt-git <edikt-git@localhost> %d +0000" % time.time()
    for attempt in range(ATTEMPTS):
        current, edits = tip(repo), []
        for commit, lines in additions.items():
            path, blob = _locate(repo, current, commit)
            old = dict.fromkeys(_lines(repo, blob))
            if len(new := old | dict.fromkeys(lines)) > len(old):
                data = b"\n".join(new) + b"\n"
                edits.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data))
        if not edits and not merged:
            return
        header = b"commit %s\ncommitter %s\ndata 15\nRecord verdicts\n" % (REF.encode(), ident)
        header += (f"from {current}\n" * bool(current) + f"merge {merged}\n" * bool(merged)).encode()
        command = ("fast-import", "--quiet", "--done")
        done = repo.run(
            *command, input=header + b"".join(edits) + b"done\n", env=writing_store(), detached=True
        )
        if not done.returncode:
            return
        if tip(repo) == current and b"lock" not in done.stderr:
            break
        _pause(attempt)
    raise failure(command, done.stderr)


def _pause(attempt: int) -> None:
    time.sleep(os.urandom(1)[0] / 255 * min(0.02 * (attempt + 1), 0.3))


def _contains(repo: Repo, commit: str, ancestor: str) -> bool:
    return not repo.run("merge-base", "--is-ancestor", ancestor, commit).returncode


def _remotely(repo: Repo, *args: str) -> str:
    """An error quotes git and not the command, whose URL may hold a token."""
    done = repo.run(*args, env=writing_store())
    if done.returncode:
        raise EdiktError(f"cannot fetch {REF}: {_one_line(done.stderr)}", REFUSED)
    return os.fsdecode(done.stdout)


def _one_line(stderr: bytes) -> str:
    return " ".join(stderr.decode(errors="replace").split())


def fetch(repo: Repo, remote: str) -> str:
    """Merge the remote's notes into ours by union. Returns the remote's tip."""
    listed = (line.split() for line in _remotely(repo, "ls-remote", "--", remote, REF).split("\n"))
    theirs = next((row[0] for row in listed if row[1:] == [REF]), "")  # Names that end alike are listed too.
    if theirs in ("", ours := tip(repo)):
        return theirs
    # Asking git about an id that we lack would make a partial clone fetch it.
    if ours and theirs in repo.text("rev-list", f"--max-count={RECENT}", ours, "--").split():
        return theirs
    # By name and into no ref: nothing to force, and no lock shared with another sync.
    _remotely(
        repo, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=",
        "--no-auto-maintenance", "--no-filter", "--", remote, REF,
    )  # fmt: skip
    ours = tip(repo)
    if ours and _contains(repo, ours, theirs):
        return theirs
    forward = not ours or _contains(repo, theirs, ours)
    if not forward or repo.run("update-ref", REF, theirs, ours, detached=True).returncode:
        _update(repo, dict(changed(repo, tip(repo), theirs)), theirs)
    return theirs


def sync(repo: Repo, remote: str, push: bool = True, insist: bool = True) -> str:
    """Returns what happened, in words. Without `insist`, what the remote declined is not offered again."""
    started, error = tip(repo), "it declined the same notes before"
    declined, refused = os.path.join(repo.home, "declined"), list[str]()
    for attempt in range(ATTEMPTS):
        theirs = fetch(repo, remote)
        received = "received notes" if tip(repo) != started else ""
        if tip(repo) == theirs or not push:
            return received or ("notes are up to date" if tip(repo) else "no notes on either side yet")
        if theirs and (removed := lost(repo, theirs, tip(repo))):  # As by `git notes prune`.
            append(repo, removed)
        offer = fingerprint(remote, ours := tip(repo)).encode()
        if not insist and os.path.exists(declined) and files.read(declined) == offer:
            break
        # A remote that keeps saying no while its notes stand still is not racing us.
        if refused[-3:] == [theirs] * 3:
            break
        done = repo.run(
            "push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", remote,
            f"{ours}:{REF}",
        )  # fmt: skip
        if not done.returncode:
            return " and ".join(filter(None, [received, "sent notes"]))
        error = _one_line(done.stderr)
        if not re.search(RACED, done.stderr):  # Each try may cost a passphrase, or a touch of a key.
            if b"[remote rejected]" in done.stderr:
                files.write(declined, offer)
            break
        refused.append(theirs)
        _pause(attempt)
    kept = "its notes are fetched, but " if received else ""
    raise EdiktError(f"{kept}the remote did not take {REF}: {error}", REFUSED)


def remote_tip(repo: Repo, remote: str) -> str | None:
    """Empty if the remote has no notes, and None if it cannot be asked without a prompt."""
    listed = repo.run("ls-remote", "--", remote, REF, env={"GIT_TERMINAL_PROMPT": "0"})
    return None if listed.returncode else listed.stdout.decode().partition("\t")[0]
