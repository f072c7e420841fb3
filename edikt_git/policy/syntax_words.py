"""The holes and words of a syntax pattern. Reading these needs no parser."""

import re
from functools import cache

HOLE = r"\$\$\$(?:[A-Z_][A-Z\d_]*)?|\$\$?[A-Z_][A-Z\d_]*"


@cache
def keyword(pattern: str) -> str:
    """The longest word that every match holds, in lower case; empty if there is none."""
    return max(re.findall(r"\w+", re.sub(HOLE, " ", pattern).lower(), re.A), key=len, default="")
