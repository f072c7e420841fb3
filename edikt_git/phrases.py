"""Counts, lists and times, as every message words them."""

import time
from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(names: Iterable[str], limit: int = 3) -> str:
    listed = list(names)
    return ", ".join(listed[:limit]) + (f" and {len(listed) - limit} more" if listed[limit:] else "")


def stamp(seconds: float | None = None) -> str:
    """That moment, or now."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds and max(0, min(seconds, 1 << 37))))


def quoted(word: str) -> str:
    """For a shell, always in quotes: in a pattern, shlex's bare words would not do."""
    return "'" + word.replace("'", "'\\''") + "'"


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
