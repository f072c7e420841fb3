"""The claims that a change makes, and the open items that it drops."""

import re
from collections.abc import Hashable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from edikt_git.errors import Problem
from edikt_git.git.diffs import diff, merge_bases
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Claim, Entry, Item
from edikt_git.trackers.formats import Formats
from edikt_git.trackers.identity import match
from edikt_git.trackers.versions import Originals, both_versions
from edikt_git.trackers.words import DROPPED, is_archived, is_open, plain, slug


class Comparison(Struct, frozen=True):
    """`pairs` holds every item of the changed trackers, with what it was in the first parent.

    `dropped` holds open items as they were before the change, each with what became of it.
    """

    claims: tuple[Claim, ...] = ()
    pairs: tuple[tuple[Item | None, Item], ...] = ()
    problems: tuple[Problem, ...] = ()
    dropped: tuple[tuple[Item, str], ...] = ()


class Side(Struct):
    """A tree against one commit. `ticked` maps each newly done item to what it was."""

    pairs: list[tuple[Item | None, Item]] = []
    ticked: dict[Item, Item | None] = {}
    problems: list[Problem] = []
    dropped: dict[Item, str] = {}


def compare(repo: Repo, formats: Formats, change: Change) -> Comparison:
    if not any(formats.of(entry.path) for entries in change.diffs for entry in entries):
        return Comparison()

    parents = change.parents or ("",)
    sides = [against(repo, formats, p, change.tree, d) for p, d in zip(parents, change.diffs, strict=True)]
    claimed = set(sides[0].ticked).intersection(*(side.ticked for side in sides[1:]))
    # Open on one side and done on another: new only if that side had reopened it.
    disputed = {item for side in sides for item, was in side.ticked.items() if was} - claimed
    # Open on one side and gone on another: that side dropped it, unless it never had it.
    drops = [{_name(item) for item in side.dropped} for side in sides]
    theirs = set[Hashable]()
    doubtful = set.union(*drops) - set.intersection(*drops)
    for base in merge_bases(repo, *parents) if disputed or doubtful else ():
        since = against(repo, formats, base, change.tree, diff(repo, base, change.tree))
        claimed |= disputed - since.ticked.keys()
        theirs |= doubtful.intersection(map(_name, since.dropped))
    dropped = dict(sides[0].dropped)
    for n, side in enumerate(sides[1:], 1):
        dropped |= {i: why for i, why in side.dropped.items() if not any(_name(i) in d for d in drops[:n])}
    first = {item: was for was, item in sides[0].pairs}
    return Comparison(
        tuple(
            Claim(item, first.get(item, item), change.commit)
            for item in sorted(claimed, key=lambda item: (item.file, item.line, item.kind, item.id))
        ),
        tuple(sides[0].pairs),
        tuple(replace(p, commit=change.commit) for p in sides[0].problems if p.file in change.entries),
        tuple((item, why) for item, why in dropped.items() if _name(item) not in theirs),
    )


def _name(item: Item) -> Hashable:
    return item.scope, item.kind, plain(item.title) or item.id


def against(repo: Repo, formats: Formats, parent: str, tree: str, entries: Sequence[Entry]) -> Side:
    before, after, problems = both_versions(repo, formats, parent, tree, entries)
    side = Side(problems=problems)
    side.pairs = match(before, after)
    matched = {id(was) for was, _ in side.pairs}
    unmatched = [item for item in before if id(item) not in matched]
    gone = list(filter(is_open, unmatched))
    if gone:
        gone = _follow(repo, formats, tree, entries, gone, side)
    fresh = {item: was for was, item in side.pairs if item.done and not (was and was.done)}
    born = [item for item, was in fresh.items() if not was]
    repeated = set(_repeated(born, after)) if born else set()
    originals = Originals(repo, formats, parent, tree)
    found = _sources(originals, [item for item in born if item not in repeated], gone)
    found |= _refreshed(originals, [item for item, was in fresh.items() if was], unmatched)
    # The live item that is ticked along with its copy was not yet done in the parent.
    repeated |= {item for item, was in found.items() if was in fresh}
    if found:
        side.pairs = [(was if item in repeated else found.get(item, was), item) for was, item in side.pairs]
    if any(item.verify or item.witness for item in gone):
        from edikt_git.trackers.heirs import namesakes

        found = {item: was for was, item in namesakes(gone, side.pairs)}
        side.pairs = [(found.get(item, was), item) for was, item in side.pairs]
    for was, item in side.pairs:
        if item.done and not (was and was.done) and item not in repeated:
            side.ticked[item] = was
        elif was and is_open(was) and (why := _given_up(was, item)):
            side.dropped[was] = why
    sources = set(side.ticked.values())
    side.dropped = {was: why for was, why in side.dropped.items() if was not in sources}
    return side


def _given_up(was: Item, item: Item) -> str:
    if item.state in DROPPED:
        return DROPPED[item.state][1]
    moved = item.file != was.file and is_archived(item.file) and not is_archived(was.file)
    return "archived unfinished" if moved and not item.done else ""


def _follow(
    repo: Repo, formats: Formats, tree: str, entries: Sequence[Entry], gone: list[Item], side: Side
) -> list[Item]:
    """Adds what became of open items that no tracker holds any more. Returns those that are not done."""
    from edikt_git.trackers.vanished import fates

    found = fates(repo, formats, tree, entries, gone)
    side.problems += dict.fromkeys(fate.problem for fate in found.values() if fate.problem)
    side.pairs += [(was, fate.item) for was, fate in found.items() if fate.item]
    side.dropped |= {was: fate.why for was, fate in found.items() if not fate.item}
    return list(side.dropped)


def _repeated(born: list[Item], after: list[Item]) -> Iterator[Item]:
    """Lines that say again what a done one says: under the same id, or with no id and right below it."""
    files, new, seen = {item.file for item in born}, set(born), dict[Hashable, int]()
    for item in (item for item in after if item.done and item.file in files):
        words = item.file, item.scope, item.kind, item.title, item.text, item.verify, item.witness
        keys = (words, item.id), (words, re.sub(r"-\d+$", "", item.id))  # A taken id got a number.
        key = next((key for key in keys if key in seen), keys[0])
        named = not item.id.startswith(slug(item.title))
        if key in seen and item in new and (named or seen[key] == item.line - 1):
            yield item
        seen[key] = item.line


def _sources(originals: Originals, born: list[Item], gone: list[Item]) -> dict[Item, Item]:
    """For items that arrive done, the ones that they were copied or restored from, or that they replace."""
    if not born:
        return {}
    from edikt_git.trackers.heirs import copies, replacements

    repo, found = originals.repo, {item: was for was, item in replacements(gone, born)}
    found |= {item: was for was, item in originals.of(born) if was.done or item not in found}
    if originals.parent and (rest := [item for item in born if item not in found]):
        found |= {item: was for was, item in copies(repo, originals.formats, repo.tree(originals.parent), rest)}
    return found


def _refreshed(originals: Originals, ticked: list[Item], unmatched: list[Item]) -> dict[Item, Item]:
    """The ticks that an archive's old copy gets when the finished file is copied or moved over it."""
    if not (archived := [item for item in ticked if is_archived(item.file)]):
        return {}
    moved = {_name(was): was for was in unmatched if was.done and not is_archived(was.file)}
    found = {item: moved.pop(_name(item)) for item in archived if _name(item) in moved}
    copied = originals.of([item for item in archived if item not in found], past=False)
    return found | {item: was for was, item in copied if was.done and was.file != item.file}
