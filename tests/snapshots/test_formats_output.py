"""Every format of every report, on one history that has a little of everything."""

import pytest
from fee_projects import FEES, SUITE, TEST_RUNNER, FeeProject, on_day, open_tasks
from team import TASKS
from transcripts import terminal as terminal

from scratch import sealed_environment

HOLDS = "specs/holds/tasks.md"
DESK = "specs/desk/tasks.md"
API_TASKS = "packages/api/specs/loans/tasks.md"
BMAD = "_bmad-output/implementation-artifacts"
NO_PRINT = {"id": "no-print", "paths": ["src/**"], "forbid": r"print\(", "message": "Use the log."}
NO_TODO = {"id": "no-todo", "paths": ["src/**"], "forbid": "TODO", "posture": "warn"}
POLICY = {
    "checks": {"tests": SUITE | {"inputs": ["src/**", "tests/**"]}},
    "claims": [{"paths": [TASKS, f"{BMAD}/**"], "require": ["tests"]}],
    "projects": ["packages/*"],
    "trace": "warn",
}


def commit(project, message):
    """With a note, although pre-commit might refuse it."""
    project.save(message)
    project.edikt("hook", "post-commit")


def plan(project):
    project.write(FEES, "CAP = 900\n")
    project.write("src/old.py", "RATE = 10\n")
    project.write("run_tests.py", TEST_RUNNER)
    project.write(
        HOLDS,
        open_tasks(
            [
                "T11 Hold a book verify: `test -f ../server-is-up`",
                "T12 Cancel a hold verify: `false`",
                "T13 Expire holds verify: `false`",
                "T14 Queue readers verify: `test -f src/queue.py`",
            ]
        ),
    )
    project.write(
        DESK, open_tasks(["T21 Train the desk", "T22 Print posters", "T23 Order stamps", "T24 Call the mayor"])
    )
    project.write(
        "packages/api/.edikt/config.yaml",
        "git: {checks: {unit: test -f loans.py}, claims: [{require: [unit]}]}\n",
    )
    project.write(API_TASKS, open_tasks(["T31 Add renew() to `loans.py`"]))
    project.write(f"{BMAD}/sprint-status.yaml", "development_status:\n  1-1-login: backlog\n")
    project.write(f"{BMAD}/1-1-login.md", "# Story 1.1: Login\n\nStatus: draft\n")
    tasks = ["T1 Add cap() to `src/fees.py`", "T2 Create `src/reminders.py`", "T3 Remove `src/old.py`"]
    project.commit_plan(tasks, **POLICY, rules=[NO_PRINT, NO_TODO])


def pin_a_claim(project):
    project.append(FEES, "\n\ndef cap(fee):\n    return min(fee, CAP)\n")
    project.write("tests/test_fees.py", "import fees\n\ndef test_cap():\n    assert fees.cap(1000) == 900\n")
    project.stage("T1")
    project.edikt("verify", "--pin")
    commit(project, "Cap the fee")


def tick_without_the_work(project):
    project.write("src/login.py", "def login(reader):\n    return reader.card\n")
    project.replace(f"{BMAD}/sprint-status.yaml", "backlog", "done")
    project.replace(f"{BMAD}/1-1-login.md", "draft", "done")
    project.stage("T2", "T3")
    project.edikt("verify")
    commit(project, "Log readers in")


def pass_by_luck_waive_and_fail(project):
    for task in ("T11", "T12", "T13"):
        project.replace(HOLDS, f"[ ] {task}", f"[x] {task}")
    project.write(
        "src/holds.py",
        "def hold(book):\n    print(book)  # TODO\n    book.held = True\n"
        "\n\ndef cancel(hold):\n    hold.expire()\n",
    )
    project.stage()
    project.edikt("verify", check=False)
    project.write("../server-is-up", "")
    project.edikt("verify", "T11")
    project.edikt("override", "T12", "--reason", "The test needs a card reader")
    project.edikt("override", "no-print", "--reason", "Hotfix")
    commit(project, "Hold books")


def finish_in_a_project(project):
    project.write("packages/api/loans.py", "def renew(loan):\n    return loan.days + 14\n")
    project.replace(API_TASKS, "[ ]", "[x]")
    project.replace(HOLDS, "[ ] T14", "[x] T14")
    project.write("src/queue.py", "READERS = []\nprint(READERS)  # edikt: allow no-print shown at the desk\n")
    project.stage()
    project.edikt("verify", "T31")
    commit(project, "Renew loans and queue readers")


