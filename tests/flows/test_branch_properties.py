"""Random branches: a rerun refuses no less than it would their squash, and no item leaves unseen."""

import io
import json
import os
import random
from contextlib import chdir, redirect_stderr, redirect_stdout

import pytest

from edikt_git.cli import main

HOMES = ("specs/a/tasks.md", "specs/b/tasks.md")
CODE = "fees.py"
FUNCTIONS = ("cap_fee", "remind", "print_receipt")
TITLES = (
    "Add the function `cap_fee` to fees.py for late loans of books",
    "Write the function `remind` so that every borrower hears",
    "Create the function `print_receipt` on paper in fees.py",
)
STEPS = [
    *["tick"] * 6,
    *["delete work", "stub work", "do work"] * 2,
    *["reopen", "reword", "copy", "move", "delete", "check", "uncheck", "approve", "waive", "revert"],
]
BODIES = {"tick": "return fee * 2", "do work": "return fee * 3", "stub work": "raise NotImplementedError"}


def write_function(project, name, body):
    """With no body, the function is deleted."""
    kept = [text for text in project.read(CODE).split("\n\n") if not text.startswith(f"def {name}(")]
    project.write(CODE, "\n\n".join([*kept, f"def {name}(fee):\n    {body}"] if body else kept))


def edikt(*words):
    with redirect_stdout(out := io.StringIO()), redirect_stderr(io.StringIO()):
        main([*words, "--json"])
    return json.loads(out.getvalue() or "{}")


def step(project, chance):
    """One edit or decision. Returns what it was."""
    lines = {home: project.read(home).splitlines() for home in HOMES}
    what, (home, other) = chance.choice(STEPS), chance.sample(HOMES, 2)
    if what == "revert" and project.rev() != project.rev("base"):
        project.git("read-tree", "-u", "--reset", "HEAD^")
        project.save()
        return what
    if not lines[home]:
        return "nothing"
    line = lines[home][n := chance.randrange(len(lines[home]))]
    bare, mark, check = line.partition(" verify: ")
    if what in (*BODIES, "delete work"):
        ticked = [row for rows in lines.values() for row in rows if "[x]" in row and what != "tick"]
        worked_on = chance.choice(ticked or [line])
        write_function(project, FUNCTIONS[int(worked_on[7])], BODIES.get(what))
        what += f" {worked_on[6:8]}" if ticked else ""
    if what in ("approve", "waive"):
        edikt(
            "approve" if what == "approve" else "override", f"{home}#{line[6:8]}", "--reason", "Seen", "--yes"
        )
    lines[other] += [line] * (what in ("copy", "move"))
    edits = {
        "tick": [line.replace("[ ]", "[x]")],
        "reopen": [line.replace("[x]", "[ ]")],
        "reword": [f"{bare} {chance.choice(['today', 'again'])}{mark}{check}"],
        "check": [f"{bare} verify: `{chance.choice(['true', 'false'])}`"],
        "uncheck": [bare],
        "move": [],
        "delete": [],
    }
    lines[home][n : n + 1] = edits.get(what, [line])
    for path, kept in lines.items():
        project.write(path, "".join(f"{line}\n" for line in kept))
    project.save()
    return f"{what} {line}"


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 24))))
def test_a_branch_is_refused_where_its_squash_is_and_loses_no_item_in_silence(empty, seed):
    chance = random.Random(seed)
    empty.configure(
        trace="block",
        signers={"approvals": "anyone"},
        checks={"tests": "true"},
        claims=[{"require": [chance.choice(["tests", "tests", "approval"])]}],
    )
    empty.write(CODE, "def total(fee):\n    return fee + 1")
    checks = [chance.choice(["", "", " verify: `true`", " verify: `false`"]) for _ in TITLES]
    rows = [f"- [ ] T{n} {title}{check}\n" for n, (title, check) in enumerate(zip(TITLES, checks, strict=True))]
    empty.write(HOMES[0], "".join(rows[:2]))
    empty.write(HOMES[1], rows[2])
    empty.git("tag", "base", empty.save())

    with chdir(empty.path):
        story = [step(empty, chance) for _ in range(7)]
        branch = edikt("gate", "base..HEAD", "--rerun")
        squashed = empty.git("commit-tree", "-p", "base", "-m", "Squash", "HEAD^{tree}").stdout.strip()
        squash = edikt("gate", f"base..{squashed}", "--rerun")

    assert squash["verdict"] == "allow" or branch["verdict"] == "refuse", "\n".join(story)
    lines = "".join(map(empty.read, HOMES)).splitlines()
    for report in (branch, squash):
        listed = " ".join(entry["title"] for entry in report["claims"] + report["dropped"])
        for title in TITLES:
            is_open = any(title in line and "[ ]" in line for line in lines)
            assert is_open or title in listed, "\n".join(story)
