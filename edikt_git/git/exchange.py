"""Exchanging notes with a remote. It gets only the notes on commits that it has or is getting."""

import os
import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from edikt_git import files
from edikt_git.errors import REFUSED, EdiktError
from edikt_git.git import notes, reach, remotes
from edikt_git.git.notes import REF
from edikt_git.git.remotes import Listing
from edikt_git.git.repo import Repo
from edikt_git.model import fingerprint
from edikt_git.phrases import count

RECENT_VERSIONS = 1000  # Versions of our notes in which to look for theirs, to save a connection.
# How git and the hosts word a push that lost to another one.
LOST_RACE = rb"\[rejected\]|cannot lock ref|failed to (lock|update ref)|incorrect old value|already exists"


class Unsent(NamedTuple):
    """The lines of our notes that a remote lacks."""

    ours: str
    outgoing: dict[str, list[bytes]]
    withheld: set[str]  # The commits that the remote lacks. Their notes are not sent.


def _unsent(repo: Repo, remote: Listing, pushed: Collection[str] = ()) -> Unsent:
    ours = notes.tip(repo)
    lines = notes.only_in(repo, ours, remote.notes) if ours != remote.notes else {}
    there = remotes.has(repo, remote, lines, pushed)
    return Unsent(ours, {commit: lines[commit] for commit in lines if commit in there}, lines.keys() - there)


def _contains(repo: Repo, commit: str, ancestor: str) -> bool:
    return not repo.run("merge-base", "--is-ancestor", ancestor, commit).returncode


def _merge(repo: Repo, theirs: str) -> None:
    ours = notes.tip(repo)
    if ours and _contains(repo, ours, theirs):
        return
    forward = not ours or _contains(repo, theirs, ours)
    if not forward or repo.run("update-ref", REF, theirs, ours, detached=True).returncode:
        notes.append(repo, notes.only_in(repo, theirs, notes.tip(repo)), merged=theirs)


def fetch(repo: Repo, address: str) -> Listing:
    """Merge the remote's notes into ours by union."""
    remote, ours = remotes.listing(repo, address), notes.tip(repo)
    if remote.notes in ("", ours):
        return remote
    # Asking git about an id that we lack would make a partial clone fetch it.
    if ours and remote.notes in repo.text("rev-list", f"--max-count={RECENT_VERSIONS}", ours, "--").split():
        return remote
    # Fetching into no ref needs no force, and takes no lock that another sync may hold.
    remotes.connect(
        repo, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=",
        "--no-auto-maintenance", "--no-filter", "--", address, REF,
    )  # fmt: skip
    _merge(repo, remote.notes)
    return remote


def sync(repo: Repo, address: str, pushed: Collection[str] = (), insist: bool = True) -> str:
    """Fetch, merge and push the notes. Returns a sentence on what happened.

    `pushed` are the commits that the remote is about to get. Without `insist`, notes that it rejected
    before are not pushed again.
    """
    exchange = _Exchange(repo, pushed, insist)
    source = exchange.receive(address)
    errors = []
    # With nothing to send, the push URL need not work.
    for target in remotes.push_addresses(repo, address) if source.notes != notes.tip(repo) else ():
        try:
            exchange.send(source if target == address else exchange.receive(target))
        except EdiktError as error:
            errors.append(str(error))
    if errors:
        kept = "its notes are fetched, but " if exchange.received else ""
        raise EdiktError(f"{kept}the remote did not take {REF}: {errors[0]}", REFUSED)
    return exchange.summary()


class _Exchange:
    def __init__(self, repo: Repo, pushed: Collection[str], insist: bool) -> None:
        self.repo, self.pushed, self.insist = repo, pushed, insist
        self.received = self.sent = False
        self.withheld: set[str] = set()

    def receive(self, address: str) -> Listing:
        repo, before = self.repo, notes.tip(self.repo)
        remote = fetch(repo, address)
        if remote.notes not in ("", notes.tip(repo)):
            # Put back what was removed here, as by `git notes prune`.
            notes.append(repo, notes.only_in(repo, remote.notes, notes.tip(repo)))
        self.received |= notes.tip(repo) != before
        return remote

    def send(self, remote: Listing) -> None:
        repo, declined = self.repo, os.path.join(self.repo.home, "declined")
        tips_seen: list[str] = []
        for attempt in range(notes.ATTEMPTS):
            unsent = _unsent(repo, remote, self.pushed)
            self.withheld = unsent.withheld
            if not unsent.outgoing:
                return
            offer = fingerprint(remote.address, unsent.outgoing).encode()
            if not self.insist and os.path.exists(declined) and files.read(declined) == offer:
                raise EdiktError("it declined the same notes before")
            version = _version_to_send(repo, remote.notes, unsent)
            done = repo.run(
                *remotes.push_settings(repo, remote.address), "push", "--quiet", "--no-verify",
                "--no-follow-tags", "--recurse-submodules=no", "--", remote.address, f"{version}:{REF}",
            )  # fmt: skip
            if not done.returncode:
                self.sent = True
                _merge(repo, version)  # So that the next exchange need not fetch it.
                return
            if not re.search(LOST_RACE, done.stderr):  # Each try may cost a passphrase, or a touch of a key.
                if b"[remote rejected]" in done.stderr:
                    files.write(declined, offer)
                break
            tips_seen.append(remote.notes)
            notes.pause(attempt)
            remote = self.receive(remote.address)
            # If its notes have not changed in three tries, the cause is not a parallel push.
            if tips_seen[-3:] == [remote.notes] * 3:
                break
        raise EdiktError(remotes.one_line(done.stderr))

    def summary(self) -> str:
        done = []
        if self.received:
            done.append("received notes")
        if self.sent:
            done.append("sent notes")
        unchanged = "notes are up to date" if notes.tip(self.repo) else "no notes on either side yet"
        words = " and ".join(done) or unchanged
        if self.withheld:
            words += f"; those on {count(len(self.withheld), 'commit')} that it does not have stay here"
        return words


def _version_to_send(repo: Repo, theirs: str, unsent: Unsent) -> str:
    """Our own tip if all its history may be sent, so that both sides end on one commit. Else a new one."""
    if unsent.withheld or notes.history_holds_more(repo, theirs, unsent.ours):
        return notes.version_with(repo, theirs, unsent.outgoing)
    return unsent.ours


def compare(repo: Repo, address: str) -> Literal["level", "ahead", "different", "unreachable"]:
    """Our notes against the remote's: "level" if `sync` has nothing to do. Fetches nothing."""
    ours = notes.tip(repo)
    try:
        source = remotes.listing(repo, address, prompt=False)
        if source.notes == ours:
            return "level"
        targets = [
            source if target == address else remotes.listing(repo, target, prompt=False)
            for target in remotes.push_addresses(repo, address)
        ]
    except EdiktError:
        return "unreachable"
    versions = {remote.notes for remote in (source, *targets)} - {""}
    if versions - reach.reached(repo, versions, ours.split()):
        return "different"
    if any(notes.only_in(repo, version, ours) for version in versions):
        return "different"
    return "ahead" if any(_unsent(repo, target).outgoing for target in targets) else "level"
