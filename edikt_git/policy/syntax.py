"""Syntax patterns, through ast-grep."""

import re
from typing import Any

LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "python": "py pyi pyw", "javascript": "js jsx mjs cjs", "typescript": "ts mts cts", "tsx": "tsx",
        "go": "go", "rust": "rs", "java": "java", "kotlin": "kt kts", "c": "c h", "cpp": "cc cpp cxx hh hpp",
        "csharp": "cs", "ruby": "rb", "php": "php", "swift": "swift", "scala": "scala", "lua": "lua",
        "bash": "sh bash", "elixir": "ex exs", "haskell": "hs", "css": "css", "html": "html", "json": "json",
        "yaml": "yml yaml",
    }.items()
    for suffix in suffixes.split()
}  # fmt: skip


def language_of(path: str) -> str | None:
    return LANGUAGES.get(path.rpartition(".")[2].lower())


def find(pattern: str, source: str, language: str) -> list[tuple[int, int]]:
    """The first and last line of each matching node."""
    spans = [node.range() for node in _parse(source, language).find_all(pattern=pattern)]
    return [(span.start.line + 1, span.end.line + 1) for span in spans]


def fault(pattern: str, paths: tuple[str, ...]) -> str:
    """Why the pattern is valid in none of the languages that the paths name (or, naming none, in any)."""
    endings = {word for path in paths for word in re.findall(r"\w+", path.rpartition("/")[2].partition(".")[2])}
    named = {LANGUAGES[ending] for ending in endings if ending in LANGUAGES}
    # ast-grep accepts a pattern with unbalanced brackets, which then matches nothing.
    bare = re.sub(r"\"[^\"]*\"|'[^']*'", "", pattern)
    if any(bare.count(opening) != bare.count(closing) for opening, closing in ("()", "[]", "{}")):
        return "its brackets do not balance"
    cause = ""
    for language in sorted(named or set(LANGUAGES.values())):
        try:
            find(pattern, "", language)
            return ""
        except RuntimeError as error:
            cause = " ".join(str(error).split())
    return cause


def _parse(source: str, language: str) -> Any:
    from ast_grep_py import SgRoot

    return SgRoot(source, language).root()
