"""Which changed files are text, and which are in an encoding that we do not read."""

from collections.abc import Sequence

from edikt_git.documents import is_binary, is_wide
from edikt_git.git.repo import Repo


def text_paths(repo: Repo, old: str, new: str, paths: Sequence[str]) -> list[str]:
    """The paths of text files in any encoding. Only content decides, and never .gitattributes."""

    def binary(tree: str, path: str) -> bool:
        oid = repo.lookup(tree, path)
        return bool(oid and repo.size(oid) and is_binary(repo.read(oid)))

    old, new = repo.tree(old), repo.tree(new)
    return [path for path in paths if not binary(new if repo.lookup(new, path) else old, path)]


def wide_paths(repo: Repo, tree: str, paths: Sequence[str]) -> list[str]:
    """The paths of files in UTF-16 or UTF-32, whose patches cannot be read."""
    blobs = {path: repo.lookup(tree, path) for path in paths}
    return [path for path, oid in blobs.items() if oid and repo.size(oid) and is_wide(repo.read(oid))]
