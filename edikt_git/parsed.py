"""What parsed YAML and JSON are made of, and how deep they may be."""

from typing import Any

MAX_DEPTH = 100
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class Map(dict[str, Any]):
    """A YAML mapping, with its first line and the line of each key."""

    __slots__ = ("line", "lines")

    def __init__(self, line: int = 1) -> None:
        self.line = line
        self.lines: dict[str, int] = {}
