"""Where history took a file away."""

import os
from functools import cache

from edikt_git.git.diffs import commits
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import listed
from edikt_git.model import Commit

HORIZON = 1000  # Commits. A commit hook must not take longer as history grows.
ONE_BY_ONE = 4  # After this many questions, listing every deletion is quicker.


def recent(repo: Repo, commit: str, path: str) -> list[Commit]:
    """The latest commits that touched a path, newest first."""
    start = repo.resolve(f"{commit}~{HORIZON}")
    return commits(repo, [commit, *(["--not", start] if start else [])], [path])[::-1]


class Deletions:
    """A quick no, for a walk that asks about many files of one folder."""

    def __init__(self, repo: Repo, folder: str) -> None:
        self.repo, self.folder, self.asked = repo, folder, 0
        self.tips: list[str] = []
        self.covered: set[str] = set()
        self.paths: set[str] = set()

    def may_hold(self, commit: str, path: str) -> bool:
        self.asked += 1
        if self.asked <= ONE_BY_ONE:
            return True
        if commit not in self.covered:
            tips = [commit, *filter(None, [self.repo.resolve("HEAD")])]
            found = listed(self.repo, *tips, "--not", *self.tips)
            names = self.repo.git(
                "diff-tree", "--stdin", "-m", "-r", "-z", "--no-renames", "--no-commit-id", "--name-only",
                "--diff-filter=DT", "--", self.folder, input="".join(f"{id}\n" for id in found).encode(),
            )  # fmt: skip
            self.paths.update(os.fsdecode(names).split("\0"))
            self.covered.update(found)
            self.tips = tips
        return path in self.paths


_deletions = cache(Deletions)


def before_absence(repo: Repo, commit: str, path: str) -> list[Commit]:
    """As `recent`, for a path that `commit` does not have."""
    return recent(repo, commit, path) if _deletions(repo, path.partition("/")[0]).may_hold(commit, path) else []
