"""What a pattern rule sees, what it admits that it cannot, and what waives a line."""

import random
import re
import tracemalloc

import pytest

from edikt_git import gate
from edikt_git.checks.pattern.lines import MAX_HITS
from edikt_git.gate.scope import PATTERNS, Scope
from edikt_git.git.diffs import committed
from edikt_git.git.repo import Repo
from edikt_git.policy.syntax import fault

ALLOW = "edikt: allow r it is fine"


def judged(project, rules, files):
    """Each rule's evidence, on a commit that writes these files."""
    project.configure(rules=rules)
    for name, content in files.items():
        project.write(name, content)
    commit = project.save()
    with Repo(str(project.path)) as repo:
        verdict = gate.verdict(repo, Scope(pending=committed(repo, commit)), PATTERNS)
    assert not verdict.problems
    return {piece.demand.subject.name: piece for piece in verdict.evidence}


def by_folder(project, cases):
    """One syntax rule for each case, over a folder that holds the case's file."""
    rules = [{"id": f"r{n}", "paths": [f"{n}/{c[0]}"], "forbid_ast": c[1]} for n, c in enumerate(cases)]
    found = judged(project, rules, {f"{n}/{case[2]}": case[3] for n, case in enumerate(cases)})
    return [found[f"r{n}"] for n in range(len(cases))]


def test_a_pattern_matches_where_it_would_parse_as_something_else_alone(empty):
    cases = [
        ("*.go", "fmt.Println($$$)", "a.go", 'package m\nfunc f() { fmt.Println("a", 2) }\n'),
        ("*.go", "os.Exit($A)", "a.go", "package m\nfunc f() { defer os.Exit(1) }\n"),
        ("*.c", "gets($$$)", "a.c", "// gets(b)\nint f() { gets(b); }\n"),
        ("*.c", "system($A)", "a.c", '\nint f() { return system("ls"); }\n'),
        ("*.cpp", "std::system($A)", "a.cpp", "\nint f() { return std::system(b); }\n"),
        ("*.css", "color: red", "a.css", "b { color: blue; }\na { color: red; }\n"),
        ("*.json", '"debug": true', "a.json", '{"a": {"debug": false},\n"debug": true}\n'),
        ("**", "eval($$$)", "tool", "#!/usr/bin/env python3\neval(a)\n"),
        ("*.py", "$A == $A", "a.py", "a == b\na == a\n"),
    ]
    assert [[hit.line for hit in piece.hits] for piece in by_folder(empty, cases)] == [[2]] * len(cases)


def test_a_file_that_cannot_be_parsed_is_cannot_tell_only_if_it_may_hold_the_pattern(empty, monkeypatch):
    monkeypatch.setattr("edikt_git.checks.pattern.lines.MAX_PARSED", 100)
    cases = [
        ("**", "eval($$$)", "a.vue", "<script>\neval(a)\n</script>\n", "a.vue:2 may hold the pattern"),
        ("**", "eval($$$)", "tool", "#!/usr/bin/perl\neval(a)\n", "cannot parse its language"),
        ("*.tmpl", "eval($$$)", "a.tmpl", "eval(a)\n", "cannot parse its language"),
        ("**", "eval($$$)", "a.py", "eval(a)\n" + "\n" * 100, "the limit for forbid_ast"),
        ("**", "eval($$$)", "a.py", "eval(a,\n", "does not parse as python"),
        ("**", "eval($$$)", "a.vue", "<script>\nrun(a)\n</script>\n", ""),
        ("**", "eval($$$)", "a.vue", "eval(a) // edikt: allow r6 it is fine\n", ""),
        ("**", "eval($$$)", "README.md", "Never call eval(a).\n", ""),
        ("**", "eval($$$)", "logo.png", b"\x89PNG\0eval(a)", ""),
        ("**", "eval($$$)", "package.json", '{"eval": "eval(a)"}\n', ""),
        ("**", "eval($$$)", "a.py", "def f(:\n    pass  # no eval here\n", ""),
    ]
    for case, piece in zip(cases, by_folder(empty, cases), strict=True):
        assert (piece.status, case[4] in piece.detail) == ("unknown" if case[4] else "proven", True), case


