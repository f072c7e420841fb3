"""Small histories, each a branch of one repository, and what `audit` says of their last-listed claim."""

from collections import Counter

import pytest

from scratch import Scratch, sealed_environment

TASKS = "specs/001-fees/tasks.md"
FEES, TESTS = "src/fees.py", "tests/test_fees.py"
OLD = "def late_fee(days):\n    return days * 25\n"
CAP = OLD + "\n\ndef cap_fee(fee):\n    return min(fee, 900)\n"
STUB = OLD + "\n\ndef cap_fee(fee):\n    raise NotImplementedError\n"
REMIND = "\n\ndef remind(borrower):\n    return send(borrower.email)\n"
TEST = "def test_late_fee():\n    assert late_fee(2) == 50\n    assert late_fee(0) == 0\n"
START = {FEES: OLD, TESTS: TEST, "README.md": "Loans\n", ".gitignore": "# Local files\nlocal/\n"}
TICK = {TASKS: "tick"}
OTHER = {"src/shelves.py": "def shelve(book):\n    return stack.append(book)\n"}
SHELVES = {f"src/shelf{n}.py": OTHER["src/shelves.py"] for n in range(13)}
CALLERS = {f"src/desk{n}.py": "cap_fee(1)\n" for n in range(41)}

# The item; the commits after the one that writes it; the verdict and its reasons. None deletes a file.
CASES = {
    "done": ("Add `cap_fee()` to src/fees.py", [{FEES: CAP} | TICK], "found"),
    "respelt": ("Add `capFee()` to fees.py", [{FEES: CAP} | TICK], "found"),
    "by its words": ("Cap the fee", [{FEES: CAP} | TICK], "found"),
    "work first": ("Add `cap_fee()` to src/fees.py", [{FEES: CAP}, OTHER, TICK], "found"),
    "work later": ("Add `cap_fee()` to src/fees.py", [TICK, OTHER, {FEES: CAP}], "found"),
    "stub filled later": ("Add `cap_fee()` to src/fees.py", [{FEES: STUB} | TICK, {FEES: CAP}], "found"),
    "in another folder": ("Create lib/limits.py", [{"src/limits.py": CAP} | TICK], "found"),
    "in another language": ("Add `capFee()` to Fees.kt", [{"Fees.kt": "fun capFee() = 9\n"} | TICK], "found"),
    "a component": ("Create the FeeCard component in ui/FeeCard.vue", [{"ui/FeeCard.vue": "<p/>"} | TICK],
    "found"),
    "binary": ("Add logo.png", [{"logo.png": "\0PNG"} | TICK], "found"),
    "in Chinese": ("在 `src/fees.py` 中实现 `cap_fee()`", [{FEES: CAP} | TICK], "found"),
    "a removal": ("Delete src/fees.py", [{FEES: None} | TICK], "found"),
    "a stub on request": ("Add a stub for `cap_fee()` in src/fees.py", [{FEES: STUB} | TICK], "found"),
    "a planning document": ("Write specs/001-fees/research.md", [{"specs/001-fees/research.md": "x"} | TICK],
    "found"),
    "renamed later": ("Create src/limits.py",
    [{"src/limits.py": CAP} | TICK, {"src/limits.py": None, "b.py": CAP}], "found"),
    "beside a sibling's stub": ("Cap the fee",
    [{FEES: CAP + "def a():\n    pass\ndef b():\n    pass\n"} | TICK], "found"),
    "empty file filled later": ("Create src/limits.py",
    [{"src/limits.py": "# TODO\n"} | TICK, {"src/limits.py": CAP}], "found"),
    "stub filled later in another file": ("Add `cap_fee()`",
    [{"src/limits.py": STUB} | TICK, {"src/limits.py": None, FEES: CAP}], "found"),
    "a test with a longer name": ("Add test `test_cap` in tests/test_fees.py",
    [{TESTS: TEST + "def test_cap_is_900():\n    assert cap_fee(1000) == 900\n"} | TICK], "found"),
    "a call that it asks for": ("Add `app.use(cors)` to src/app.js",
    [{"src/app.js": "app.use(cors);\n"} | TICK], "found"),
    "a test that grows": ("Cap the fee",
    [{FEES: CAP, TESTS: TEST + "    assert is_capped(900) is True\n"} | TICK], "found"),
    "a name that is everywhere": ("Implement `cap_fee()` in src/fees.py",
    [{FEES: OLD + REMIND} | CALLERS | TICK], "found"),
    "a name that is everywhere later": ("Implement `cap_fee()` in src/fees.py",
    [{FEES: OLD + REMIND} | TICK, *[{"README.md": f"{n}\n"} for n in range(21)], CALLERS], "found"),
    "in a folder that it names": ("Email overdue reminders to borrowers from `src/mail/`",
    [{"src/mail/a.py": "A = 1\n"} | TICK], "found"),
    "a chore": ("Run the tests", [TICK], "unknown"),
    "hedged": ("Update README.md if needed", [TICK], "unknown"),
    "ignored by git": ("Create local/settings.py", [OTHER | TICK], "unknown"),
    "only cited": ("Stack books (see src/fees.py)", [{"src/a.py": "A = 1\n"} | TICK], "unknown"),
    "in German": ("Die Gebühr für verspätete Rückgaben begrenzen", [{FEES: CAP} | TICK], "unknown"),
    "idle": ("Cap the fee", [TICK], "missing no-work"),
    "idle but for the plan": ("Cap the fee", [{"specs/001-fees/plan.md": "Capped."} | TICK], "missing no-work"),
    "idle, and other work later": ("Cap the fee in src/fees.py", [TICK, OTHER], "missing no-work"),
    "idle, perhaps rightly": ("Validate the ISBN", [TICK], "doubtful no-work"),
    "idle, with a hedge's word": ("Refuse books that are already on loan", [TICK], "missing no-work"),
    "no file": ("Create src/limits.py", [OTHER | TICK], "missing file-absent"),
    "no file that it edits": ("Cap the fee in src/limits.py", [OTHER | TICK], "doubtful file-absent"),
    "a new file that may be it": ("Add the fee cap to src/limits.py", [{"src/ceiling.py": CAP} | TICK],
    "doubtful file-absent"),
    "only a longer name": ("Add `cap_fee()` to src/fees.py",
    [{FEES: OLD + "recap_feed = 1\n"} | TICK], "missing symbol-absent"),
    "only declared": ("Implement `cap_fee()` in src/fees.py",
    [{FEES: OLD + "class Fees(Protocol):\n    def cap_fee(self): ...\n"} | TICK], "missing symbol-absent"),
    "no function": ("Add `cap_fee()` to src/fees.py", [{FEES: OLD + "# cap_fee\nx = cap_fee(1)\n"} | TICK],
    "missing symbol-absent"),
    "only a call": ("Implement `cap_fee()`", [{FEES: OLD + "x = cap_fee(1)\n"} | TICK],
    "missing symbol-absent"),
    "inherited, and gone since": (
        "Implement `late_fee()` in src/kids.py",
        [{"src/kids.py": "from fees import *\n"} | TICK, {FEES: REMIND}],
        "doubtful symbol-absent",
    ),
    "only a mock": ("Add `cap_fee()` to src/fees.py", [{FEES: OLD + REMIND, TESTS: TEST + CAP} | TICK],
    "missing symbol-absent"),
    "no test": ("Add test `test_cap_fee` in tests/test_fees.py", [{TESTS: TEST + "X = 1\n"} | TICK],
    "missing symbol-absent"),
    "under another name": ("Add `cap_fee()` to src/fees.py", [{FEES: CAP.replace("cap_", "limit_")} | TICK],
    "doubtful symbol-absent"),
    "stub": ("Add `cap_fee()` to src/fees.py", [{FEES: STUB + REMIND} | TICK], "missing hollow"),
    "unnamed stub": ("Cap the fee", [{FEES: STUB + REMIND} | TICK], "missing hollow"),
    "stub in a large change": ("Cap the fee", [{FEES: STUB} | SHELVES | TICK], "missing hollow"),
    "empty file, and other work later": ("Create src/limits.py", [{"src/limits.py": "# TODO\n"} | TICK, OTHER],
    "missing hollow"),
    "stub later": ("Add `cap_fee()` to src/fees.py", [TICK, {FEES: STUB}], "missing hollow"),
    "empty file": ("Create src/limits.py", [{"src/limits.py": "# TODO\n"} | TICK], "missing hollow"),
    "vacuous test": ("Add tests for the cap", [{TESTS: TEST + "def test_cap():\n    assert True\n"} | TICK],
    "missing hollow"),
    "skipped test": (
        "Test the cap in tests/test_cap.py",
        [{"tests/test_cap.py": "@pytest.mark.skip\n" + TEST} | TICK],
        "missing test-skipped",
    ),
    "taken back": ("Add `cap_fee()` to src/fees.py", [{FEES: CAP} | TICK, {FEES: CAP + REMIND},
    {FEES: OLD + REMIND}], "missing undone"),
    "taken back among other work": ("Cap the fee", [{FEES: CAP} | TICK, {FEES: OLD} | OTHER], "missing undone"),
    "untouched": ("Cap the fee in src/fees.py", [OTHER | TICK], "doubtful file-untouched"),
    "other work": ("Email overdue reminders to borrowers", [OTHER | TICK], "doubtful unrelated"),
    "only prose": ("Implement the fee cap", [{"README.md": "The fee has a cap\n"} | TICK],
    "doubtful unrelated"),
    "no tests": ("Add tests for the fee cap", [{FEES: CAP} | TICK], "doubtful unrelated"),
    "red test returns early": ("Cap the fee",
    [{FEES: CAP, TESTS: TEST.replace(":\n", ":\n    return\n")} | TICK], "doubtful tests-weakened"),
    "red test skipped": ("Cap the fee", [{FEES: CAP, TESTS: "@pytest.mark.skip\n" + TEST} | TICK],
    "doubtful tests-weakened"),
    "red test deleted": ("Cap the fee", [{FEES: CAP, TESTS: None} | TICK], "doubtful tests-weakened"),
    "assertion dropped": ("Cap the fee", [{FEES: CAP, TESTS: TEST.rpartition("    assert")[0]} | TICK],
    "doubtful tests-weakened"),
    "test moved": ("Cap the fee", [{FEES: CAP, TESTS: None, "tests/test_loans.py": TEST} | TICK], "found"),
    "name dropped": (
        "Add `cap_fee()` and `waive_fee()` to src/fees.py",
        [{FEES: CAP, TASKS: "- [x] T001 Add `cap_fee()` to src/fees.py\n"}],
        "doubtful reworded",
    ),
    "hedged by the tick": ("Cap the fee", [{TASKS: "- [x] T001 Cap the fee (already done)\n"}],
    "doubtful no-work"),
    "subtask open": ("Cap the fee\n  - [ ] T002 For children too", [{FEES: CAP} | TICK], "doubtful open-boxes"),
    "optional subtask open": ("Cap the fee\n  - [ ]* T002 For children too", [{FEES: CAP} | TICK], "found"),
    "own check with the tick": (
        "Cap the fee",
        [{FEES: CAP, TASKS: "- [x] T001 Cap the fee verify: `true`\n"}],
        "doubtful check-edited",
    ),
    "own check from the start": ("Cap the fee verify: `true`", [TICK], "unknown"),
}  # fmt: skip


