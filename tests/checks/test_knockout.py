"""A file without an item's work: it still loads, and does what it did before."""

import os
import shutil
import subprocess
from textwrap import dedent

import pytest
from ast_grep_py import SgRoot

from edikt_git.checks.pin.knockout import ATTEMPTS, knocked_out, same_code
from edikt_git.source.languages import language_of

OLD = """
    from math import floor, trunc
    LIMIT = 5
    SEEN = []

    def _legacy(fee):
        return trunc(fee)

    def total(fee):
        return _legacy(fee) + floor(0.5)

    class Loan:
        days = 7

        def due(self): return 1
"""
NEW = '''
    from math import ceil, floor
    LIMIT = 10
    SEEN = []
    RATE: float = 0.5
    SEEN.append("é")

    def cap(fee):
        # Never more.
        if fee > LIMIT:
            return LIMIT
        return fee

    def fees():
        """>>> list(fees())"""
        yield 1

    def total(fee, extra=0):
        return ceil(cap(fee)) + extra

    class Loan:
        days = 14

        def due(self): return 2

        @property
        def late(self): return True
'''
PROBE = "LIMIT, SEEN, RATE, cap(30), list(fees()), total(20.5), Loan.days, Loan().due(), Loan().late"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("names", "attempt", "values"),
    [
        (None, 0, (5, [], 0.5, None, [], 20, 7, 1, None)),
        (None, 1, (10, ["é"], 0.5, None, [], 20, 14, 1, None)),
        (["fees", "late"], 0, (10, ["é"], 0.5, 10, [], 10, 14, 2, None)),
    ],
)
def test_python_is_as_it_was_and_its_new_functions_are_empty(ending, names, attempt, values):
    old, new = (dedent(text).replace("\n", ending) for text in (OLD, NEW))
    scope = {}

    exec(knocked_out("fees.py", old, new, names, ATTEMPTS[attempt]), scope)

    assert eval(PROBE, scope) == values
    assert scope["fees"].__doc__ == ">>> list(fees())"


@pytest.mark.parametrize("now", ["", "SEEN.append(2)\n"], ids=["removed", "changed"])
@pytest.mark.parametrize(("attempt", "undone"), [(0, True), (1, False)])
def test_a_statement_comes_back_in_its_place_unless_only_bodies_are_undone(now, attempt, undone):
    template, scope = "SEEN = []\n{}FIRST = SEEN[:]\n", {}
    old, new = template.format("SEEN.append(1)\n"), template.format(now)

    exec(knocked_out("fees.py", old, new, None, ATTEMPTS[attempt]), scope)

    assert scope["FIRST"] == ([1] if undone else [2] if now else [])


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("a.js", "class Loan {\n  constructor() { this.days = 7; }\n}\n"),
        ("a.py", "class Loan(ABC):\n    @abstractmethod\n    def due(self, days=7): ...\n"),
        ("a.rs", "trait Loan {\n    fn due(&self) -> [u8; 7];\n}\n"),
    ],
)
def test_a_constructor_or_a_declaration_is_as_it_was(name, old):
    assert knocked_out(name, old, old.replace("7", "14"), None, ATTEMPTS[0]) == old


RUSTUP = {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")}
PROGRAMS = {
    "fees.mjs": (
        'import { join, sep } from "path";\nconst LIMIT = 5;\nfunction total() { return sep.length; }\n'
        "const api = { old() { return 1; } };\n",
        'import { join, parse } from "path";\nexport const LIMIT = 9;\nexport const cap = (fee) => ({ fee });\n'
        "export function total() { return 2; }\nconst api = { async add() { return 1; } };\n"
        "export class Loan { constructor() { this.a = 1; } get due() { return 3; } }\n",
        "console.log(LIMIT, cap(1), total(), api.old(), await api.add(), new Loan().due);",
        "node fees.mjs",
        "5 undefined 1 1 undefined undefined",
    ),
    "fees.rs": (
        "use std::cmp::{max};\nconst LIMIT: i32 = 5;\nstruct Loan;\nfn total() -> i32 { max(1, LIMIT) }\n",
        "use std::cmp::{min};\nconst LIMIT: i32 = 9;\nstruct Loan;\nfn total() -> i32 { min(1, LIMIT) }\n"
        "impl Loan {\n    #[inline]\n    fn due(&self) -> Result<u8, ()> { Ok(3) }\n}\n"
        "#[cfg(test)]\nmod tests { fn helper() -> i32 { 1 } }\n",
        'fn main() { println!("{} {:?}", total(), Loan.due()); }',
        "rustc -Awarnings fees.rs && ./fees",
        "5 Ok(0)",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_still_builds(tmp_path, env, name):
    old, new, main, command, printed = PROGRAMS[name]
    if not shutil.which(program := command.split()[0]):
        pytest.skip(f"{program} is not installed")
    (tmp_path / name).write_text(knocked_out(name, old + main, new + main, None, ATTEMPTS[0]))

    done = subprocess.run(command, shell=True, cwd=tmp_path, env=env | RUSTUP, capture_output=True, text=True)

    assert done.stdout.strip() == printed, done.stderr


@pytest.mark.parametrize(
    ("name", "new", "first", "last"),
    [
        ("a.ts", "export function f(): number { return 1; }", "return undefined as never;", ""),
        ("a.tsx", "export const F = () => <b/>;", "? (undefined as never) : (<b/>)", ""),
        ("a.rb", "class A\n  def f\n    1\n  end\nend\n", "return; 1", ""),
        ("a.rs", "fn f() -> File { open() }", "return Default::default();", "panic!()"),
        ("A.cs", "class A { int F() => 1; async Task G() { await H(); } }", "(true) return;", "=> throw new"),
        ("a.go", "package a\nfunc F() (int, error) { return 1, nil }", "recover() }(); if true { panic", ""),
        ("A.java", "class A { boolean f() { return g(); } }", "if (true) return false;", ""),
        ("A.java", "class A { List<int[]> f(int a) { return g(); } }", "if (true) return null;", ""),
        ("a.swift", "func f() -> Int? { return 1 }", "return nil", "fatalError()"),
    ],
)
def test_a_function_gives_an_empty_value_or_else_stops(name, new, first, last):
    texts = [knocked_out(name, "", new, None, attempt) for attempt in ATTEMPTS]

    assert first in texts[0] and (last in texts[-1] if last else texts[-1] == texts[0])
    assert not any(SgRoot(text, language_of(name).name).root().find(kind="ERROR") for text in texts)


def test_go_gets_back_the_imports_that_it_needs_and_no_others():
    old = 'package a\n\nimport (\n\t"fmt"\n\t"math"\n)\n\nfunc F() { fmt.Println(math.Pi) }\n'
    new = old.replace("math.Pi", "os.Args").replace("math", "os")

    assert knocked_out("a.go", old, new, None, ATTEMPTS[0]) == old.replace(
        '"math"\n)\n\n', '_ "os"\n)\n\nimport ("math")\n'
    )


def test_comments_and_docstrings_are_no_code_but_indentation_is():
    old = "def f(a):\n    if a:\n        g()\n    h('x')\n"

    assert same_code("a.py", old, old.replace("    if", '    """Says."""\n    # Why.\n\n    if'))
    assert not same_code("a.py", old, old.replace("    h(", "        h("))
    assert not same_code("a.py", old, old.replace("'x'", "'y'"))
