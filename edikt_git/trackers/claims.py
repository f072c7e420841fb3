"""The claims that a change makes."""

from msgspec import Struct

from edikt_git.git.changes import diff, merge_bases
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Claim, Item, Problem
from edikt_git.trackers.formats import Formats


class Comparison(Struct, frozen=True):
    """`pairs` holds every item of the changed trackers, with what it was in the first parent."""

    claims: tuple[Claim, ...] = ()
    pairs: tuple[tuple[Item | None, Item], ...] = ()
    problems: tuple[Problem, ...] = ()


def compare(repo: Repo, formats: Formats, change: Change) -> Comparison:
    diffs = [[entry for entry in entries if formats.of(entry.path)] for entries in change.diffs]
    if not any(diffs):
        return Comparison()
    from edikt_git.trackers.versions import against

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
