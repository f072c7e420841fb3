"""Work that is recorded in two files counts once in totals."""

from collections.abc import Collection

Name = tuple[str, str]  # An item's file and id.
SPRINT = "sprint-status.yaml"


def echoes(names: Collection[Name]) -> set[Name]:
    """The rows of a BMAD sprint file whose story file, in that folder or below it, is also in `names`."""
    stories = {
        (file[:end], id)
        for file, id in names
        if file.rpartition("/")[2] == f"{id}.md"
        for end in (0, *(n + 1 for n, letter in enumerate(file) if letter == "/"))
    }
    return {(file, id) for file, id in names if file.endswith(SPRINT) and (file[: -len(SPRINT)], id) in stories}
