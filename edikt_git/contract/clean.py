"""Removing what a task owns, and nothing else."""

import os

from edikt_git import files
from edikt_git.contract.run_file import located
from edikt_git.documents import decode, load_json
from edikt_git.errors import MalformedError
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import tracked
from edikt_git.policy.contract import Contract
from edikt_git.runner.copies import remove

MANIFEST = "owned-artifacts.json"
DEFAULT_ROOT = ".codex/verification/tmp"


def clean(repo: Repo, contract: Contract) -> tuple[list[str], dict[str, str]]:
    """The paths removed, and those left alone with the reason."""
    top, given = os.path.realpath(repo.root), contract.file.cleanup.roots
    given = given if given is not None else () if contract.file.planned else (DEFAULT_ROOT,)
    # Not resolved: a root that is a link, or lies behind one, then holds no real path.
    roots = [
        os.path.join(top, root, "")
        for root in (contract.inside(contract.root, r, "cleanup", "roots") for r in given)
        if root not in (".", contract.root)
    ]
    removed, kept = [], {}
    for path in _owned(repo, contract):
        if not path.isprintable():
            kept[path] = "not a plain path"
            continue
        parent, name = os.path.split(os.path.normpath(os.path.join(top, contract.root, path)))
        target = os.path.join(os.path.realpath(parent), name)
        if not any(target.startswith(root) for root in roots):
            kept[path] = "not inside a cleanup root"
        elif tracked(repo, target):
            kept[path] = "tracked by git"
        elif os.path.lexists(target):
            remove(target)
            removed.append(path)
    return removed, kept


def _owned(repo: Repo, contract: Contract) -> list[str]:
    name = f"{contract.state_dir}/{MANIFEST}"
    if not os.path.isfile(file := located(repo, contract, name)):
        return []
    match load_json(decode(files.read(file), name), name):
        case list(entries) | {"artifacts": list(entries)}:
            owned = [
                entry.get("path")
                for entry in entries
                if isinstance(entry, dict) and entry.get("taskOwned") is True
            ]
            return [path for path in owned if isinstance(path, str)]
    raise MalformedError(name, 1, 'expected a list of {"path": ..., "taskOwned": true}')
