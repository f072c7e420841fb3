"""One piece of work that two files record counts once."""

from collections.abc import Collection

Name = tuple[str, str]  # An item's file and id.
SPRINT = "sprint-status.yaml"


def echoes(names: Collection[Name]) -> set[Name]:
    """The rows of a BMAD sprint file whose story, in that folder or below it, is among the names too."""
    stories = {
        (file[:end], id)
        for file, id in names
        if file.rpartition("/")[2] == f"{id}.md"
        for end in (0, *(n + 1 for n, letter in enumerate(file) if letter == "/"))
    }
    return {(file, id) for file, id in names if file.endswith(SPRINT) and (file[: -len(SPRINT)], id) in stories}
