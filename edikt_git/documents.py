"""Reading text, YAML and JSON, with limits on size and depth."""

import json
import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from typing import Any

from edikt_git import files
from edikt_git.errors import MalformedError
from edikt_git.parsed import MAX_DEPTH, TOO_DEEP
from edikt_git.parsed import Map as Map

MAX_BYTES = 16 << 20
WIDE_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)  # The mark of UTF-32LE starts with that of UTF-16LE.
# Three ASCII characters of two or four bytes each, at the start or the end of a line.
WIDE_LINE = rb"\n(?:\0{1,3}[\t -~]){3}\0|(?:\0{1,3}[\t -~]){3}\0{,3}(?:[\r\n]|\Z)"
PADDING = b"\0" * 5  # Most binary formats have five NULs in a row, and no text does.
SAMPLE = 8000  # As many bytes as git reads to tell text from binary.


def as_text(data: bytes) -> str:
    """A user's content or a program's output as UTF-8, with U+FFFD for other bytes. Paths take os.fsdecode."""
    return data.decode(errors="replace").removeprefix("\ufeff")


def decode(data: bytes, file: str) -> str:
    """A tracker or policy file as text, with every line end as a newline."""
    if (nul := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, nul) + 1
        raise MalformedError(file, line, "holds a NUL byte, as UTF-16 does; save it as UTF-8 text")
    return as_text(data).replace("\r\n", "\n").replace("\r", "\n")


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def is_wide(data: bytes) -> bool:
    """Whether any of the data is UTF-16 or UTF-32, which we do not read. PowerShell's `>>` appends UTF-16."""
    if data.startswith(WIDE_MARKS):
        return True
    nul = data.find(b"\0")
    return nul >= 0 and PADDING not in data and bool(re.search(WIDE_LINE, data[nul : nul + SAMPLE]))


def is_binary(data: bytes) -> bool:
    """Unlike in git, UTF-16 and text with a stray NUL do not count as binary."""
    return b"\0" in data[:SAMPLE] and not is_wide(data) and (PADDING in data or not is_utf8(data))


def wide_file(path: str) -> str:
    """The message for a file in UTF-16 or UTF-32."""
    return f"{path} holds UTF-16 or UTF-32, which is not read; save it as UTF-8"


def frontmatter(text: str) -> tuple[str, int] | None:
    """The YAML between the opening `---` lines, padded to keep line numbers, and where the body starts."""
    if not (opening := re.match(r"\s*---[ \t]*\n", text)):
        return None
    if not (closing := re.compile(r"^---[ \t]*$", re.M).search(text, opening.end())):
        return None
    return "\n" * opening[0].count("\n") + text[opening.end() : closing.start()], closing.end()


def load_yaml(text: str, file: str) -> Any:
    """Maps, lists, None and strings. Scalars stay text, so `1.10` is no number and `true` is a command."""
    from edikt_git import yaml_reader  # Slow to import, and most commits find the parsed config in the cache.

    return yaml_reader.read(text, file)


def load_json(text: str, file: str, line: int = 1) -> Any:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise MalformedError(file, line + error.lineno - 1, f"not valid JSON: {error.msg}") from None
    except RecursionError:
        raise MalformedError(file, line, TOO_DEEP) from None
    except ValueError as error:
        raise MalformedError(file, line, f"not valid JSON: {error}") from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [node for node in level if isinstance(node, dict | list)]
        if not nested:
            return value
        level = [child for node in nested for child in (node.values() if isinstance(node, dict) else node)]
    raise MalformedError(file, line, TOO_DEEP)


def read_file(path: str, name: str = "") -> str:
    if os.path.getsize(path) > MAX_BYTES:
        raise MalformedError(name or path, 1, f"larger than the limit of {MAX_BYTES >> 20} MB")
    return decode(files.read(path), name or path)
