"""The `named-paths` witness: the files that an item says it creates or edits must be there."""

from collections.abc import Sequence

from edikt_git.git.repo import Repo
from edikt_git.git.tree_search import listing
from edikt_git.trace.sentences import named
from edikt_git.trace.view import View

__all__ = ["missing", "named"]


def missing(repo: Repo, tree: str, paths: Sequence[str], view: View) -> list[str]:
    """A path may be written from any folder, such as a package's."""

    def is_there(path: str) -> bool:
        if repo.lookup(tree, path) and view.shows(path):
            return True
        return any(map(view.shows, listing(repo).ending(tree, path)))

    return [path for path in paths if not is_there(path)]
