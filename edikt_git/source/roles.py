"""What a file is for, by its path: source, a test, prose or a tool's output."""

import re
from functools import lru_cache

from edikt_git.phrases import words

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


def suffix(path: str) -> str:
    return path.rpartition(".")[2].lower()


@lru_cache(maxsize=4096)
def is_source(path: str) -> bool:
    return suffix(path) in SOURCE and not GENERATED(path)


@lru_cache(maxsize=4096)
def is_test(path: str) -> bool:
    return is_source(path) and bool(TEST(path))
