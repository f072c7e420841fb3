"""The definitions and tests in one source file, as ast-grep parses it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

from msgspec import Struct

from edikt_git.trace.languages import Language, language_of
from edikt_git.trace.paths import is_test
from edikt_git.trace.sentences import words

Node = Any  # ast-grep's, which must not be imported before there is code to read.
Span = tuple[int, int]

BLOCKS = words("""
    block statement_block statement_list function_body statements body_statement do_block block_body
    arrow_expression_clause
""")
CLOSURES = ("arrow_function", "function_expression")
HOLDERS = (
    "variable_declarator",
    "pair",
    "assignment_expression",
    "field_definition",
    "public_field_definition",
)
MARKS = ("decorator", "attribute_item")
MAX_STUB = 6  # Statements.

UNFINISHED = (
    r"(?i:not[ _]?(?:yet[ _]?)?implemented|unimplemented|\btodo\b|\bfixme\b|\btbd\b|\bstub|placeholder"
    r"|implement (?:me|this|later)|coming soon)"
)
STOPS = r"(?:raise|throw|panic|todo!|unimplemented!|fatalError|preconditionFailure|fail|abort)"
NOTHING = (
    r"(?:None|nil|null!?|undefined|default!?|[Ff]alse|0(?:\.0)?|-1|\"\"|''|\[:?\]|\{\}|\(\)|vec!\[\]"
    r"|Task\.CompletedTask"
    r"|(?:dict|list|set|tuple|(?:Default|Vec|String|HashMap)::(?:default|new)|[\w.]+\.(?:[eE]mpty\w*|of)"
    r"|new \w*(?:List|Map|Set)(?:<.*>)?)\(\)"
    r"|[sS]tring\.Empty|NotImplemented|&?[\w.\[\]*]+\{\})(?: as \w+)?"
)
CONSTANT = rf"(?:{NOTHING}|[Tt]rue|[\d.]+|\"[^\"{{$\\]*\"|'[^']*'|\w+)"
WRAPPED = r"(?:return\b ?)?(?:(?:Ok|Some|Promise\.resolve|Task\.FromResult)\()?(?:{0}(?:, ?{0})*)?\)?"
PATTERNS = {
    "placeholder": rf"(?:{STOPS}\b|(?:todo|unimplemented)!|return\b.*(?:Err|errors\."
    rf"|reject)).*(?:{UNFINISHED}|UnsupportedOperation)"
    r"|(?:todo|unimplemented)!.*|fatalError\(\)",
    "inert": r"|pass|\.\.\.|[rfb]?(?:\"\"\"|''').*|(?:let )?_(?:, _)* = [\w, ]+|del [\w, ]+|void \w+"
    r"|t\.(?:Parallel|Helper)\(\)",
    "prints": r"(?:print|println!?|eprintln!|puts|warn|console\.\w+|fmt\.Print\w*|t\.Logf?|Console\.Write\w*"
    r"|System\.out\.print\w*"
    r"|(?:self\.|this\.)?_?(?i:log|logger|logging)\.\w+)[ (].*",
    "nothing": WRAPPED.format(NOTHING),
    "constant": WRAPPED.format(CONSTANT),
    "unfinished": UNFINISHED,
    "asserts": r"[^({\n]*?(?:(?i:assert|expect|verif|check|requir|should|must|ensure|validate|fail|raises"
    r"|throw|panic|snapshot|match))"
    r"|(?s:.*)\)\s*\.(?i:should|must|expect|assert|andExpect|verify)",
    # Such as `assert True`, `expect(1).toBe(1)` and `assert.True(t, true)`.
    "vacuous": r"(?i)(?![^(]*(?:fail|throw|raise))(?=[\w.#]*(?:assert|expect|require))[\w.#]++!?"
    r"(?:[\s(),=]|true\b|[\d.]++(?![a-z])|t,|\"[^\"{]*\"|'[^'{]*'|\.(?:to|is)\w*+|\b(?:be|eq|is)\b)++",
}  # fmt: skip


class Definition(Struct, frozen=True):
    """Lines count from 1. Spans are offsets into the text; a body's span has its braces, if it has any."""

    name: str
    kind: Literal["function", "type", "test"]
    line: int  # Of its name.
    span: Span
    body: Span | None = None  # None where it is only declared, or is meant to be left empty.
    hollow: str = ""  # What is wrong with its body, as the end of a sentence: "is empty".
    placeholder: bool = False  # The body itself says that it is unfinished.
    skipped: bool = False
    assertions: int = 0


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern or "(?!)")


def _is(name: str, text: str) -> bool:
    return bool(_compiled(PATTERNS[name]).fullmatch(text))


