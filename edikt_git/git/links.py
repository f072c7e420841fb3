"""Symbolic links in a tree: where they are, and which of its files they lead to."""

import os
from typing import NamedTuple

from edikt_git.git.repo import GITLINK, SYMLINK, TREE, Repo
from edikt_git.globs import Globs

MAX_HOPS = 40  # Linux gives up after as many.


class Linked(NamedTuple):
    """A file that a checkout shows at `path`, and that git has at `real`."""

    path: str
    real: str
    oid: str


def links_in(repo: Repo, tree: str, wanted: Globs) -> list[str]:
    """The links that are in the place of a matching file, or of a folder that may hold one."""
    return [path for path, (mode, _) in repo.walk(tree, wanted) if mode == SYMLINK]


def real_path(repo: Repo, tree: str, path: str) -> str | None:
    """The path with every link followed. None if that leads out of the tree, or to nothing."""
    real: list[str] = []
    waiting, hops = path.split("/"), 0
    while waiting:
        name = waiting.pop(0)
        if name == "..":
            if not real:
                return None
            real.pop()
        elif name not in ("", "."):
            step = "/".join([*real, name])
            reached, mode, oid = repo.reach(tree, step)
            if reached != step or mode == GITLINK:
                return None
            if mode != SYMLINK:
                real.append(name)
                continue
            target, hops = os.fsdecode(repo.read(oid)), hops + 1
            if target.startswith("/") or hops > MAX_HOPS:
                return None
            waiting = target.split("/") + waiting
    return "/".join(real)


def behind(repo: Repo, tree: str, link: str, wanted: Globs) -> list[Linked]:
    """The tree's files that a link shows at matching paths, although their real paths do not match."""
    if (real := real_path(repo, tree, link)) is None:
        return []
    _, mode, oid = repo.reach(tree, real)
    if mode == TREE:
        inside = repo.files(oid, wanted.folder(link)).items()
        found = [Linked(f"{link}/{name}", f"{real}/{name}".lstrip("/"), blob) for name, blob in inside]
    else:
        found = [Linked(link, real, oid)] if wanted.matches(link) else []
    return [each for each in found if not wanted.matches(each.real)]