@pytest.mark.parametrize(
    ("ending", "never", "usable"),
    [
        ("py", ["print($args)", "$A === $B", "f(1 2)"], ["def $A($$$)", "except:", "class $A($$$): $$$"]),
        ("py", ["a = = b"], ["f($$$, shell=True, $$$)", "{$$$}", "from $A import *", "lambda $$$: $B"]),
        (
            "js",
            ["eval(...)"],
            ["function $A($$$)", "switch ($A) { $$$ }", "import $$$ from 'a'", "$.ajax($$$)"],
        ),
        ("java", [], ["class $A { $$$ }", "exit($$$)", "throw $A", "new $A($$$)", "$T $A = null"]),
        ("go", ["fmt.Println($x)"], ["panic($$$)", "go $F($$$)", "_ = $A", "func init() { $$$ }"]),
        ("c", [], ["gets($$$)", "int f(a)\n$T *a;"]),
        ("rs", [], ["$A.unwrap()", "dbg!($$$)", "unsafe { $$$ }", "fn $A($$$) -> $R { $$$ }"]),
        ("php", [], ["var_dump($$$)", "eval($A)", "$_GET[$A]", "$db->query($$$)"]),
    ],
)
def test_a_pattern_that_can_never_match_is_a_fault(ending, never, usable):
    assert [text for text in never + usable if fault(text, (f"**/*.{ending}",))] == never


def test_only_a_comment_waives_a_line(empty):
    comments = {
        "a.py": f"bad('x')  # {ALLOW}",
        "b.py": f"bad(\"it's\")  # don't 'mind # {ALLOW}, it's so",
        "a.js": f"x = `${{bad(1) /* {ALLOW} */}}`",
        "a.rs": f"fn f<'a>(x: &'a str) {{ bad(x) }} // {ALLOW}",
        "a.yml": f"run: |\n  bad(1) # {ALLOW}",
        "a.sql": f"select bad('x') -- {ALLOW}",
        "a.md": f"Don't bad(1) <!-- {ALLOW}, it's so -->",
        "a.html": f"<script>\nbad(1) // {ALLOW}\n</script>",
    }
    strings = {
        "s.py": f'bad("# {ALLOW}")',
        "t.py": f'x = """\n# {ALLOW} """; bad(1)',
        "u.py": f"bad(f'{{x}} # {ALLOW}')",
        "s.js": f"x = `\n// {ALLOW}`; bad(1)",
        "s.go": f"package m\nvar x = bad(`// {ALLOW}`)",
        "s.sh": f"cat <<END\nbad(1) # {ALLOW}\nEND",
        "s.sql": f"select bad('-- {ALLOW}')",
        "s.txt": f'bad("\\" # {ALLOW}' + " " * 3000 + '")',
    }
    files = {f"src/{name}": f"{text}\n" for name, text in (comments | strings).items()}

    hits = judged(empty, [{"id": "r", "forbid": r"bad\(", "paths": ["src/*"]}], files)["r"].hits

    assert {hit.file[4:]: bool(hit.waived) for hit in hits} == {n: n in comments for n in comments | strings}


def test_hits_are_the_added_lines_that_match_wherever_the_pieces_end(empty, monkeypatch):
    monkeypatch.setattr("edikt_git.checks.pattern.suspects.PIECE", 20)
    rng, patterns = random.Random(3), ["ab", "^a", r"b \d+$", r"\Ab", r"a\s+b", "a[^x]*b"]
    rules = [{"id": f"r{n}", "forbid": text, "paths": ["f"]} for n, text in enumerate(patterns)]
    lines, serial = [], iter(range(1000))
    for _ in range(5):
        before = set(lines)
        for _ in range(15):  # Lines are unique, so there is one shortest diff.
            at, line = rng.randint(0, len(lines)), f"{''.join(rng.choices('ab x', k=3))} {next(serial)}"
            lines[at : at + rng.randrange(2)] = [line]
        found = judged(empty, rules, {"f": "".join(f"{line}\r\n" for line in lines)})
        for rule in rules:
            new = [
                n for n, line in enumerate(lines, 1) if line not in before and re.search(rule["forbid"], line)
            ]
            assert [hit.line for hit in found[rule["id"]].hits] == new


def test_memory_stays_near_the_size_of_the_file(empty):
    data = b"bad\n" * (1 << 19)
    empty.write("g", data + b"\n")
    tracemalloc.start()
    found = judged(empty, [{"id": "r", "forbid": "bad", "paths": ["g"]}], {})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (len(found["r"].hits), peak < 3 * len(data)) == (MAX_HITS, True)
