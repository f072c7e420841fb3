"""What the rest of a range does for a claim: its work may arrive late, or be taken back."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice, takewhile

from edikt_git.model import Change, Commit, Entry, Reason, Tick
from edikt_git.phrases import some
from edikt_git.trace.findings import Finding
from edikt_git.trace.windows import Reader, Window

LOOK_AHEAD = 20  # Commits.
PENDING = ""  # Stands for the tip where that is not committed yet.


class Later:
    def __init__(
        self, reader: Reader, commits: Mapping[str, Commit], tip: Change, claiming: Collection[str | None]
    ) -> None:
        self.reader, self.commits, self.tip, self.claiming = reader, commits, tip, claiming
        self.gone_at_tip = lru_cache(maxsize=64)(lambda work: self._taken_back(work, tip.tree))

    def follows(self, tick: Tick) -> bool:
        return tick.change.commit in self.commits and tick.change.tree != self.tip.tree

    def tree(self, commit: str) -> str:
        return self.commits[commit].tree if commit in self.commits else self.tip.tree

    @cached_property
    def main(self) -> list[str]:
        """The tip's first parents, oldest first."""
        line, parents = [self.tip.commit or PENDING], self.tip.parents
        while parents and parents[0] in self.commits:
            line.append(parents[0])
            parents = self.commits[parents[0]].parents
        return line[::-1]

    @cached_property
    def place(self) -> dict[str, int]:
        return {commit: n for n, commit in enumerate(self.main)}

    @cached_property
    def child(self) -> dict[str, str]:
        children = {parent: commit.id for commit in self.commits.values() for parent in commit.parents}
        return children | dict(zip(self.main, self.main[1:], strict=False))

    def onward(self, commit: str) -> Iterator[str]:
        """One line of descent to the tip."""
        while commit != self.main[-1]:
            yield (commit := self.child.get(commit, self.main[-1]))

    def ahead(self, tick: Tick, unclaimed: bool = False) -> Window:
        """The next few commits; if `unclaimed`, only those before one makes a claim of its own."""
        start = tick.change.commit or ""
        line = takewhile(lambda c: not unclaimed or (c or None) not in self.claiming, self.onward(start))
        *_, end = start, *islice(line, LOOK_AHEAD)
        return self.reader.between(start, self.tree(end), self.reader.view(tick))

    def undone(self, tick: Tick, work: Sequence[Entry], tied: bool) -> Iterator[Finding]:
        """Work that nothing ties to the item counts as taken back only if its files are exactly as before."""
        if not tied and any((self.reader.repo.lookup(self.tip.tree, e.path) or "") != e.old for e in work):
            return
        if not work or not self.gone_at_tip(tuple(work)):
            return
        start = tick.change.commit or ""
        side = list(takewhile(lambda commit: commit not in self.place, self.onward(start)))
        first = self.place[self.child.get(side[-1] if side else start, self.main[-1])]

        def at(n: int) -> str:
            return side[n] if n < len(side) else self.main[first + n - len(side)]

        steps = range(len(side) + len(self.main) - first)
        n = bisect_left(steps, True, key=lambda n: self._taken_back(work, self.tree(at(n))))
        window = self.reader.between(at(n - 1) if n else start, self.tree(at(n)), self.reader.view(tick))
        if window.searched and not self._moved_on(tick, work, window):
            text = f"{at(n)[:10] or 'the pending change'} takes back its change to {some(e.path for e in work)}"
            # Where the plan goes with the work, nothing is left that says "done".
            had, has = (
                self.reader.repo.lookup(tree, tick.claim.item.file)
                for tree in (self.reader.repo.tree(window.before), window.tree)
            )
            yield Finding(Reason("undone", text, work[0].path), bool(has or not had))

    def _taken_back(self, work: Sequence[Entry], tree: str) -> bool:
        """Each file is as before, or has lost the work's lines and got back those that they replaced."""
        reader = self.reader
        now = []
        for entry in work:
            now.append(reader.repo.lookup(tree, entry.path) or "")
            if now[-1] == entry.new or (not now[-1] and entry.old):
                return False
        for entry, oid in zip(work, now, strict=True):
            if oid != entry.old:
                (added, removed), text = reader.delta(entry), reader.text(oid) or ""
                if (
                    not added
                    or any(line in text for line in _telling(added))
                    or not all(r in text for r in removed)
                ):
                    return False
        return True

    def _moved_on(self, tick: Tick, work: Sequence[Entry], window: Window) -> bool:
        """Whether the commit that removes the work puts something in its place."""
        delta = self.reader.delta
        made = _telling(frozenset().union(*(delta(entry).added for entry in work)))
        # A revert also restores what the tick changed in files that the item does not name.
        beside = [entry for path, entry in tick.change.entries.items() if path in window.work]
        restored = frozenset().union(*(delta(entry).removed for entry in (*work, *beside)))
        added = _telling(frozenset().union(*(delta(entry).added for entry in window.work.values()))) - restored
        if all(e.old and (now := window.entries.get(e.path)) and now.new == e.old for e in work):
            return bool(made & added)
        moved = {entry.new for entry in window.entries.values()} & {entry.new for entry in work} - {""}
        return bool(moved) or len(added) > len(made) / 10


def _telling(lines: frozenset[str]) -> frozenset[str]:
    return frozenset(line for line in lines if len(line) > 8) or lines
