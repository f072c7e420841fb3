"""Reading text, YAML and JSON as people save them, with limits on size and depth."""

import json
import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from typing import Any

from edikt_git import files
from edikt_git.errors import MalformedError

MAX_BYTES = 16 << 20
MAX_DEPTH = 100
MAX_NODES = 1_000_000
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
WIDE_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)  # The mark of UTF-32LE starts with that of UTF-16LE.
# Three ASCII characters of two or four bytes each, at the start or the end of a line.
WIDE_LINE = rb"\n(?:\0{1,3}[\t -~]){3}\0|(?:\0{1,3}[\t -~]){3}\0{,3}(?:[\r\n]|\Z)"
PADDING = b"\0" * 5  # Most binary formats have it, and no text does.
SAMPLE = 8000  # As many bytes as git reads to tell text from binary.


class Map(dict[str, Any]):
    """A YAML mapping, with its first line and the line of each key."""

    __slots__ = ("line", "lines")

    def __init__(self, line: int = 1) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


def as_text(data: bytes) -> str:
    """A user's content or a program's output as UTF-8, with U+FFFD for other bytes. Paths take os.fsdecode."""
    return data.decode("utf-8-sig", "replace")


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
    """Maps, lists, None and strings. Scalars stay text, so `1.10` and `verify: true` mean what they say."""
    import yaml  # Slow to import, and most commits find the parsed config in the cache.

    try:
        return _build(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), file)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise MalformedError(file, line, f"not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise MalformedError(file, line, f"not valid YAML: {error.reason}") from None


def _build(events: Any, file: str) -> Any:
    # Built from events because PyYAML's composer recurses without bound and cannot count aliases.
    top: list[Any] = []
    stack: list[tuple[Any, list[Any], str | None, int, int]] = []
    children, nodes = top, 0
    anchors: dict[str, tuple[Any, int, int]] = {}
    for event in events:
        kind, line = type(event).__name__, event.start_mark.line + 1
        if kind == "ScalarEvent":
            absent = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            value, anchor, size, depth = None if absent else event.value, event.anchor, 1, 0
            if event.tag and not event.tag.startswith("tag:"):
                raise MalformedError(file, line, "YAML reads a leading ! as a tag; put the value in quotes")
            nodes += 1
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            if len(stack) >= MAX_DEPTH:
                raise MalformedError(file, line, TOO_DEEP)
            stack.append((Map(line) if kind[0] == "M" else [], children, event.anchor, nodes, line))
            children, nodes = [], nodes + 1
            continue
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            value, outer, anchor, first, line = stack.pop()
            _fill(value, children, file)
            depth = 1 + max((child[2] for child in children), default=0)
            children, size = outer, nodes - first
        elif kind == "AliasEvent":
            if event.anchor not in anchors:
                raise MalformedError(file, line, f"*{event.anchor} is no known alias; put a glob in quotes")
            (value, size, depth), anchor = anchors[event.anchor], None
            if len(stack) + depth > MAX_DEPTH:
                raise MalformedError(file, line, TOO_DEEP)
            nodes += size
        else:
            continue
        if nodes > MAX_NODES:
            raise MalformedError(file, line, f"more than {MAX_NODES:,} nodes once aliases are expanded")
        if anchor:
            anchors[anchor] = value, size, depth
        children.append((value, line, depth))
    documents = [(value, line) for value, line, _ in top if value is not None]
    if len(documents) > 1:
        raise MalformedError(file, documents[1][1], "holds more than one YAML document")
    return documents[0][0] if documents else None


def _fill(node: Map | list[Any], children: list[tuple[Any, int, int]], file: str) -> None:
    if isinstance(node, list):
        node.extend(value for value, _, _ in children)
        return
    for (key, line, _), (value, _, _) in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key, str):
            raise MalformedError(file, line, "a key must be text")
        if key in node.lines:
            raise MalformedError(file, line, f"the key {key} is already on line {node.lines[key]}")
        if key == "<<":
            for merged in value if isinstance(value, list) else [value]:
                node.update({k: v for k, v in merged.items() if k not in node} if type(merged) is Map else {})
        else:
            node[key], node.lines[key] = value, line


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
