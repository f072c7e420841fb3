"""What a path is for: planning, source, tests, prose or a tool's output."""

import re
from functools import lru_cache

from edikt_git.trace.sentences import words
from edikt_git.trackers.formats import Formats

SOURCE = words("""
    astro bash c cc cjs clj cpp cs cshtml cts cxx dart erl ex exs fs go groovy h hpp hs java jl js jsx kt kts
    lua m mjs ml mm mts php pl proto ps1 py pyi pyx r razor rb rs scala sh sql svelte swift tf ts tsx vb vue zig
""")
PROSE = words("adoc markdown md mdc mdx rst txt")
TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|e2e|[\w.]*Tests?)/"
    r"|(?:^|/)test_[^/]*$|(?:[._-](?:tests?|spec|cy)|\w(?:Tests?|Spec)|[a-z]IT|(?:^|/)tests?)\.\w+$"
).search
GENERATED = re.compile(
    r"(?:^|/)(?:node_modules|vendor|dist|__snapshots__)/|[.-]lock(?:b|\.json|\.yaml)?$|(?:^|/)go\.sum$"
    r"|\.(?:min\.\w+|map|snap|pb\.go|Designer\.cs)$"
).search
# What planning tools keep beside their trackers.
TOOLS = re.compile(
    r"(?:\.edikt|\.specify|\.kiro/specs|\.taskmaster|\.beads|\.?backlog|openspec|_bmad[\w-]*)/"
).match
# Where edikt-git itself is set up.
SET_UP = re.compile(r"AGENTS\.md|\.claude/settings\.json|\.pre-commit-config\.ya?ml|\.?lefthook|\.husky/").match
NOTES = re.compile(r"specs/\d+-.*\.md|(?:.*/)?(?:[\w-]*progress\.(?:txt|md)|\.last-branch)").fullmatch


def suffix(path: str) -> str:
    return path.rpartition(".")[2].lower()


@lru_cache(maxsize=4096)
def is_source(path: str) -> bool:
    return suffix(path) in SOURCE and not GENERATED(path)


@lru_cache(maxsize=4096)
def is_test(path: str) -> bool:
    return is_source(path) and bool(TEST(path))


def is_planning(path: str, tracker: str, formats: Formats, project: str = "") -> bool:
    """Whether a file belongs to the plan, and not to the work, of an item in `tracker`."""
    inside = path.removeprefix(f"{project}/")
    if TOOLS(inside) or NOTES(inside) or formats.of(path):
        return True
    folder, kind = tracker.rpartition("/")[0], formats.of(tracker)
    if kind and kind.format == "spec-kit" and folder:
        specs = "".join(tracker.partition("specs/")[:2])
        return path.startswith(f"{folder}/") or (path.startswith(specs) and not is_source(path))
    # A plain `docs/` holds the manual too.
    return folder not in ("", "doc", "docs") and path.rpartition("/")[0] == folder and suffix(path) in PROSE


def in_tools(tracker: str, path: str) -> str:
    """Where a written path would be if it meant a file in a planning tool's folder."""
    if TOOLS(path):
        return path
    return f"{tracker.rpartition('/')[0]}/{path}" if TOOLS(tracker) and suffix(path) in PROSE else ""
