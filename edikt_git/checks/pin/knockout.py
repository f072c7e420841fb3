"""One source file without an item's work, in a form that still loads.

What was there before is as it was. What is new stays, so that tests can import it, with empty functions.
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from ast_grep_py import SgRoot

from edikt_git.source import outline as code
from edikt_git.source.emptying import emptied
from edikt_git.source.languages import language_of
from edikt_git.source.outline import Definition, Node

Role = Literal["function", "holder", "import", "value", "action", "other"]
Splice = tuple[int, int, str]

BODY = re.compile(r"(?:class_|enum_)?body(?:_statement|_declarations)?|(?:statement_)?block|declaration_list")
IMPORT = re.compile(r"import|use_declaration|using_directive")
REQUIRE = re.compile(r"(?:(?:const|let|var)\b[^=]*= *)?require(?:_relative)?\b")
EXPORTS = re.compile(r"module\.exports\b|export (?:type )?[{*]|__all__\b")
VALUE = re.compile(r"(?:(?:var|const) (\w+)[^=(\n]*?|[^=(:\n]*?([\w.$]+)(?: *:[^=\n]+?)?) *=(?![=>]) *")
ACTION = re.compile(r"(?:expression|for|for_in|if)_statement|call")
FOR_TESTS = re.compile(r"#\[cfg\(test\)\]")


class Attempt(NamedTuple):
    """How much is undone. Each is tried where the one before it did not build."""

    headings: bool  # Signatures, constants and statements outside functions are undone too.
    stops: bool  # An emptied function stops the test, where it has no value to give.


ATTEMPTS = (Attempt(True, False), Attempt(False, False), Attempt(False, True))


class Statement(NamedTuple):
    role: Role
    name: str
    heading: str  # Tells namesakes apart.
    start: int
    end: int
    node: Node  # Of a holder, its body.
    function: Definition | None = None


def knocked_out(path: str, old: str, new: str, names: Collection[str] | None, attempt: Attempt) -> str:
    """With `names`, only those functions, types and constants are the item's."""
    before, after = _Source(path, old), _Source(path, new)
    splices = _Undoing(before, after, attempt).body(before.root if old else None, after.root, names)
    text, done = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        text += [new[done:start], replacement]
        done = end
    whole = "".join([*text, new[done:]])
    return _without_unused_imports(whole) if after.language == "go" and text else whole


def same_code(path: str, old: str, new: str) -> bool:
    """Whether two versions differ only in comments, docstrings and layout."""
    return list(_shape(_Source(path, old).root)) == list(_shape(_Source(path, new).root))


def _shape(root: Node) -> Iterator[tuple[int, str]]:
    waiting = [(0, root)]
    while waiting:
        depth, node = waiting.pop()
        kind, inside = node.kind(), node.children()
        if "comment" not in kind and not (kind == "expression_statement" and _is_docstring(inside)):
            whole = depth and (not inside or "string" in kind)
            yield depth, node.text() if whole else kind
            waiting += [] if whole else [(depth + 1, child) for child in inside]


def _is_docstring(children: list[Node]) -> bool:
    return len(children) == 1 and children[0].kind() == "string"


def _span(node: Node) -> tuple[int, int]:
    where = node.range()
    return where.start.index, where.end.index


class _Source:
    def __init__(self, path: str, text: str) -> None:
        language = language_of(path)
        assert language
        self.text, self.language, self.root = text, language.name, SgRoot(text, language.name).root()
        self.definitions = {definition.span: definition for definition in code.outline(path, text) or ()}

    def statements(self, body: Node | None) -> list[Statement]:
        found, marked = [], None
        for node in body.named_children() if body else ():
            start, end = _span(node)
            if node.kind() in code.MARKS:
                marked = start if marked is None else marked
            elif "comment" not in node.kind():
                found += self._read(node, start if marked is None else marked, end)
                marked = None
        return found

    def _read(self, node: Node, start: int, end: int) -> list[Statement]:
        text, kind = self.text[start:end], node.kind()
        if FOR_TESTS.match(text):
            return []
        name, bodies, waiting = "", [], [node]
        while waiting:
            inner = waiting.pop()
            if (found := self.definitions.get(_span(inner))) and found.kind != "type":
                heading = self.text[start : found.body[0] if found.body else end]
                return [Statement("function", found.name, heading, start, end, node, found)]
            name = name or (found.name if found else "")
            is_body = inner.kind() == "object" or (inner is not node and BODY.fullmatch(inner.kind()))
            if is_body and (name or self._has_function(inner)):
                bodies.append(inner)
            else:
                waiting += reversed(inner.named_children())
        if bodies:
            heading = " ".join(self.text[_span(node)[0] : _span(bodies[0])[0]].split())
            name = name or heading
            return [Statement("holder", name, f"{heading} {n}", start, end, b) for n, b in enumerate(bodies)]
        role: Role = "other"
        if IMPORT.search(kind) or REQUIRE.match(text):
            role = "import"
        elif name or EXPORTS.match(text):
            pass
        elif value := VALUE.match(text):
            return [Statement("value", value[1] or value[2], value[0], start, end, node)]
        elif ACTION.fullmatch(kind) and "(" in text and not re.search(r"\bimport\b|^\w+ *:", text):
            role = "other" if _is_docstring(node.children()) else "action"
        return [Statement(role, name or text, text, start, end, node)]

    def _has_function(self, node: Node) -> bool:
        start, end = _span(node)
        return any(start <= a and b <= end and d.kind == "function" for (a, b), d in self.definitions.items())

    def margin(self, at: int) -> str:
        return self.text[self.text.rfind("\n", 0, at) + 1 : at]


