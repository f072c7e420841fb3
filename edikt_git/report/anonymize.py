"""A report without names, paths or titles."""

from collections import Counter
from typing import Any

from edikt_git.report.terminal import Json

# Only these keep their text: our own words, dates and commit ids. Any key added later is hidden by default.
PUBLIC = {
    "verdict", "kind", "status", "assurance", "item", "date", "covered_by", "rung", "type", "posture", "tried",
    "commit", "proven_at", "broke_at", "fetch",
}  # fmt: skip
NUMBERED = {
    "file",
    "id",
    "title",
    "author",
    "rule",
    "topic",
    "directive",
    "name",
    "old",
    "new",
    "origin",
    "range",
}


def anonymized(report: Json, own_words: tuple[str, ...]) -> Json:
    """A name becomes a number, the same wherever it recurs. Free text goes, unless it is in `own_words`."""
    numbers: dict[tuple[str, str], int] = {}
    taken: Counter[str] = Counter()

    def hide(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: hide(inner, name) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [hide(inner, key) for inner in value if key != "notices" or inner in own_words]
        if not value or not isinstance(value, str) or key in PUBLIC or value in own_words:
            return value
        if key not in NUMBERED:
            return "" if key in ("detail", "output") else "(hidden)"
        if (key, value) not in numbers:
            taken[key] += 1
            numbers[key, value] = taken[key]
        return f"{key}-{numbers[key, value]}"

    return dict(hide(report, ""))
