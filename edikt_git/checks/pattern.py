"""Rules that reading the change settles."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from edikt_git.checks import Context
from edikt_git.git.diffs import added_lines
from edikt_git.git.repo import GITLINK, Repo
from edikt_git.globs import globs
from edikt_git.model import Change, Demand, Hit, Result
from edikt_git.policy import syntax

MAX_BYTES = 32 << 20
ALLOW = r"(?:#|//|/\*|--|;|%|^\s*\*)\s*edikt:\s*allow\s+([\w.:/-]+)\s+(\w.*)"


class Added:
    """The lines that a change adds to some of its files, read once for all rules."""

    def __init__(self, repo: Repo, change: Change, paths: Sequence[str]) -> None:
        self.repo, self.change = repo, change
        entries = [change.entries[path] for path in paths]
        sizes = {e.path: repo.size(e.new) or 0 for e in entries if e.new and e.mode != GITLINK.decode()}
        self.too_large = [path for path, size in sizes.items() if size > MAX_BYTES]
        self.paths = [path for path, size in sizes.items() if size <= MAX_BYTES]

    def _read(self, paths: Sequence[str], renames: bool) -> dict[str, dict[int, str]]:
        first, *others = (
            added_lines(self.repo, parent, self.change.tree, paths, renames)
            for parent in self.change.parents or [""]
        )
        return {
            path: {n: text for n, text in lines.items() if all(n in other[path] for other in others)}
            for path, lines in first.items()
        }

    @cached_property
    def lines(self) -> dict[str, dict[int, str]]:
        return self._read(self.paths, renames=False)

    @cached_property
    def text(self) -> dict[str, bytes]:
        return {path: _plain("\n".join(lines.values())) for path, lines in self.lines.items()}

    def unmoved(self, hits: list[Hit], scope: Sequence[str]) -> list[Hit]:
        """Without the lines that only moved here with a file that the rule already covered."""
        entries = self.change.entries
        gone = [path for path in scope if not entries[path].new]
        new = sorted({hit.file for hit in hits if not entries[hit.file].old})
        if not gone or not new:
            return hits
        lines = self._read(gone + new, renames=True)
        return [hit for hit in hits if hit.file not in lines or hit.line in lines[hit.file]]


def _plain(text: str) -> bytes:
    """So that neither a CR, a byte-order mark nor UTF-16's NULs keeps a pattern from a line."""
    return text.replace("\0", "").replace("\r", "\n").replace("\ufeff", "").encode()


@cache
def _regex(pattern: str) -> Any:
    import re2

    return re2.compile(f"(?m){pattern}".encode())


def _forbidden(demand: Demand, added: Added) -> Iterator[tuple[str, int]]:
    search = _regex(demand.check.run).search
    paths = [path for path in demand.paths if added.text.get(path)]
    # One search of all the lines together usually settles it, unless the pattern anchors to the whole text.
    anchored = any(mark in demand.check.run for mark in ("\\A", "\\z", "-m"))
    if anchored or search(b"\n".join([added.text[path] for path in paths])):
        for path in paths:
            if anchored or search(added.text[path]):
                lines = added.lines[path].items()
                yield from ((path, n) for n, text in lines if search(_plain(text.removesuffix("\r"))))


def _forbidden_syntax(demand: Demand, added: Added) -> Iterator[tuple[str, int]]:
    for path in demand.paths:
        if (lines := added.lines.get(path)) and (language := syntax.language_of(path)):
            source = (
                added.repo.read(demand.change.entries[path].new)
                .replace(b"\0", b"")
                .decode("utf-8-sig", "ignore")
            )
            for first, last in syntax.find(demand.check.run, source, language):
                if touched := [n for n in range(first, last + 1) if n in lines]:
                    yield path, touched[0]


def look(demand: Demand, at: Change, context: Context) -> Result:
    if demand.check.kind == "also_change":
        return also_change(demand)
    if (key := ("added", demand.change)) not in context.memo:
        scanned = (
            d for d in context.demands if d.change is demand.change and d.check.kind.startswith("forbid")
        )
        context.memo[key] = Added(context.repo, demand.change, sorted({p for d in scanned for p in d.paths}))
    return scan(demand, context.memo[key])


def scan(demand: Demand, added: Added) -> Result:
    finder = _forbidden if demand.check.kind == "forbid" else _forbidden_syntax
    try:
        found = list(dict.fromkeys(finder(demand, added)))
    except ImportError:
        return Result("unknown", "forbid_ast needs ast-grep: install edikt-git with its [ast] extra")
    except RuntimeError as error:
        return Result("unknown", f"ast-grep cannot use the pattern here: {' '.join(str(error).split())}")
    rule = demand.need.origin.removeprefix("rules.")
    hits = added.unmoved(
        [Hit(path, n, _allowance(added.lines[path][n], rule)) for path, n in found], demand.paths
    )
    if any(not hit.waived for hit in hits):
        return Result("fail", hits=tuple(hits))
    if large := [path for path in added.too_large if path in demand.paths]:
        return Result(
            "unknown", f"{large[0]} is over 32 MB, the limit for a pattern rule; exclude it in paths:"
        )
    return Result("pass", hits=tuple(hits))


def _allowance(line: str, rule: str) -> str:
    for named, reason in re.findall(ALLOW, line[-2000:]):
        if named == rule:
            return str(reason).strip().removesuffix("*/").removesuffix("-->").strip()[:200]
    return ""


def also_change(demand: Demand) -> Result:
    wanted = globs(demand.check.globs)
    if any(
        wanted.matches(entry.path) for diff in demand.change.diffs for entry in diff
    ):  # In a merge, on any side.
        return Result("pass")
    detail = f"nothing in {', '.join(demand.check.globs)} changed with it"
    return Result("fail", detail, tuple(Hit(path, 1) for path in demand.paths))
