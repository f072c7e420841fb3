"""Whether a commit's change is in a history, as an ancestor or as a copy, and was not reverted."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from edikt_git.git import diffs
from edikt_git.git.repo import GITLINK, TREE, Repo
from edikt_git.git.revisions import is_ancestor, messages, subject, tips
from edikt_git.model import Change, Entry

REVERTS = r"This reverts commit ([0-9a-f]{7,64})(?:, reversing\s+changes made to ([0-9a-f]{7,64}))?"
COPIED_FROM = r"(?m)^(?:\(cherry picked from commit|commit) "  # As `cherry-pick -x` and `merge --squash` write.
ABSENT = b"\0absent\0"
MAX_DESCENDANTS = 50


class Landing(NamedTuple):
    """The commits that brought a change in and took it out again. An empty id is the commit being made."""

    commit: str
    revert: str | None


def landed(repo: Repo, rev: str, target: Change) -> Landing | None:
    """How `rev` came into the target, by ancestry or as a copy. None if nothing shows that it did."""
    heads = tips(target)
    if not repo.resolve(rev):
        copies = [c for c, message in messages(repo, heads, rev) if re.search(COPIED_FROM + rev, message)]
        return landed(repo, copies[0], target) if copies else None
    if not is_ancestor(repo, rev, heads):
        return _copied(repo, rev, target)
    patch = _own_patch(repo, rev)
    if patch and Timeline(repo, target, None).is_applied(patch, target.tree):
        return Landing(rev, None)
    return Landing(rev, Timeline(repo, target, rev).revert(rev, [patch]))


class Hunk(NamedTuple):
    """One edit, with enough of the lines around it that each side is found only in its own version."""

    path: str
    before: bytes
    after: bytes
    added: bytes = b""


Patch = list[Hunk]


class Timeline:
    """The target's history since a commit, parents first, with files followed through renames."""

    def __init__(self, repo: Repo, target: Change, since: str | None) -> None:
        self.repo = repo
        revs = [*tips(target), f"^{since}"] if since and tips(target) else []
        history = diffs.commits(repo, revs) if revs else []
        self.steps = {step.commit or "": step for step in diffs.walk(repo, history)}
        if not target.commit:
            self.steps[""] = target
        self.messages = dict(messages(repo, revs))
        self.names: dict[str, list[str]] = {}
        self.content = lru_cache(maxsize=256)(partial(_content, repo))

    def follow_renames(self, patch: Patch) -> None:
        """Record the later names of the patch's files."""
        paths = {hunk.path for hunk in patch}
        new = {path: [path] for path in paths - self.names.keys()}
        first_name = {path: path for path in new}
        wanted = []
        for step in self.steps.values() if new else ():
            touched = [entry for entry in step.entries.values() if entry.path in first_name]
            wanted += [entry.new for entry in touched if entry.mode.encode() != GITLINK]
            if any(not entry.new for entry in touched):
                for old, name in _renames(self.repo, step).items():
                    if old in first_name and name not in paths:
                        first_name[name] = first_name[old]
                        new[first_name[old]].insert(0, name)
        if wanted:
            diffs.prefetch(self.repo, wanted)
        self.names |= new

    def file(self, tree: str, path: str) -> bytes:
        found = (self.content(tree, name) for name in self.names.get(path, [path]))
        return next((content for content in found if content != ABSENT), ABSENT)

    def is_applied(self, patch: Patch, tree: str) -> bool:
        """The old lines must be gone too, or the same edit in another place would count."""
        texts = ((hunk, self.file(tree, hunk.path)) for hunk in patch)
        return bool(patch) and all(hunk.after in text and hunk.before not in text for hunk, text in texts)

    def is_undone(self, patch: Patch, tree: str) -> bool:
        return bool(patch) and all(hunk.before in self.file(tree, hunk.path) for hunk in patch)

    def touching(self, patch: Patch) -> list[str]:
        """The commits that differ from every parent in one of the patch's files."""
        self.follow_renames(patch)
        names = {name for hunk in patch for name in self.names[hunk.path]}
        return [oid for oid, step in self.steps.items() if not names.isdisjoint(step.entries)]

    def introduces(self, patch: Patch, commit: str) -> bool:
        step = self.steps[commit]
        before = (self.is_applied(patch, self.repo.tree(parent)) for parent in step.parents)
        return self.is_applied(patch, step.tree) and not any(before)

    def revert(self, start: str, patches: Sequence[Patch]) -> str | None:
        """The commit that undid the change of `start`, unless a later one restored it."""
        for patch in patches:
            self.follow_renames(patch)
        names = {name for patch in patches for hunk in patch for name in self.names[hunk.path]}
        # For each descendant: the position and id of the last commit to add or undo the change, and which.
        state = {start: (-1, start, True)}
        adds_change = {start: True}  # True if the commit added the change, False if it undid it.
        for position, (oid, step) in enumerate(self.steps.items()):
            if not (parents := [parent for parent in step.parents if parent in state]):
                continue
            parent = max(parents, key=state.__getitem__)
            diff = step.diffs[step.parents.index(parent)]
            was = now = state[parent][2]
            for undone, mainline in re.findall(REVERTS, self.messages.get(oid, "")):
                undone, mainline = self.repo.resolve(undone), mainline and self.repo.resolve(mainline)
                if undone in adds_change:
                    now = not adds_change[undone]
                elif mainline and undone in state and mainline not in state:
                    now = False
            if now != was or any(entry.path in names for entry in diff):
                if self.is_applied(patches[0], step.tree):
                    now = True
                elif any(
                    self.is_undone(p, step.tree) and not self.only_moves(p, parent, step, diff) for p in patches
                ):
                    now = now and any(self.is_undone(p, self.repo.tree(parent)) for p in patches)
            if now != was:
                adds_change[oid] = now
            state[oid] = state[parent] if now == was else (position, oid, now)
        _, last, applied = state[next(reversed(state))]
        return None if applied else last

    def only_moves(self, patch: Patch, parent: str, step: Change, diff: Sequence[Entry]) -> bool:
        """Whether the patch's longest addition only went to another place."""
        block = max((hunk.added for hunk in patch), key=len)
        before, after = (
            sum(self.content(tree, entry.path).count(block) for entry in diff) if block else 0
            for tree in (self.repo.tree(parent), step.tree)
        )
        return after >= before > 0


