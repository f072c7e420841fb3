"""One tree object."""

import re
from functools import cache, cached_property

Child = tuple[bytes, bytes]  # Its mode and raw id.
FEW = 8  # After this many questions, reading every row is quicker.


@cache
def _patterns(size: int) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """For one row, and for a run of whole rows."""
    return re.compile(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % size), re.compile(rb"(?s)(?:[^\0]++\0.{%d})*+" % size)


class Folder:
    """History holds a version of a large folder for each commit, and is asked for a name or two in each."""

    def __init__(self, data: bytes, id_size: int) -> None:
        self.data, self.id_size, self.asked = data, id_size, 0

    @cached_property
    def entries(self) -> dict[str, Child]:
        """In git's order."""
        self.asked = FEW
        return {
            name.decode("utf-8", "surrogateescape"): (mode.lstrip(b"0"), oid)
            for mode, name, oid in _patterns(self.id_size)[0].findall(self.data)
        }

    def get(self, name: str) -> Child | None:
        self.asked += 1
        if self.asked > FEW:
            return self.entries.get(name)
        data, wanted = self.data, b" %s\0" % name.encode("utf-8", "surrogateescape")
        if (at := data.find(wanted)) < 0:
            return None
        before = _patterns(self.id_size)[1].match(data, 0, at)
        if not (before and (mode := data[before.end() : at]).isdigit()):  # It is the end of another name.
            return self.entries.get(name)
        return mode.lstrip(b"0"), data[at + len(wanted) : at + len(wanted) + self.id_size]
