"""The digest of a check's inputs: the id that git would give the tree with everything else taken out."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from edikt_git.git.reader import AT_ONCE
from edikt_git.git.repo import TREE, Repo
from edikt_git.git.trees import parse_row
from edikt_git.globs import Globs, globs

MAX_ROWS = 1 << 16


def digest(repo: Repo, tree: str, inputs: tuple[str, ...], left_out: tuple[str, ...]) -> str:
    return digests(repo, [tree], inputs, left_out)[0]


def digests(repo: Repo, trees: Sequence[str], inputs: tuple[str, ...], left_out: tuple[str, ...]) -> list[str]:
    """The digests of many trees, which is far quicker than one at a time. Each is cached."""
    pruner = _pruner(repo, globs(inputs), _left_out(left_out))
    for start in range(0, len(trees), AT_ONCE):
        pruner.prune(trees[start : start + AT_ONCE])
    return [pruner.trees[tree] for tree in trees]


def counts(path: str, inputs: tuple[str, ...], left_out: tuple[str, ...]) -> bool:
    return globs(inputs).matches(path) and not _left_out(left_out).matches(path)


def within(
    repo: Repo, tree: str, inputs: tuple[str, ...], theirs: tuple[str, ...], ours: tuple[str, ...]
) -> bool:
    """Whether a record that left `theirs` out saw all that counts when `ours` is left out."""
    return theirs == ours or _saw_all(repo, tree, globs(inputs), _left_out(theirs), _left_out(ours))


@lru_cache(maxsize=64)
def _left_out(patterns: tuple[str, ...]) -> Globs:
    return globs(patterns if any(not pattern.startswith("!") for pattern in patterns) else ("!**",))


class Pruner:
    """Takes out of trees what a pair of globs excludes. Rows are cached, since most recur in the next tree."""

    def __init__(self, repo: Repo, keep: Globs, drop: Globs) -> None:
        self.repo, self.keep, self.drop = repo, keep, drop
        self.whole = keep.everything and drop.nothing  # No glob reaches in here, so git has already hashed it.
        self.trees: dict[str, str] = {}
        self.rows: dict[bytes, bytes] = {}

    def prune(self, trees: Iterable[str]) -> None:
        new = [tree for tree in dict.fromkeys(trees) if tree not in self.trees]
        if self.whole or self.keep.nothing or self.drop.everything:
            self.trees |= {tree: tree if self.whole else self.repo.empty_tree for tree in new}
            return
        left = self.rows = self.rows if len(self.rows) < MAX_ROWS else {}
        read, below = self.repo.rows(new), dict[Pruner, list[tuple[bytes, bytes, str]]]()
        for row in set().union(*read.values()).difference(left):
            name, (mode, oid) = parse_row(row)
            if mode != TREE:
                left[row] = row.lstrip(b"0") if self.keep.matches(name) and not self.drop.matches(name) else b""
            elif (inner := _pruner(self.repo, self.keep.folder(name), self.drop.folder(name))).whole:
                left[row] = row.lstrip(b"0")
            else:
                below.setdefault(inner, []).append((row, row.lstrip(b"0").removesuffix(oid), oid.hex()))
        for inner, folders in below.items():
            inner.prune(tree for *_, tree in folders)
            for row, head, tree in folders:
                pruned = inner.trees[tree]
                left[row] = b"" if pruned == self.repo.empty_tree else head + bytes.fromhex(pruned)
        for tree, rows in read.items():
            self.trees[tree] = self.repo.hash_object("tree", b"".join(map(left.__getitem__, rows)))


_pruner = cache(Pruner)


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