def _copied(repo: Repo, rev: str, target: Change) -> Landing | None:
    timeline = Timeline(repo, target, rev)
    undone = None
    for commit, patch in _copies(timeline, rev, tips(target)):
        step = timeline.steps[commit]
        whole = _patch(repo, step.parents[0] if step.parents else "", step.tree, step.diffs[0])
        landing = Landing(commit, timeline.revert(commit, [patch or whole, whole]))
        if landing.revert is None:
            return landing
        undone = undone or landing
    return undone


def _copies(timeline: Timeline, rev: str, heads: Sequence[str]) -> Iterator[tuple[str, Patch]]:
    """The commits that copy `rev`, each with the patch found in it. It is empty if only the message matches."""
    repo = timeline.repo
    own = _own_patch(repo, rev)
    without_context = [hunk._replace(after=hunk.added or hunk.after) for hunk in own]
    title = subject(repo, rev)
    for commit in timeline.touching(own):
        message = timeline.messages.get(commit, "")
        if timeline.introduces(own, commit):
            yield commit, own
        # Resolving a conflict changes the lines around an edit, so then the message must name the commit.
        elif re.search(COPIED_FROM + rev, message) or (
            title and title in message and timeline.introduces(without_context, commit)
        ):
            yield commit, []
    # A squash holds only the branch's net change, in which later commits may have rewritten this one's lines.
    touched = {path for step in timeline.steps.values() for path in step.entries}
    for end in (rev, *_descendants(repo, rev)) if heads and touched else ():
        base = repo.answer("merge-base", end, *heads)
        entries = diffs.diff(repo, base, end)
        if all(entry.path in touched for entry in entries):
            net = _patch(repo, base, end, entries)
            for commit in timeline.touching(net):
                if timeline.introduces(net, commit):
                    on_branch = landed(repo, rev, Change(repo.tree(end), (), ((),), end))
                    if on_branch and on_branch.revert is None:
                        yield commit, net


