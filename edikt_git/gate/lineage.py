"""Following items through history, back to the commit that wrote them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from edikt_git.git.diffs import commits, walk
from edikt_git.git.repo import Repo
from edikt_git.model import Item
from edikt_git.policy import policy_at
from edikt_git.trackers.claims import compare

Name = tuple[str, ...]


def name_of(item: Item) -> Name:
    return item.file, item.kind, item.scope, item.id, item.title


class Story:
    """One item: its earliest known version, the commit that wrote it if that was seen, and its names."""

    def __init__(self, first: Item, written: str) -> None:
        self.first, self.written = first, written
        self.names = {name_of(first): None}


class Stories(dict[Name, Story]):
    def follow(self, commit: str, pairs: Iterable[tuple[Item | None, Item]], merge: bool) -> None:
        """Take in one commit, parents first."""
        renamed = {}
        for was, item in pairs:
            if was is item or was == item:
                continue
            name = name_of(item)
            # What a merge adds to its first parent was written on the other side.
            story = self.of(was) if was else (merge and self.get(name)) or Story(item, commit)
            story.names[name] = None
            renamed[name] = story
        self.update(renamed)

    def of(self, item: Item) -> Story:
        return self.get(name := name_of(item)) or self.setdefault(name, Story(item, ""))


def complete(repo: Repo, heads: Sequence[str], stories: Iterable[Story]) -> None:
    """Trace each story that begins before `heads` to its start. One walk serves all, and one more each move."""
    visited: set[str] = set()
    waiting = list(stories)
    while heads and (waiting := [s for s in waiting if not s.written and s.first.file not in visited]):
        visited |= (paths := {story.first.file for story in waiting})
        earlier = Stories()
        history = [c for c in commits(repo, heads, sorted(paths)) if c.id not in repo.shallow]
        for commit, change in zip(history, walk(repo, history), strict=False):
            pairs = compare(repo, policy_at(repo, commit.id).formats, change).pairs
            earlier.follow(commit.id, pairs, len(commit.parents) > 1)
        for story in waiting:
            found = earlier.of(story.first)
            story.first, story.written = found.first, found.written


@lru_cache(maxsize=1024)
def before_work(repo: Repo, commit: str, item: Item) -> str:
    """The commit that introduced an item which `commit` has or, for one born done, that commit's parent."""
    complete(repo, [commit], [story := Story(item, "")])
    if story.written and story.first.done:
        return next(iter(repo.parents(story.written)), "")
    return story.written or commit