def _pairs(olds: list[Statement], news: list[Statement]) -> dict[int, int]:
    """For each new statement, the old one that it is a version of."""
    paired: dict[int, int] = {}
    for exact in (True, False):
        free: dict[tuple[str, ...], list[int]] = {}
        for index in sorted(set(range(len(olds))) - set(paired.values()), reverse=True):
            old = olds[index]
            free.setdefault((old.role, old.name, old.heading * exact), []).append(index)
        for index, new in enumerate(news):
            if index not in paired and (alike := free.get((new.role, new.name, new.heading * exact))):
                paired[index] = alike.pop()
    return paired


class _Undoing(NamedTuple):
    old: _Source
    new: _Source
    attempt: Attempt

    def body(self, before: Node | None, after: Node, names: Collection[str] | None) -> Iterator[Splice]:
        olds, news = self.old.statements(before), self.new.statements(after)
        paired = _pairs(olds, news)
        for index, now in enumerate(news):
            was, ours = olds[paired[index]] if index in paired else None, names is None or now.name in names
            if now.role == "holder":
                yield from self.body(was.node if was else None, now.node, None if ours else names)
            elif ours and now.function:
                yield from self._function(was, now)
            elif ours and self.attempt.headings and was and now.role == "value":
                yield (
                    now.start + len(now.heading),
                    now.end,
                    self.old.text[was.start + len(was.heading) : was.end],
                )
            elif ours and self.attempt.headings and before and not was and now.role == "action":
                yield now.start, now.end, "pass" if self.new.language == "python" else ""
        yield from self._removed(olds, news, paired, after, names is None and self.attempt.headings)

    def _function(self, was: Statement | None, now: Statement) -> Iterator[Splice]:
        if not now.function or now.function.kind == "test" or not (body := now.function.body):
            if was and now.function and now.function.kind != "test" and self.attempt.headings:
                yield now.start, now.end, self.old.text[was.start : was.end]
        elif not was or not was.function or not was.function.body:
            heading = self.new.margin(now.start) + now.heading
            yield *body, emptied(self.new.language, heading, self.new.text[slice(*body)], self.attempt.stops)
        elif self.attempt.headings:
            exported = (
                "export " if now.heading.startswith("export ") and not was.heading.startswith("export ") else ""
            )
            yield now.start, now.end, exported + self.old.text[was.start : was.end]
        else:
            yield *body, self.old.text[slice(*was.function.body)]

    def _removed(
        self, olds: list[Statement], news: list[Statement], paired: dict[int, int], body: Node, actions: bool
    ) -> Iterator[Splice]:
        """What the work took away comes back, or the restored code would fail for want of it."""
        places = {old: news[new] for new, old in paired.items()}
        imported = {word for now in news if now.role == "import" for word in re.findall(r"\w+", now.heading)}
        defined = {now.name for now in news}
        comma, missing = "," if body.kind() == "object" else "", list[str]()
        for index, (was, following) in enumerate(pairwise([*olds, None])):
            assert was
            text = self.old.text[was.start : was.end]
            if index in places:
                margin = self.new.margin(start := places[index].start)
                yield from ((start, start, f"{each}{comma}\n{margin * margin.isspace()}") for each in missing)
                missing = []
            elif was.role == "import":
                missing += _lost_imports(text, imported)
            elif was.role == "action":
                missing += [text] if actions else []
            elif (
                was.name not in defined
                and was.name != text
                and not (following and following.start == was.start)
            ):
                missing.append(text)
        end = news[-1].end if news else _span(body)[1] - self.new.text.endswith("}", 0, _span(body)[1])
        margin = self.new.margin(news[-1].start) if news else ""
        yield from ((end, end, f"{comma}\n{margin * margin.isspace()}{each}") for each in missing)


def _lost_imports(statement: str, imported: set[str]) -> list[str]:
    """Most languages refuse a name that is imported twice, so a list is cut down to the others."""
    listed = re.fullmatch(r"(?s)([^{(]*(?<!require)[{(])([^{}()]*)([})].*)", statement)
    if not listed:
        return [] if imported.issuperset(re.findall(r"\w+", statement)) else [statement]
    entries = (entry.strip() for entry in re.split(r"[,\n]", re.sub(r"(?:#|//).*", "", listed[2])))
    lost = [entry for entry in entries if not imported.issuperset(re.findall(r"\w+", entry))]
    return [listed[1] + (";" if '"' in listed[2] else ",").join(lost) + listed[3]] if lost else []


def _without_unused_imports(text: str) -> str:
    """Go does not build with one. A package whose name is not its folder's is left as it is."""
    first = re.search(r"(?m)^(?:func|type|var|const)\b", text)
    head, rest = text[: first.start() if first else 0], text[first.start() if first else 0 :]

    def blanked(found: re.Match[str]) -> str:
        name = found["alias"] or re.sub(r"/v\d+$", "", found["path"]).rpartition("/")[2]
        used = not name.isidentifier() or name in ("_", "C") or re.search(rf"(?m)^(?!\s*//).*\b{name}\.", rest)
        return found[0] if used else f'_ "{found["path"]}"'

    return re.sub(r'(?:\b(?!import\b)(?P<alias>\w+) +|(?<!\. ))"(?P<path>[\w./-]+)"', blanked, head) + rest
