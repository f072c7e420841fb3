"""The `named-paths` witness: the files that an item says it creates or edits must be there."""

from collections.abc import Sequence

from edikt_git.git.repo import Repo
from edikt_git.git.trees import listing
from edikt_git.trace.sentences import named

__all__ = ["missing", "named"]


def missing(repo: Repo, tree: str, paths: Sequence[str]) -> list[str]:
    """A path may be written from any folder, such as a package's."""
    return [path for path in paths if not repo.lookup(tree, path) and not listing(repo).ending(tree, path)]
