"""Finding the commits that changed or deleted a file."""

import os
from functools import cache

from edikt_git.git.diffs import commits
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import listed
from edikt_git.model import Commit

MAX_COMMITS = 1000  # A commit hook must not take longer as history grows.
MAX_SINGLE_QUERIES = 4  # After this many questions, listing every deletion is quicker.


def recent(repo: Repo, commit: str, path: str) -> list[Commit]:
    """The latest commits that touched a path, newest first."""
    start = repo.resolve(f"{commit}~{MAX_COMMITS}")
    return commits(repo, [commit, *(["--not", start] if start else [])], [path])[::-1]


class Deletions:
    """Rules out files that were never deleted, when an audit asks about many files of one folder."""

    def __init__(self, repo: Repo, folder: str) -> None:
        self.repo, self.folder, self.asked = repo, folder, 0
        self.tips: list[str] = []
        self.rank: dict[str, int] = {}  # Each commit's position, ancestors first.
        self.first: dict[str, int] = {}  # The rank of each path's first deletion.

    def may_be_deleted(self, commit: str, path: str) -> bool:
        self.asked += 1
        if self.asked <= MAX_SINGLE_QUERIES:
            return True
        if commit not in self.rank:
            self._extend([commit, *filter(None, [self.repo.resolve("HEAD")])])
        return self.first.get(path, len(self.rank)) <= self.rank[commit]

    def _extend(self, tips: list[str]) -> None:
        found = listed(self.repo, *tips, "--not", *self.tips)[::-1]
        self.rank |= {id: n for n, id in enumerate(found, len(self.rank))}
        self.tips += tips
        fields = self.repo.git(
            "diff-tree", "--stdin", "-m", "-r", "-z", "--no-renames", "--name-only", "--diff-filter=D",
            "--", self.folder, input="".join(f"{id}\n" for id in found).encode(),
        )  # fmt: skip
        rank = 0
        for field in os.fsdecode(fields).split("\0"):
            if field in self.rank:
                rank = self.rank[field]
            else:
                self.first.setdefault(field, rank)


_deletions = cache(Deletions)


def before_absence(repo: Repo, commit: str, path: str) -> list[Commit]:
    """Like `recent`, but quicker for a path that `commit` does not have."""
    deletions = _deletions(repo, path.partition("/")[0])
    return recent(repo, commit, path) if deletions.may_be_deleted(commit, path) else []