def _parse(language: Language, text: str) -> Node:
    from ast_grep_py import SgRoot

    return SgRoot(text, language.name).root()


def _all(node: Node, kinds: frozenset[str]) -> list[Node]:
    return list(node.find_all(any=[{"kind": kind} for kind in sorted(kinds)]))


def _span(node: Node) -> Span:
    where = node.range()
    return where.start.index, where.end.index


def outline(path: str, text: str) -> tuple[Definition, ...] | None:
    """Every named function, type and test, in order. None if the language is not one that we read."""
    if not (language := language_of(path)):
        return None
    return _File(language, text, is_test(path)).definitions()


def declares(path: str, text: str, spelling: str) -> bool | None:
    """Whether a variable, field, key or alias has a name that matches. None if that cannot be told."""
    if not (language := language_of(path)):
        return None
    root = _parse(language, text)
    for node in root.find_all(regex=f"(?i)^[:#]?(?:{spelling})$"):
        parent, after = node.parent(), node.next()
        if any(outer.kind() == "ERROR" for outer in node.ancestors()):
            return None
        if parent is None or parent.kind() not in language.values:
            continue
        if parent.kind() in ("member_expression", "attribute", "expression_list"):  # `a.name = …`
            after = parent.next()
            if after and after.text() in ("=", ":="):
                return True
        elif parent.kind() == "argument_list":  # `attr_reader :name`
            if node.kind() == "simple_symbol":
                return True
        elif parent.kind() == "export_specifier":  # Only `as name` makes a name.
            if node.prev():
                return True
        elif not ((before := node.prev()) and before.text() in ("=", ":")):
            return True
    return False


def is_blank(path: str, text: str) -> bool:
    """Whether a file holds nothing but comments."""
    if not text.strip() or len(text) > 2000 or not (language := language_of(path)):
        return not text.strip()
    nodes = _parse(language, text).named_children()
    return all("comment" in n.kind() or "package" in n.kind() or _is("inert", n.text()) for n in nodes)


