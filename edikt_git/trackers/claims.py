"""The claims that a change makes, and the open items that it drops."""

from collections.abc import Hashable

from msgspec import Struct
from msgspec.structs import replace

from edikt_git.errors import Problem
from edikt_git.git.diffs import diff, merge_bases
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Claim, Item
from edikt_git.trackers.compare import compare_with_parent, item_key
from edikt_git.trackers.formats import Formats


class Comparison(Struct, frozen=True):
    """`pairs` holds (its version in the first parent or None, the item) for each item of the changed trackers.

    `dropped` holds the open items that the change removes or gives up, each with the reason.
    """

    claims: tuple[Claim, ...] = ()
    pairs: tuple[tuple[Item | None, Item], ...] = ()
    problems: tuple[Problem, ...] = ()
    dropped: tuple[tuple[Item, str], ...] = ()


def compare(repo: Repo, formats: Formats, change: Change) -> Comparison:
    if not any(formats.of(entry.path) for entries in change.diffs for entry in entries):
        return Comparison()
    parents = change.parents or ("",)
    sides = [
        compare_with_parent(repo, formats, p, change.tree, d)
        for p, d in zip(parents, change.diffs, strict=True)
    ]
    claimed = set(sides[0].ticked).intersection(*(side.ticked for side in sides[1:]))
    # An item that is open in one parent and done in another is a claim only if it had been reopened.
    done_in_some = {item for side in sides for item, was in side.ticked.items() if was} - claimed
    # If one parent lacks an item that the merge base had, that parent dropped it, and not the merge.
    drops = [{item_key(item) for item in side.dropped} for side in sides]
    dropped_by_a_parent = set[Hashable]()
    gone_in_some = set.union(*drops) - set.intersection(*drops)
    for base in merge_bases(repo, *parents) if done_in_some or gone_in_some else ():
        since = compare_with_parent(repo, formats, base, change.tree, diff(repo, base, change.tree))
        claimed |= done_in_some - since.ticked.keys()
        dropped_by_a_parent |= gone_in_some.intersection(map(item_key, since.dropped))
    dropped = dict(sides[0].dropped)
    for n, side in enumerate(sides[1:], 1):
        dropped |= {i: why for i, why in side.dropped.items() if not any(item_key(i) in d for d in drops[:n])}
    first = {item: was for was, item in sides[0].pairs}
    return Comparison(
        tuple(
            Claim(item, first.get(item, item), change.commit)
            for item in sorted(claimed, key=lambda item: (item.file, item.line, item.kind, item.id))
        ),
        tuple(sides[0].pairs),
        tuple(replace(p, commit=change.commit) for p in sides[0].problems if p.file in change.entries),
        tuple((item, why) for item, why in dropped.items() if item_key(item) not in dropped_by_a_parent),
    )
