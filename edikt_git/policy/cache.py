"""Parsed policy, kept by the ids of what it was parsed from. Always safe to delete."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import TypeVar

import msgspec

from edikt_git import files
from edikt_git.git.repo import Repo

T = TypeVar("T")
KEPT = 64


@cache
def _build() -> str:
    """A stamp that changes with every upgrade, also with one that keeps the version number."""
    here = os.path.dirname(__file__)
    sources = (
        e for folder in (here, f"{here}/governance") for e in os.scandir(folder) if e.name.endswith(".py")
    )
    return str(max(entry.stat().st_mtime_ns for entry in sources))


def cached(repo: Repo, key: object, shape: type[T], parse: Callable[[], T]) -> T:
    name = sha256(ascii((_build(), shape.__name__, key)).encode())
    folder = os.path.join(repo.home, "cache")
    path = os.path.join(folder, name.hexdigest())

    def seal(payload: bytes) -> bytes:
        return sha256(name.digest() + payload).digest() + payload

    with suppress(OSError, msgspec.DecodeError):
        if (data := files.read(path)) == seal(data[32:]):
            return msgspec.msgpack.decode(data[32:], type=shape)
    value = parse()
    with suppress(OSError, UnicodeError):
        files.write(path, seal(msgspec.msgpack.encode(value)))
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime)[:-KEPT]:
            os.unlink(entry)
    return value
