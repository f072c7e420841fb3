"""Building values from PyYAML's events. Its own composer recurses without a limit and cannot count aliases."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import yaml

from edikt_git.errors import MalformedError
from edikt_git.parsed import MAX_DEPTH, TOO_DEEP, Map

MAX_NODES = 1_000_000
NULLS = ("", "~", "null", "Null", "NULL")

Child = tuple[Any, int, int]  # A value, its line, and how many levels it has.


class Unfinished(NamedTuple):
    """A mapping or list whose end has not been read yet."""

    value: Map | list[Any]
    line: int
    anchor: str | None
    siblings: list[Child]
    nodes_before: int


def read(text: str, file: str) -> Any:
    try:
        return _build(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), file)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise MalformedError(file, line, f"not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise MalformedError(file, line, f"not valid YAML: {error.reason}") from None


def _build(events: Iterable[Any], file: str) -> Any:
    top: list[Child] = []
    unfinished: list[Unfinished] = []
    children, nodes = top, 0
    anchors: dict[str, tuple[Any, int, int]] = {}  # The value, its number of nodes, and its depth.
    for event in events:
        kind, line = type(event).__name__, event.start_mark.line + 1
        if kind == "ScalarEvent":
            if event.tag and not event.tag.startswith("tag:"):
                raise MalformedError(file, line, "YAML reads a leading ! as a tag; put the value in quotes")
            value = None if not event.style and event.value in NULLS else event.value
            anchor, size, depth = event.anchor, 1, 0
            nodes += 1
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            if len(unfinished) >= MAX_DEPTH:
                raise MalformedError(file, line, TOO_DEEP)
            value = Map(line) if kind == "MappingStartEvent" else []
            unfinished.append(Unfinished(value, line, event.anchor, children, nodes))
            children, nodes = [], nodes + 1
            continue
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            value, line, anchor, siblings, nodes_before = unfinished.pop()
            _fill(value, children, file)
            depth = 1 + max((levels for _, _, levels in children), default=0)
            children, size = siblings, nodes - nodes_before
        elif kind == "AliasEvent":
            if event.anchor not in anchors:
                raise MalformedError(file, line, f"*{event.anchor} is no known alias; put a glob in quotes")
            (value, size, depth), anchor = anchors[event.anchor], None
            if len(unfinished) + depth > MAX_DEPTH:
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


def _fill(node: Map | list[Any], children: list[Child], file: str) -> None:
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
                if isinstance(merged, Map):
                    node.update({name: each for name, each in merged.items() if name not in node})
        else:
            node[key], node.lines[key] = value, line
