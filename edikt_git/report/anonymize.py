"""A report without names, paths or titles."""

import re
from collections import Counter
from typing import Any

from edikt_git.report.terminal import Json

# Only these keep their text: our own words, dates and commit ids. Any key added later is hidden by default.
PUBLIC = {
    "verdict", "kind", "status", "assurance", "item", "date", "covered_by", "rung", "type", "posture", "tried",
    "commit", "proven_at", "broke_at", "fetch", "strength", "code", "from", "to", "notes", "version",
}  # fmt: skip
# Each of these becomes a number, in the series of that name.
NUMBERED = {
    key: key
    for key in (
        "file", "id", "title", "author", "rule", "topic", "directive", "name", "old", "new", "origin", "range",
        "feature", "project", "target",
    )
} | {"files": "file", "who": "person", "pinned_by": "test"}  # fmt: skip
EMPTIED = {"detail": "", "output": "", "text": "", "forge": None}


def anonymized(report: Json, own_words: tuple[str, ...]) -> Json:
    """A name becomes a number, the same wherever it recurs. Free text goes, unless it is in `own_words`."""
    numbers: dict[tuple[str, str], int] = {}
    taken: Counter[str] = Counter()

    def hide(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: hide(inner, name) for name, inner in value.items()}
        if key == "flags":  # Without their values.
            return [flag[0] for given in value if (flag := re.match(r"--[a-z]+(?=[ =]|$)", given))]
        if isinstance(value, list | tuple):
            return [hide(inner, key) for inner in value if key != "notices" or inner in own_words]
        if not value or not isinstance(value, str) or key in PUBLIC or value in own_words:
            return value
        if not (series := NUMBERED.get(key)):
            return EMPTIED.get(key, "(hidden)")
        if (series, value) not in numbers:
            taken[series] += 1
            numbers[series, value] = taken[series]
        return f"{series}-{numbers[series, value]}"

    return dict(hide(report, ""))
