"""The notes ref: reading it, and adding lines to it without losing any."""

import os
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping

from edikt_git.git.diffs import DIFF, diff
from edikt_git.git.repo import GITLINK, TREE, Repo, failure
from edikt_git.git.worktree import writing_store

REF = "refs/notes/edikt"
ATTEMPTS = 40
FAST_IMPORT = ("fast-import", "--quiet", "--done")

Lines = Mapping[str, Iterable[bytes]]  # By the commit whose note they belong to.


def tip(repo: Repo) -> str:
    return repo.incoming_notes or repo.resolve(REF) or ""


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


def _commit_at(repo: Repo, path: str) -> str:
    """The commit whose note is at this path. Empty for a file that is no note."""
    name = path.replace("/", "")
    return name if len(name) == len(repo.empty_tree) and not name.strip("0123456789abcdef") else ""


def _lines(repo: Repo, blob: str) -> list[bytes]:
    return [line for line in repo.read(blob).split(b"\n") if line.strip()] if blob else []


def _lines_only_in(repo: Repo, blob: str, other: str) -> list[bytes]:
    if not blob or blob == other:
        return []
    known = {line.strip() for line in _lines(repo, other)}  # `git notes append` trims the lines that are there.
    return [line for line in _lines(repo, blob) if line.strip() not in known]


def read(repo: Repo, commit: str) -> list[bytes]:
    return _lines(repo, _locate(repo, tip(repo), commit)[1])


def _differing(repo: Repo, old: str, new: str) -> dict[str, tuple[str, str]]:
    """Each commit whose note differs between two versions of the ref, with its blob in both."""
    blobs: dict[str, tuple[str, str]] = {}
    for entry in diff(repo, old, new or repo.empty_tree):
        if (commit := _commit_at(repo, entry.path)) and entry.mode.encode() != GITLINK:
            before, after = blobs.get(commit, ("", ""))  # A note that moved to a folder is listed twice.
            blobs[commit] = entry.old or before, entry.new or after
    return blobs


def changed(repo: Repo, old: str, new: str) -> Iterator[tuple[str, list[bytes]]]:
    """Each commit whose note differs between two versions of the ref, with its lines in the newer."""
    for commit, (_, blob) in _differing(repo, old, new).items():
        yield commit, _lines(repo, blob)


def only_in(repo: Repo, version: str, other: str) -> dict[str, list[bytes]]:
    """For each commit, the lines that one version of the ref has and the other lacks."""
    found = {}
    for commit, (other_blob, blob) in _differing(repo, other, version).items():
        if lines := _lines_only_in(repo, blob, other_blob):
            found[commit] = lines
    return found


def history_holds_more(repo: Repo, old: str, new: str) -> bool:
    """Whether a version between `old` and `new` has a line that `new` lacks."""
    versions = repo.git("rev-list", new, "--not", *old.split(), "--")
    options = ("--stdin", "--root", "-c", "--no-commit-id", "--no-renames")
    fields = repo.git(*DIFF, *options, input=versions).split(b"\0")
    written = set()
    for header, path in zip(fields[:-1:2], fields[1::2], strict=True):
        blob = header.split()[-2].decode()
        if blob.strip("0") and (commit := _commit_at(repo, os.fsdecode(path))):
            written.add((commit, blob))
    # In this order, each folder of notes is read once.
    return any(_lines_only_in(repo, blob, _locate(repo, new, commit)[1]) for commit, blob in sorted(written))


def append(repo: Repo, lines: Lines, merged: str = "") -> None:
    """Add lines to notes. `merged` is another version of the ref, which becomes the second parent.

    fast-import moves the ref only forward from the commit we read, so a parallel write means a retry.
    """
    for attempt in range(ATTEMPTS):
        current = tip(repo)
        edits = _edits(repo, current, lines)
        if not edits and not merged:
            return
        done = _fast_import(repo, _header(repo, current, merged) + edits)
        if not done.returncode:
            return
        if tip(repo) == current and b"lock" not in done.stderr:
            break
        pause(attempt)
    raise failure(FAST_IMPORT, done.stderr)


def version_with(repo: Repo, parent: str, lines: Lines) -> str:
    """A new commit that adds these lines to `parent`. No ref moves."""
    # fast-import does not write a ref that is reset to nothing.
    ending = f"get-mark :1\nreset {REF}\n".encode()
    done = _fast_import(repo, _header(repo, parent, "") + _edits(repo, parent, lines) + b"\n" + ending)
    if done.returncode:
        raise failure(FAST_IMPORT, done.stderr)
    return done.stdout.decode().strip()


def _header(repo: Repo, parent: str, merged: str) -> bytes:
    ident = repo.run("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT").stdout.strip()
    ident = ident or b"edikt-git <edikt-git@localhost> %d +0000" % time.time()
    header = b"commit %s\nmark :1\ncommitter %s\ndata 15\nRecord verdicts\n" % (REF.encode(), ident)
    if parent:
        header += f"from {parent}\n".encode()
    if merged:
        header += f"merge {merged}\n".encode()
    return header


def _edits(repo: Repo, parent: str, additions: Lines) -> bytes:
    edits = []
    for commit, lines in additions.items():
        path, blob = _locate(repo, parent, commit)
        old = dict.fromkeys(_lines(repo, blob))
        if len(new := old | dict.fromkeys(lines)) > len(old):
            data = b"\n".join(new) + b"\n"
            edits.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data))
    return b"".join(edits)


def _fast_import(repo: Repo, commands: bytes) -> subprocess.CompletedProcess[bytes]:
    return repo.run(*FAST_IMPORT, input=commands + b"done\n", env=writing_store(), detached=True)


def pause(attempt: int) -> None:
    """Wait a random time, so that parallel writers do not collide again."""
    time.sleep(os.urandom(1)[0] / 255 * min(0.02 * (attempt + 1), 0.3))
