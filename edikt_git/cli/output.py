"""What several commands share: paths as typed, the reach that flags ask for, and printing."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable

from edikt_git import files
from edikt_git.documents import MAX_BYTES, decode
from edikt_git.errors import MalformedError
from edikt_git.gate.ladder import Reach
from edikt_git.git.repo import Repo
from edikt_git.policy import Policy
from edikt_git.report.terminal import Json, as_json, say, watcher


def from_root(repo: Repo, typed: str) -> str:
    """A path as git names it. One that is not found from the working folder is taken from the root."""
    if not os.path.lexists(typed):
        return os.path.normpath(typed)
    folder, name = os.path.split(os.path.abspath(typed))
    return os.path.relpath(os.path.join(os.path.realpath(folder), name), repo.root)


def read_file(path: str, name: str = "") -> str:
    if os.path.getsize(path) > MAX_BYTES:
        raise MalformedError(name or path, 1, f"larger than the limit of {MAX_BYTES >> 20} MB")
    return decode(files.read(path), name or path)


def reach(repo: Repo, options: Namespace, policy: Policy, **settings: bool) -> Reach:
    given = vars(options)
    flags = {name: bool(given.get(name)) for name in ("rerun", "signed", "sign", "judge", "force")}
    return Reach(**flags | settings, jobs=given.get("jobs") or policy.git.jobs, watch=watcher(repo.cleanup))


def emit(format: str, report: Json, text: Callable[[], Iterable[str]]) -> None:
    if format == "text":
        say(text())
    elif format == "markdown":
        from edikt_git.report.table import markdown

        print(markdown(report), end="")
    elif format == "html":
        from edikt_git.report.html import page

        print(page(report).encode("ascii", "xmlcharrefreplace").decode())
    elif format == "sarif":
        from edikt_git.report.annotations import sarif

        print(as_json(sarif(report)))
    else:
        print(as_json(report))
