"""A tree against one parent: which item is which, what is newly done, and what is dropped."""

import re
from collections.abc import Hashable, Iterator, Sequence

from msgspec import Struct

from edikt_git.errors import Problem
from edikt_git.git.repo import Repo
from edikt_git.model import Entry, Item
from edikt_git.trackers.formats import Formats
from edikt_git.trackers.identity import match
from edikt_git.trackers.replaced import copies, namesakes, replacements
from edikt_git.trackers.vanished import fates
from edikt_git.trackers.versions import Originals, both_versions
from edikt_git.trackers.words import DROPPED, is_archived, is_open, plain, slug


class OneParent(Struct):
    """A tree against one commit. `ticked` maps each newly done item to what it was."""

    pairs: list[tuple[Item | None, Item]] = []
    ticked: dict[Item, Item | None] = {}
    problems: list[Problem] = []
    dropped: dict[Item, str] = {}


def name_of(item: Item) -> Hashable:
    return item.scope, item.kind, plain(item.title) or item.id


def against(repo: Repo, formats: Formats, parent: str, tree: str, entries: Sequence[Entry]) -> OneParent:
    before, after, problems = both_versions(repo, formats, parent, tree, entries)
    side = OneParent(problems=problems)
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
    repo: Repo, formats: Formats, tree: str, entries: Sequence[Entry], gone: list[Item], side: OneParent
) -> list[Item]:
    """Adds what became of open items that no tracker holds any more. Returns those that are not done."""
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
    repo, found = originals.repo, {item: was for was, item in replacements(gone, born)}
    found |= {item: was for was, item in originals.of(born) if was.done or item not in found}
    if originals.parent and (rest := [item for item in born if item not in found]):
        found |= {item: was for was, item in copies(repo, originals.formats, repo.tree(originals.parent), rest)}
    return found


def _refreshed(originals: Originals, ticked: list[Item], unmatched: list[Item]) -> dict[Item, Item]:
    """The ticks that an archive's old copy gets when the finished file is copied or moved over it."""
    if not (archived := [item for item in ticked if is_archived(item.file)]):
        return {}
    moved = {name_of(was): was for was in unmatched if was.done and not is_archived(was.file)}
    found = {item: moved.pop(name_of(item)) for item in archived if name_of(item) in moved}
    copied = originals.of([item for item in archived if item not in found], past=False)
    return found | {item: was for was, item in copied if was.done and was.file != item.file}