class _File:
    def __init__(self, language: Language, text: str, testing: bool) -> None:
        self.language, self.text, self.testing = language, text, testing
        self.root = _parse(language, text)

    def definitions(self) -> tuple[Definition, ...]:
        language = self.language
        found: list[tuple[Node, Node | None, Node | None, str]] = []  # Node, name, body and heading.
        skipped: list[Span] = []
        exempt: list[Span] = []
        tests: set[int] = set()
        by_call = self.testing and language.test_call
        testable = self.testing or _compiled(language.test_mark).search(self.text)
        calls = [(_span(call), call) for call in _all(self.root, language.calls)] if testable else []
        for node in _all(self.root, language.functions | language.types):
            if node.is_named() and (name := _name(node)):
                body = _body(node)
                heading = self._heading(node, body)
                named = self.testing and _compiled(language.test_name).match(name.text())
                if node.kind() in language.functions and "fixture" not in heading:
                    tests.update([len(found)] if named or _compiled(language.test_mark).search(heading) else [])
                found.append((node, name, body, heading))
        for (start, end), call in calls if by_call else ():
            test = _compiled(language.test_call).match(self.text, start, end)
            if test or _compiled(language.suite_call).match(self.text, start, end):
                title, body = _block(call)
                heading = self._heading(call, body)
                if (
                    test
                    and (body or (title and not title.next_all()[1:]))
                    and call.parent().kind() not in language.calls
                ):
                    tests.add(len(found))
                    found.append((call, title, body, heading))
                elif body and _compiled(language.skip_mark).search(heading):
                    skipped.append((start, end))
        for node, _, _, heading in found:
            skipped += [_span(node)] if tests and _compiled(language.skip_mark).search(heading) else []
            exempt += [_span(node)] if _compiled(language.exempt).search(heading) else []
        if tests and self._skips(self.root):
            skipped.append((0, len(self.text)))
        asserting = (
            self._assertions(calls, [each for n, each in enumerate(found) if n not in tests]) if tests else []
        )
        definitions = []
        for n, (node, name, body, heading) in enumerate(found):
            span, line = _span(node), (name or node).range().start.line + 1
            title = name.text().strip("\"'`") if name else ""
            if node.kind() in language.types:
                definitions.append(Definition(title, "type", line, span, body and _span(body)))
            elif n in tests:
                count = bisect_left(asserting, span[1]) - bisect_left(asserting, span[0] + 1)
                count += bool(re.search(r"should_panic|[eE]xpected(?:Exception| ?=)", heading))
                hollow, placeholder = self._hollow(node, body)
                hollow = hollow or ("" if count else "asserts nothing")
                off = _within(span, skipped) or bool(body and self._skips(body))
                definitions.append(
                    Definition(title, "test", line, span, body and _span(body), hollow, placeholder, off, count)
                )
            elif _within(span, exempt) or not (body or language.name == "ruby"):
                definitions.append(Definition(title, "function", line, span))
            else:
                inside = _span(body) if body else (span[1] - len("end"),) * 2
                definitions.append(Definition(title, "function", line, span, inside, *self._hollow(node, body)))
        return tuple(sorted(definitions, key=lambda definition: definition.span))

    def _heading(self, node: Node, body: Node | None) -> str:
        """Its decorators, and its own text up to the body."""
        start, end = _span(node)
        marks, before = [], node.prev()
        while before and (before.kind() in MARKS or "comment" in before.kind()):
            marks += [before.text()] if before.kind() in MARKS else []
            before = before.prev()
        return "\n".join([*marks, self.text[start : _span(body)[0] if body else end]])

    def _skips(self, body: Node) -> bool:
        skip = _compiled(self.language.skip_statement)
        return any(skip.match(self.text, *_span(statement)) for statement in _statements(body))

    def _assertions(
        self, calls: list[tuple[Span, Node]], helpers: list[tuple[Node, Node, Node, str]]
    ) -> list[int]:
        """Where each call starts that can fail a test, itself or through a function of this file."""
        usual, own = _compiled(PATTERNS["asserts"]), _compiled(self.language.assertion)
        texts: dict[int, str] = {}
        for (start, end), _ in calls:  # The outermost of a chain comes first.
            texts.setdefault(start, self.text[start : min(end, start + 400)])
        found = {s for s, text in texts.items() if (usual.match(text) or own.match(text))}
        places = sorted(start for start in found if not _is("vacuous", texts[start].rstrip(";")))
        for _ in range(2):
            spans = ((name.text(), _span(node)) for node, name, *_ in helpers)
            names = {name for name, (a, b) in spans if bisect_left(places, b) > bisect_left(places, a)}
            callers = (s for s, text in texts.items() if text.partition("(")[0].rpartition(".")[2] in names)
            places = sorted({*places, *callers})
        return places

    def _hollow(self, node: Node, body: Node | None) -> tuple[str, bool]:
        statements = _statements(body) if body else []
        said: list[str] = []
        printed = False
        for statement in statements[:MAX_STUB]:
            start, end = _span(statement)
            text = " ".join(self.text[start : min(end, start + 300)].split()).rstrip(";")
            if _is("prints", text):
                printed = True
            elif not _is("inert", text):
                said.append(text)
                break
        else:
            if statements[MAX_STUB:]:
                return "", False
        last = said[0] if said else ""
        if last and statement is not statements[-1] and not re.match(rf"return\b|{STOPS}\b|todo!", last):
            return "", False
        if _compiled(PATTERNS["placeholder"]).match(last):
            return "only " + _does(last), True
        if not _is("constant", last) or node.find(kind="ERROR"):
            return "", False
        start, end = _span(node)
        own = self.text[start : self.text.find("\n", end) % (len(self.text) + 1)]
        admits = bool(_compiled(UNFINISHED).search(own.partition("(")[2] or own))
        if admits or (not printed and _is("nothing", last)):
            return ("only " + _does(last) if last else "only prints" if printed else "is empty"), admits
        return "", False


def _does(statement: str) -> str:
    verb, _, rest = statement.partition(" ")
    if verb in ("raise", "throw", "return"):
        return f"{verb}s {rest[:60]}".strip()
    return f"holds `{statement[:60]}`"


def _within(span: Span, outers: list[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in outers)


def _name(node: Node) -> Node | None:
    if node.kind() not in CLOSURES:
        return node.field("name")
    if (holder := node.parent()).kind() not in HOLDERS:
        return None
    name = holder.named_children()[0] if not holder.field("name") else holder.field("name")
    return name.field("property") or name


def _body(node: Node) -> Node | None:
    return node.field("body") or next((n for n in node.named_children() if n.kind() in BLOCKS), None)


def _block(call: Node) -> tuple[Node | None, Node | None]:
    """The title and the body of a call such as `it("adds", () => {})`."""
    given = arguments.named_children() if (arguments := call.field("arguments")) else []
    closure = next((node.field("body") for node in given if node.kind() in CLOSURES), None)
    return (given[0] if given and "string" in given[0].kind() else None), closure or call.field("block")


def _statements(body: Node) -> list[Node]:
    def inside(node: Node) -> Iterator[Node]:
        for child in node.named_children():
            if child.kind() in BLOCKS:
                yield from inside(child)
            elif "comment" not in child.kind() and child.kind() != "block_parameters":
                yield child

    return list(inside(body)) if body.kind() in BLOCKS or body.parent() is None else [body]