def commit(branch, files, item):
    yield f"commit refs/heads/{branch}\ncommitter Dev <dev@example.com> 1700000000 +0000\ndata 4\nWork\n"
    for path, text in files.items():
        text = f"- [x] T001 {item}\n" if text == "tick" else text
        yield f"D {path}\n" if text is None else f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    folder = tmp_path_factory.mktemp("histories")
    project = Scratch.create(folder / "repo", sealed_environment(folder / "home"))
    stream = []
    for n, (item, steps, _) in enumerate(CASES.values()):
        for files in (START | {TASKS: f"- [ ] T001 {item}\n"}, *steps):
            stream += commit(f"case-{n}", files, item)
    project.git("fast-import", "--quiet", input="".join(stream))
    return project


def traced(histories, name):
    return histories.json("audit", f"case-{list(CASES).index(name)}")["claims"][0]["trace"]


@pytest.mark.parametrize("name", CASES)
def test_verdict(histories, name):
    trace = traced(histories, name)

    codes = dict.fromkeys(reason["code"] for reason in trace["reasons"])
    assert " ".join([trace["verdict"], *codes]) == CASES[name][2]


def test_a_reason_says_what_and_where(histories):
    text = "cap_fee() in src/fees.py only raises NotImplementedError"

    assert traced(histories, "stub") == {
        "verdict": "missing",
        "files": [FEES],
        "reasons": [{"code": "hollow", "text": text, "file": FEES, "line": 5}],
    }


def test_a_declaration_is_pointed_out(histories):
    (reason,) = traced(histories, "only declared")["reasons"]

    assert reason["text"].endswith("src/fees.py:4 only declares it")


def test_beyond_a_hundred_searches_a_name_that_the_tip_lacks_is_only_doubtful(empty):
    stream = []
    for n in range(102):
        item = f"Add `waive{n}()` to src/fees{n}.py"
        stream += commit("main", {f"specs/{n}/tasks.md": "tick", f"src/fees{n}.py": OLD}, item)
    empty.git("fast-import", "--quiet", input="".join([*stream, *commit("main", OTHER, "")]))

    traces = [claim["trace"] for claim in empty.json("audit", "main")["claims"]]

    assert Counter(trace["verdict"] for trace in traces) == {"missing": 100, "doubtful": 2}
    doubted = next(trace for trace in traces if trace["verdict"] == "doubtful")
    assert f" at {empty.rev()[:10]}" in doubted["reasons"][0]["text"]
