"""Remotes: where a fetch and a push go, and which commits are there."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

import msgspec
from msgspec import Struct

from edikt_git import files
from edikt_git.documents import as_text
from edikt_git.errors import REFUSED, EdiktError
from edikt_git.git import notes, reach
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import writing_store
from edikt_git.model import fingerprint

UNNAMED = "edikt-git-unnamed"  # A name for a URL, so that git shows how it rewrites the URL.
NOT_OUR_NOTES = f"^{notes.REF}"  # A refspec.


class Urls(NamedTuple):
    fetch: str
    push: list[str]

    @property
    def places(self) -> list[str]:
        """The different URLs, each without its login, which a CI job changes at every run."""
        return sorted({re.sub(r"(?<=://)[^/]*@", "", url) for url in (self.fetch, *self.push)})


class Listing(NamedTuple):
    """What a remote had when it was asked. `address` is a remote's name or a URL."""

    address: str
    refs: dict[str, str]
    tracked: list[tuple[str, str]]  # Its branches, each with the id of our remote-tracking ref.

    @property
    def notes(self) -> str:
        return self.refs.get(notes.REF, "")


class LastSeen(Struct):
    """A hash of a remote's URLs, and the ids that its remote-tracking refs had when those last changed."""

    urls: str
    outdated: list[str] = []


def usual(repo: Repo) -> str:
    branch = repo.answer("symbolic-ref", "--quiet", "--short", "HEAD")
    remotes = repo.text("remote").split()
    wanted = [repo.config(f"branch.{branch}.remote"), "origin"]
    if len(remotes) == 1:
        wanted += remotes
    return next((remote for remote in wanted if remote in remotes), "")


def _urls(repo: Repo, address: str) -> tuple[Urls, dict[str, Urls]]:
    """The URLs of the address and of each named remote, after `insteadOf` and `pushInsteadOf`."""
    table = os.fsdecode(repo.run("-c", f"remote.{UNNAMED}.url={address}", "remote", "--verbose").stdout)
    named = {name: Urls(url, []) for name, url in re.findall(r"(?m)^(.+?)\t(.*) \(fetch\)", table)}
    for name, url in re.findall(r"(?m)^(.+?)\t(.*) \(push\)$", table):
        named.setdefault(name, Urls(url, [])).push.append(url)
    unnamed = named.pop(UNNAMED, Urls(address, [address]))
    return named.get(address, unnamed), named


def push_addresses(repo: Repo, address: str) -> list[str]:
    """Where a push to this address goes. A remote's name is kept if possible, so that its settings apply."""
    urls, _ = _urls(repo, address)
    return [address] if urls.push == [urls.fetch] else urls.push


def push_settings(repo: Repo, address: str) -> tuple[str, ...]:
    """Options that stop a push from resetting our notes ref, as it does if a fetch refspec covers it."""
    return ("-c", f"remote.{address}.fetch={NOT_OUR_NOTES}") if fetches_our_notes(repo, address) else ()


def fetches_our_notes(repo: Repo, remote: str) -> bool:
    """Whether a plain `git fetch` from this remote writes to our notes ref."""
    refspecs = repo.answer("config", "--get-all", f"remote.{remote}.fetch").split()
    excluded = any(fnmatchcase(notes.REF, refspec[1:]) for refspec in refspecs if refspec.startswith("^"))
    return not excluded and any(fnmatchcase(notes.REF, refspec.partition(":")[2]) for refspec in refspecs)


def connect(repo: Repo, *args: str, prompt: bool = True) -> str:
    """Run a command that contacts a remote. An error leaves out the command, whose URL may hold a token."""
    done = repo.run(*args, env=writing_store() | ({} if prompt else {"GIT_TERMINAL_PROMPT": "0"}))
    if done.returncode:
        raise EdiktError(f"cannot fetch {notes.REF}: {one_line(done.stderr)}", REFUSED)
    return os.fsdecode(done.stdout)


def one_line(stderr: bytes) -> str:
    return " ".join(as_text(stderr).split())


def listing(repo: Repo, address: str, prompt: bool = True) -> Listing:
    tracked = _tracked(repo, address)
    rows = (row.partition("\t") for row in connect(repo, "ls-remote", "--", address, prompt=prompt).split("\n"))
    return Listing(address, {ref: id for id, _, ref in rows if ref}, tracked)


def _tracked(repo: Repo, address: str) -> list[tuple[str, str]]:
    """Remote-tracking refs for this URL. Not of a remote with a separate push URL, which also moves them."""
    urls, named = _urls(repo, address)
    rows = repo.text("for-each-ref", "--format=%(refname) %(objectname)", "refs/remotes").split("\n")
    ids = dict(row.split(" ") for row in rows if row)
    found = []
    for name, its_urls in named.items():
        prefix = f"refs/remotes/{name}/"
        branches = {ref.removeprefix(prefix): id for ref, id in ids.items() if ref.startswith(prefix)}
        outdated = _from_an_earlier_url(repo, name, its_urls, branches.values())
        if its_urls.places == Urls(urls.fetch, []).places:
            found += [(f"refs/heads/{branch}", id) for branch, id in branches.items() if id not in outdated]
    return found


def _from_an_earlier_url(repo: Repo, name: str, urls: Urls, ids: Collection[str]) -> set[str]:
    """The ids of tracking refs that were fetched before a `git remote set-url`, which keeps those refs."""
    path, now = os.path.join(repo.home, "remotes", fingerprint(name)), fingerprint(urls.places)
    seen = None
    with suppress(OSError, msgspec.DecodeError):
        seen = msgspec.json.decode(files.read(path), type=LastSeen)
    if not seen or seen.urls != now:
        seen = LastSeen(now, list(ids) if seen else [])
        with suppress(OSError):
            files.write(path, msgspec.json.encode(seen))
    return set(seen.outdated)


def has(repo: Repo, remote: Listing, commits: Collection[str], pushed: Collection[str] = ()) -> set[str]:
    """The commits that the remote has, or will have after it gets the `pushed` ones."""
    if not commits:
        return set()
    tracked = [(remote.refs[branch], id) for branch, id in remote.tracked if branch in remote.refs]
    here = reach.present(repo, (listed for listed, _ in tracked))
    # Where a branch has moved on to a commit that we lack, our tracking ref is the best that we know.
    last_fetched = [id for listed, id in tracked if listed not in here]
    return reach.reached(repo, commits, {*remote.refs.values(), *last_fetched, *pushed})
