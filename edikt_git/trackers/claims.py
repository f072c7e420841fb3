"""The claims that a change makes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from edikt_git.errors import MalformedError, Problem
from edikt_git.git.diffs import commits, diff, merge_bases
from edikt_git.git.repo import GITLINK, SYMLINK, Repo
from edikt_git.model import Change, Claim, Entry, Item
from edikt_git.trackers.formats import Formats
from edikt_git.trackers.identity import match
from edikt_git.trackers.read import read, read_at, recall
from edikt_git.trackers.table import BACKLOG_FOLDERS, BACKLOG_ROOTS
from edikt_git.trackers.words import ARCHIVE, DATES, feature


class Comparison(Struct, frozen=True):
    """`pairs` holds every item of the changed trackers, with what it was in the first parent."""

    claims: tuple[Claim, ...] = ()
    pairs: tuple[tuple[Item | None, Item], ...] = ()
    problems: tuple[Problem, ...] = ()


def compare(repo: Repo, formats: Formats, change: Change) -> Comparison:
    diffs = [[entry for entry in entries if formats.of(entry.path)] for entries in change.diffs]
    if not any(diffs):
        return Comparison()

    parents = change.parents or ("",)
    sides = [against(repo, formats, p, change.tree, d) for p, d in zip(parents, diffs, strict=True)]
    claimed = set(sides[0].ticked).intersection(*(side.ticked for side in sides[1:]))
    # Open on one side and done on another: new only if that side had reopened it.
    disputed = {item for side in sides for item, was in side.ticked.items() if was} - claimed
    for base in merge_bases(repo, *parents) if disputed else ():
        since = [entry for entry in diff(repo, base, change.tree) if formats.of(entry.path)]
        claimed |= disputed - against(repo, formats, base, change.tree, since).ticked.keys()
    first = {item: was for was, item in sides[0].pairs}
    return Comparison(
        tuple(
            Claim(item, first.get(item, item), change.commit)
            for item in sorted(claimed, key=lambda item: (item.file, item.line, item.kind, item.id))
        ),
        tuple(sides[0].pairs),
        tuple(
            Problem(problem.file, problem.line, problem.cause, commit=change.commit)
            for problem in sides[0].problems
            if problem.file in change.entries
        ),
    )


LINKS = (GITLINK.decode(), SYMLINK.decode())


class Side(Struct, frozen=True):
    """A tree against one commit. `ticked` maps each newly done item to what it was."""

    pairs: list[tuple[Item | None, Item]]
    ticked: dict[Item, Item | None]
    problems: list[Problem]


def against(repo: Repo, formats: Formats, parent: str, tree: str, entries: Sequence[Entry]) -> Side:
    before: list[Item] = []
    after: list[Item] = []
    problems = []
    for entry in entries:
        try:
            after += _new(repo, formats, entry)
        except MalformedError as error:
            # Its old items wait for the repair, so no other file can pass as their new home.
            problems.append(error.problem)
        else:
            before += _old(repo, formats, parent, entry)
    pairs = match(before, after)
    ticked = {item: was for was, item in pairs if item.done and not (was and was.done)}
    born = defaultdict(list)
    for item, was in ticked.items():
        if not was:
            born[item.file].append(item)
    for items in born.values():
        for item in _copied(repo, formats, parent, tree, items):
            ticked.pop(item, None)
    return Side(pairs, ticked, problems)


def _new(repo: Repo, formats: Formats, entry: Entry) -> tuple[Item, ...]:
    return read(repo, formats, entry.path, entry.new) if entry.new and entry.mode not in LINKS else ()


def _old(repo: Repo, formats: Formats, parent: str, entry: Entry) -> Sequence[Item]:
    if not entry.old:
        return ()
    # A diff does not say whether the old side was a link. One that was read before was a file.
    if (known := recall(formats, entry.path, entry.old)) is not None:
        return known
    try:
        return read_at(repo, formats, repo.tree(parent), entry.path)
    except MalformedError:
        return _last_readable(repo, formats, parent, entry.path)


def _last_readable(repo: Repo, formats: Formats, commit: str, path: str) -> Sequence[Item]:
    for version in reversed(commits(repo, [commit], [path])):
        with suppress(MalformedError):
            return read_at(repo, formats, version.tree, path)
        parents = [parent for parent in version.parents if parent and repo.size(parent)]
        if parents and not any(repo.lookup(repo.tree(parent), path) for parent in parents):
            return _lost(repo, formats, parents[0], version.id)
    return ()


def _lost(repo: Repo, formats: Formats, parent: str, commit: str) -> list[Item]:
    """The items whose files a commit removed and that turned up nowhere: a broken new file may hold them."""
    before: list[Item] = []
    after: list[Item] = []
    for entry in diff(repo, parent, commit):
        if formats.of(entry.path) and not entry.new:
            before += _old(repo, formats, parent, entry)
        elif formats.of(entry.path) and not entry.old:
            with suppress(MalformedError):
                after += _new(repo, formats, entry)
    found = {was for was, _ in match(before, after)}
    return [item for item in before if item not in found]


def _copied(repo: Repo, formats: Formats, parent: str, tree: str, items: list[Item]) -> Iterator[Item]:
    """Those of a file's items that only repeat what the same feature has, or last had, as done."""
    scopes = {item.scope for item in items}
    for version in _originals(repo, formats, parent, tree, items[0].file):
        # A file that does not name its feature goes by its folder, which an archive changes.
        pairs = match([old for old in version if old.scope in (*scopes, feature(old.file))], items)
        yield from (item for was, item in pairs if was and was.done)
        if not (items := [item for was, item in pairs if not was]):
            return


def _originals(repo: Repo, formats: Formats, parent: str, tree: str, path: str) -> Iterator[Sequence[Item]]:
    """The tracker versions that a file may have been copied from, newest first."""
    tracker, places = formats.of(path), []
    assert tracker
    *folders, name = path.split("/")
    depth = next((n for n, folder in enumerate(folders) if ARCHIVE(folder)), None)
    if depth is not None:
        below = [DATES.sub("", folder) for folder in folders[depth + 1 :]]
        # A tracker that names its feature inside the file is replaced by the next feature's, in place.
        below = [] if tracker.scope else ["tasks"] if tracker.format == "backlog" else below
        live = "/".join([*folders[:depth], *below, name])
        places.append((tree, live))
        if parent and tracker.scope:
            places += [(version.tree, live) for version in reversed(commits(repo, [parent], [live]))]
    if parent and tracker.format == "backlog":
        twins = [f"{root}/{folder}/{name}" for root in BACKLOG_ROOTS for folder in BACKLOG_FOLDERS]
        places += [(repo.tree(parent), twin) for twin in twins if twin != path]
    for place in places:
        with suppress(MalformedError):
            if version := read_at(repo, formats, *place):
                yield version