def _descendants(repo: Repo, rev: str) -> list[str]:
    """Where a branch that holds `rev` may have ended: the nearest commits after it, and the refs' tips."""
    refs = ("refs/heads", "refs/remotes", "refs/pull", "refs/merge-requests")
    ends = repo.text(
        "for-each-ref", f"--contains={rev}", f"--count={MAX_DESCENDANTS}", "--sort=committerdate",
        "--format=%(objectname)", *refs,
    ).split()  # fmt: skip
    after = repo.text("rev-list", "--ancestry-path", "--topo-order", "--reverse", *ends, f"^{rev}", "--")
    return [oid for oid in dict.fromkeys(ends + after.split()[:MAX_DESCENDANTS]) if oid != rev]


def _renames(repo: Repo, step: Change) -> dict[str, str]:
    """New names by old. A file that keeps its name in another folder counts, however much it was edited."""
    added = {os.path.basename(e.path): e.path for e in step.diffs[0] if not e.old}
    moved = {e.path: name for e in step.diffs[0] if not e.new and (name := added.get(os.path.basename(e.path)))}
    return moved | diffs.renamed(repo, step.parents[0], step.tree) if added else {}


def _own_patch(repo: Repo, commit: str) -> Patch:
    """The commit's patch against its first parent. Empty if a shallow clone lacks that parent."""
    parent = next(iter(repo.parents(commit)), "")
    return [] if commit in repo.shallow else _patch(repo, parent, commit, diffs.diff(repo, parent, commit))


def _patch(repo: Repo, old: str, new: str, entries: Sequence[Entry]) -> Patch:
    edited = [entry.path for entry in entries if entry.old and entry.new]
    hunks: dict[str, list[diffs.Hunk]] = {}
    for path, text in diffs.sections(repo, old, new, edited):
        hunks.setdefault(path, []).extend(diffs.hunks(text))
    patch, olds = [], []
    for entry in entries:
        before, after = (_content(repo, repo.tree(side), entry.path) for side in (old, new))
        olds.append(before)
        old_lines, new_lines = before.split(b"\n"), after.split(b"\n")
        if entry.path not in hunks or old_lines[-1] != new_lines[-1]:
            mode_only = entry.old == entry.new
            sides = (old_lines[-1], new_lines[-1]) if mode_only else (before, after)
            patch.append(Hunk(entry.path, *sides, b"" if entry.old else b"\n".join(new_lines[2:-2]).strip()))
            continue
        for hunk in hunks[entry.path]:
            old_span, span = _span(hunk.old), _span(hunk.new)
            sides = (
                _with_unique_context(old_lines, old_span, after),
                _with_unique_context(new_lines, span, before),
            )
            patch.append(Hunk(entry.path, *sides, b"\n".join(new_lines[span]).strip()))
    return [h._replace(added=b"") if any(h.added in text for text in olds) else h for h in patch]


def _span(lines: range) -> slice:
    """A hunk's lines within `_content`. For no lines, git gives the number of the line before."""
    first = lines.start + (1 if lines else 2)
    return slice(first, first + len(lines))


def _with_unique_context(lines: list[bytes], span: slice, other: bytes) -> bytes:
    """These lines with enough context, one line or more, that they are not found in `other`."""
    context = 1
    while True:
        text = b"\n%s\n" % b"\n".join(
            lines[max(span.start - context, 1) : min(span.stop + context, len(lines) - 1)]
        )
        if text not in other or context > len(lines):
            return text
        context *= 2


def _content(repo: Repo, tree: str, path: str) -> bytes:
    """A file between lines that mark its start and end, then its mode."""
    reached, mode, oid = repo.reach(tree, path)
    if reached != path or mode == TREE:
        return ABSENT
    data = oid.encode() + b"\n" if mode == GITLINK else repo.read(oid, path)
    ending = data[:-1] if data.endswith(b"\n") else data + b"\0"
    return b"\n\0start\n%s\n\0end\n\0mode %s" % (ending, mode)