def approve_withdraw_and_drop(project):
    for task in ("T21", "T22", "T24"):
        project.replace(DESK, f"[ ] {task}", f"[x] {task}")
    project.write("docs/desk.md", "How to train the desk, print posters and call the mayor.\n")
    project.stage()
    project.edikt("approve", "T21", "--reason", "I sat in on the training")
    commit(project, "Prepare the desk")
    project.replace(DESK, "[x] T22", "[ ] T22")
    project.replace(DESK, "- [ ] T23 Order stamps\n", "")
    project.set_policy(
        **POLICY, rules=[NO_PRINT | {"message": "Use the logger."}, NO_TODO | {"posture": "shadow"}]
    )
    commit(project, "Put the posters off, and stop warning of TODOs")


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Tests only read it."""
    folder = tmp_path_factory.mktemp("history")
    project = FeeProject.create(folder / "fees", sealed_environment(folder / "home"))
    project.git("remote", "add", "origin", "git@github.com:example/fees.git")
    steps = (
        plan,
        pin_a_claim,
        tick_without_the_work,
        pass_by_luck_waive_and_fail,
        finish_in_a_project,
        approve_withdraw_and_drop,
    )
    for month, step in enumerate(steps, 1):
        project.env |= on_day(month, 15)
        step(project)
    return project


def test_gate_as_text(history, terminal):
    terminal.run(history, "edikt-git gate v1..HEAD")
    terminal.assert_matches_snapshot()


def test_gate_explained(history, terminal):
    terminal.run(history, "edikt-git gate v1..HEAD --explain")
    terminal.assert_matches_snapshot()


def test_gate_as_json(history, terminal):
    terminal.run(history, "edikt-git gate v1..HEAD --json")
    terminal.assert_matches_snapshot()


def test_gate_as_markdown(history, terminal):
    terminal.run(history, "edikt-git gate v1..HEAD --format markdown")
    terminal.assert_matches_snapshot()


def test_gate_as_html(history, terminal):
    terminal.run(history, "edikt-git gate v1..HEAD --format html")
    terminal.assert_matches_snapshot()


def test_gate_as_sarif(history, terminal):
    terminal.run(history, "edikt-git gate v1..HEAD --format sarif")
    terminal.assert_matches_snapshot()


def test_gate_on_the_tree(history, terminal):
    terminal.run(history, "edikt-git gate --tree")
    terminal.run(history, "edikt-git gate --tree --json")
    terminal.assert_matches_snapshot()


def test_audit_as_text(history, terminal):
    terminal.run(history, "edikt-git audit")
    terminal.run(history, "edikt-git audit --rules")
    terminal.run(history, "edikt-git audit --since 2024-05-01 --until 2024-05-31 --author dev")
    terminal.assert_matches_snapshot()


def test_audit_of_all_claims(history, terminal):
    terminal.run(history, "edikt-git audit --all")
    terminal.run(history, "edikt-git audit --all --format markdown")
    terminal.assert_matches_snapshot()


def test_audit_as_json(history, terminal):
    terminal.run(history, "edikt-git audit --json")
    terminal.assert_matches_snapshot()


def test_audit_as_markdown(history, terminal):
    terminal.run(history, "edikt-git audit --format markdown")
    terminal.assert_matches_snapshot()


def test_audit_as_html(history, terminal):
    terminal.run(history, "edikt-git audit --format html")
    terminal.assert_matches_snapshot()


def test_audit_as_sarif(history, terminal):
    terminal.run(history, "edikt-git audit --format sarif")
    terminal.assert_matches_snapshot()


def test_audit_anonymized(history, terminal):
    terminal.run(history, "edikt-git audit --anonymize --all")
    terminal.run(history, "edikt-git audit --anonymize --format markdown")
    terminal.assert_matches_snapshot()


def test_audit_anonymized_as_json(history, terminal):
    terminal.run(history, "edikt-git audit --anonymize --json")
    terminal.assert_matches_snapshot()


def test_show(history, terminal):
    terminal.run(history, "edikt-git show HEAD~5 --explain")
    terminal.run(history, "edikt-git show HEAD~4")
    terminal.run(history, "edikt-git show HEAD~3")
    terminal.run(history, "edikt-git show HEAD~2")
    terminal.run(history, "edikt-git show HEAD~1")
    terminal.run(history, "edikt-git show")
    terminal.assert_matches_snapshot()


def test_show_as_json(history, terminal):
    terminal.run(history, "edikt-git show HEAD~5 --json")
    terminal.assert_matches_snapshot()


def test_stats(history, terminal):
    terminal.run(history, "edikt-git stats")
    terminal.run(history, "edikt-git stats --json")
    terminal.run(history, "edikt-git stats --format prometheus")
    terminal.assert_matches_snapshot()
