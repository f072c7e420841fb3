"""The definitions and tests in one source file, as ast-grep parses it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from ast_grep_py import SgRoot
from msgspec import Struct

from edikt_git.phrases import words
from edikt_git.source.idioms import ADMITS, PATTERNS, STOPS
from edikt_git.source.languages import Language, language_of
from edikt_git.source.roles import is_test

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
MARKS, MAX_MARKS = ("decorator", "attribute_item"), 16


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


def parse(language: Language, text: str) -> Node:
    return SgRoot(text, language.name).root()


def _all(node: Node, kinds: frozenset[str]) -> list[Node]:
    return list(node.find_all(any=[{"kind": kind} for kind in sorted(kinds)]))


def span(node: Node) -> Span:
    where = node.range()
    return where.start.index, where.end.index


def outline(path: str, text: str) -> tuple[Definition, ...] | None:
    """Every named function, type and test, in order. None if the language is not one that we read."""
    if not (language := language_of(path)):
        return None
    return _File(language, text, is_test(path)).definitions()


def declares(path: str, text: str, spelling: str) -> bool | None:
    """Whether a variable, field, key or alias has a name that matches. None if the code there is broken."""
    language = language_of(path)
    assert language
    root = parse(language, text)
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
    nodes = parse(language, text).named_children()
    return all("comment" in n.kind() or "package" in n.kind() or _is("inert", n.text()) for n in nodes)


class _Found(NamedTuple):
    node: Node
    name: Node | None
    body: Node | None
    heading: str
    is_test: bool


class _File:
    def __init__(self, language: Language, text: str, testing: bool) -> None:
        self.language, self.text, self.testing = language, text, testing
        self.root = parse(language, text)
        testable = testing or _compiled(language.test_mark).search(text)
        self.calls = [(span(call), call) for call in _all(self.root, language.calls)] if testable else []
        self.found = [*self._named(), *self._called()]
        self.skipped, self.exempt = self._marked(language.skip_mark), self._marked(language.exempt)

    def definitions(self) -> tuple[Definition, ...]:
        listed = (each for each in self.found if each.is_test or each.node.kind() not in self.language.calls)
        return tuple(sorted(map(self._definition, listed), key=lambda definition: definition.span))

    def _named(self) -> Iterator[_Found]:
        language = self.language
        for node in _all(self.root, language.functions | language.types):
            if node.is_named() and (name := _name(node)):
                heading = self._heading(node, body := _body(node))
                by_name = self.testing and _compiled(language.test_name).match(name.text())
                test = (
                    by_name or _compiled(language.test_mark).search(heading)
                ) and "fixture" not in heading.partition("def ")[0]
                yield _Found(node, name, body, heading, bool(test) and node.kind() in language.functions)

    def _called(self) -> Iterator[_Found]:
        """Tests such as `it("adds", …)`, and the groups that hold them."""
        test_call, suite_call = _compiled(self.language.test_call), _compiled(self.language.suite_call)
        for where, call in self.calls if self.testing else ():
            if (test := test_call.match(self.text, *where)) or suite_call.match(self.text, *where):
                title, body = _block(call)
                # A title alone is a test that is yet to be written; with a function's name it is not.
                if body or (test and title and not title.next_all()[1:]):
                    yield _Found(call, title, body, self._heading(call, body), bool(test))

    def _marked(self, pattern: str) -> list[Span]:
        """The outermost of the definitions whose heading matches."""
        spans: list[Span] = []
        for where in sorted(span(each.node) for each in self.found if _compiled(pattern).search(each.heading)):
            spans += [] if spans and where[1] <= spans[-1][1] else [where]
        return spans

    def _definition(self, found: _Found) -> Definition:
        node, name, body, heading, is_test = found
        where, inside = span(node), span(body) if body else None
        title, line = name.text().strip("\"'`") if name else "", (name or node).range().start.line + 1
        if node.kind() in self.language.types:
            return Definition(title, "type", line, where, inside)
        if is_test:
            count = _count(self.assertions, where) + bool(re.search(r"should_panic|[eE]xpected\w* ?=", heading))
            hollow, placeholder = self._hollow(node, body)
            skipped = _within(where, self.skipped) or self.all_skipped or bool(body and self._skips(body))
            hollow = hollow or ("" if count else "asserts nothing")
            return Definition(title, "test", line, where, inside, hollow, placeholder, skipped, count)
        if self.language.name == "ruby":  # An empty method has no node for its body.
            inside = inside or (where[1] - len("end"),) * 2
        if not inside or _within(where, self.exempt):
            return Definition(title, "function", line, where)
        return Definition(title, "function", line, where, inside, *self._hollow(node, body))

    @cached_property
    def all_skipped(self) -> bool:
        return self._skips(self.root)

    def _heading(self, node: Node, body: Node | None) -> str:
        """Its decorators, and its own text up to the body."""
        start, end = span(node)
        marks, before = [], node.prev()
        for _ in range(MAX_MARKS):
            if not before or not (before.kind() in MARKS or "comment" in before.kind()):
                break
            marks += [before.text()] if before.kind() in MARKS else []
            before = before.prev()
        return "\n".join([*marks, self.text[start : span(body)[0] if body else end]])

    def _skips(self, body: Node) -> bool:
        skip = _compiled(self.language.skip_statement)
        return any(skip.match(self.text, *span(statement)) for statement in _statements(body))

    @cached_property
    def assertions(self) -> list[int]:
        """Where each call starts that can fail a test, itself or through a function of this file."""
        usual, own = _compiled(PATTERNS["asserts"]), _compiled(self.language.assertion)
        texts: dict[int, str] = {}
        for (start, end), _ in self.calls:  # The outermost of a chain comes first.
            texts.setdefault(start, self.text[start : min(end, start + 400)].rstrip(";"))
        places = [
            s
            for s, text in texts.items()
            if (usual.match(text) or own.match(text)) and not _is("vacuous", text)
        ]
        helpers = [(each.name.text(), span(each.node)) for each in self.found if each.name and not each.is_test]
        for _ in range(2):
            names = {name for name, where in helpers if _count(places, where)}
            callers = (s for s, text in texts.items() if text.partition("(")[0].rpartition(".")[2] in names)
            places = sorted({*places, *callers})
        return places

    def _hollow(self, node: Node, body: Node | None) -> tuple[str, bool]:
        """What is wrong with a body, and whether it says so itself."""
        statements = _statements(body) if body else []
        last, printed = "", False  # The first statement that does anything but print.
        for statement in statements:
            start, end = span(statement)
            text = " ".join(self.text[start : min(end, start + 300)].split()).rstrip(";")
            if _is("prints", text):
                printed = True
            elif not _is("inert", text):
                if statement is not statements[-1] and not re.match(rf"return\b|{STOPS}\b|todo!", text):
                    return "", False
                last = text
                break
        if _compiled(PATTERNS["placeholder"]).match(last):
            return f"only {_does(last)}", True
        if not _is("constant", last) or node.find(kind="ERROR"):
            return "", False
        start, end = span(node)
        own = self.text[start:end] + self.text[end : end + 200].partition("\n")[0]
        admits = bool(_compiled(ADMITS).search(own))
        if admits or (not printed and _is("nothing", last)):
            return f"only {_does(last)}" if last else "only prints" if printed else "is empty", admits
        return "", False


def _count(places: list[int], inside: Span) -> int:
    return bisect_left(places, inside[1]) - bisect_left(places, inside[0] + 1)


def _does(statement: str) -> str:
    verb, _, rest = statement.partition(" ")
    if verb in ("raise", "throw", "return"):
        return f"{verb}s {rest[:60]}".strip()
    return f"holds `{statement[:60]}`"


def _within(inner: Span, outers: list[Span]) -> bool:
    """`outers` are in order, and apart."""
    n = bisect_left(outers, (inner[0] + 1, 0))
    return bool(n) and inner[1] <= outers[n - 1][1]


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
    if body.kind() not in BLOCKS and body.parent():
        return [body]
    found, waiting = [], body.named_children()[::-1]
    while waiting:
        if (node := waiting.pop()).kind() in BLOCKS:
            waiting += node.named_children()[::-1]
        elif "comment" not in node.kind() and node.kind() != "block_parameters":
            found.append(node)
    return found
