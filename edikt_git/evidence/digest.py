"""The digest of a check's inputs: the id that git would give the tree with everything else taken out."""

from collections.abc import Callable
from functools import lru_cache

from edikt_git.git.repo import TREE, Repo
from edikt_git.globs import Globs, globs


def digest(repo: Repo, tree: str, inputs: tuple[str, ...], left_out: tuple[str, ...]) -> str:
    return _prune(repo, tree, globs(inputs), _left_out(left_out))


def counts(path: str, inputs: tuple[str, ...], left_out: tuple[str, ...]) -> bool:
    return globs(inputs).matches(path) and not _left_out(left_out).matches(path)


def within(
    repo: Repo, tree: str, inputs: tuple[str, ...], theirs: tuple[str, ...], ours: tuple[str, ...]
) -> bool:
    """Whether a record that left `theirs` out saw all that counts when `ours` is left out."""
    return theirs == ours or _saw_all(repo, tree, globs(inputs), _left_out(theirs), _left_out(ours))


def _left_out(patterns: tuple[str, ...]) -> Globs:
    return globs(patterns if any(not pattern.startswith("!") for pattern in patterns) else ("!**",))


@lru_cache(maxsize=1 << 14)
def _prune(repo: Repo, tree: str, keep: Globs, drop: Globs) -> str:
    if keep.nothing or drop.everything:
        return repo.empty_tree
    if keep.everything and drop.nothing:  # No glob reaches in here, so git has already hashed it.
        return tree
    return repo.hash_object("tree", b"".join(map(_pruner(repo, keep, drop), repo.rows(tree))))


@lru_cache(maxsize=256)
def _pruner(repo: Repo, keep: Globs, drop: Globs) -> Callable[[bytes], bytes]:
    """What is left of one row of a tree. The next version of a folder repeats nearly all of its rows."""

    @lru_cache(maxsize=1 << 14)
    def pruned(row: bytes) -> bytes:
        mode, _, rest = row.lstrip(b"0").partition(b" ")
        raw, _, oid = rest.partition(b"\0")
        name = raw.decode("utf-8", "surrogateescape")
        if mode == TREE:
            inner_keep, inner_drop = keep.folder(name), drop.folder(name)
            if not (inner_keep.everything and inner_drop.nothing):
                if (left := _prune(repo, oid.hex(), inner_keep, inner_drop)) == repo.empty_tree:
                    return b""
                oid = bytes.fromhex(left)
        elif not keep.matches(name) or drop.matches(name):
            return b""
        return b"%s %s\0%s" % (mode, raw, oid)

    return pruned


@lru_cache(maxsize=1 << 12)
def _saw_all(repo: Repo, tree: str, keep: Globs, theirs: Globs, ours: Globs) -> bool:
    if keep.nothing or theirs.nothing or ours.everything or theirs is ours:
        return True
    return all(
        _saw_all(repo, oid.hex(), keep.folder(name), theirs.folder(name), ours.folder(name))
        if mode == TREE
        else not (keep.matches(name) and theirs.matches(name) and not ours.matches(name))
        for name, (mode, oid) in repo.entries(tree).items()
    )
