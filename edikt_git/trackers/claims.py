"""The claims that a change makes, and the open items that it drops."""

from collections.abc import Hashable

from msgspec import Struct
from msgspec.structs import replace

from edikt_git.errors import Problem
from edikt_git.git.diffs import diff, merge_bases
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Claim, Item
from edikt_git.trackers.compare import against, name_of
from edikt_git.trackers.formats import Formats


class Comparison(Struct, frozen=True):
    """`pairs` holds every item of the changed trackers, with what it was in the first parent.

    `dropped` holds open items as they were before the change, each with what became of it.
    """

    claims: tuple[Claim, ...] = ()
    pairs: tuple[tuple[Item | None, Item], ...] = ()
    problems: tuple[Problem, ...] = ()
    dropped: tuple[tuple[Item, str], ...] = ()


def compare(repo: Repo, formats: Formats, change: Change) -> Comparison:
    if not any(formats.of(entry.path) for entries in change.diffs for entry in entries):
        return Comparison()
    parents = change.parents or ("",)
    sides = [against(repo, formats, p, change.tree, d) for p, d in zip(parents, change.diffs, strict=True)]
    claimed = set(sides[0].ticked).intersection(*(side.ticked for side in sides[1:]))
    # Open on one side and done on another: new only if that side had reopened it.
    disputed = {item for side in sides for item, was in side.ticked.items() if was} - claimed
    # Open on one side and gone on another: that side dropped it, unless it never had it.
    drops = [{name_of(item) for item in side.dropped} for side in sides]
    theirs = set[Hashable]()
    doubtful = set.union(*drops) - set.intersection(*drops)
    for base in merge_bases(repo, *parents) if disputed or doubtful else ():
        since = against(repo, formats, base, change.tree, diff(repo, base, change.tree))
        claimed |= disputed - since.ticked.keys()
        theirs |= doubtful.intersection(map(name_of, since.dropped))
    dropped = dict(sides[0].dropped)
    for n, side in enumerate(sides[1:], 1):
        dropped |= {i: why for i, why in side.dropped.items() if not any(name_of(i) in d for d in drops[:n])}
    first = {item: was for was, item in sides[0].pairs}
    return Comparison(
        tuple(
            Claim(item, first.get(item, item), change.commit)
            for item in sorted(claimed, key=lambda item: (item.file, item.line, item.kind, item.id))
        ),
        tuple(sides[0].pairs),
        tuple(replace(p, commit=change.commit) for p in sides[0].problems if p.file in change.entries),
        tuple((item, why) for item, why in dropped.items() if name_of(item) not in theirs),
    )
