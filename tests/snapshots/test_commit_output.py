"""What pre-commit, commit-msg and post-commit say, with each piece of advice."""

from fee_projects import FEES, open_tasks
from fee_projects import fees as fees
from team import TASKS
from transcripts import terminal as terminal

from conftest import CONFIG

COMMIT = "git commit -q -m Work"
NO_PRINT = {"id": "no-print", "paths": ["src/**"], "forbid": r"print\("}


def test_evidence_that_is_missing_stale_failed_and_fresh(fees, terminal):
    fees.commit_plan()
    fees.edikt("install")
    fees.stage("T1")
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git verify")

    terminal.comment("The cap is changed to a wrong one.")
    fees.write(FEES, "CAP = 0\n")
    fees.stage()
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git verify")
    terminal.run(fees, COMMIT)

    terminal.comment("The cap is put back.")
    fees.write(FEES, "CAP = 900\n")
    fees.stage()
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_work_that_is_not_staged(fees, terminal):
    fees.write(FEES, "CAP = 0\n")
    fees.commit_plan()
    fees.edikt("install")
    fees.stage("T1")
    fees.write(FEES, "CAP = 900\n")
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git verify --staged")
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_a_check_that_the_hook_runs_itself(fees, terminal):
    fees.commit_plan(checks={"tests": "echo 'the cap is wrong'; exit 1"}, on_commit="verify")
    fees.edikt("install")
    fees.stage("T1")
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_missing_evidence_that_only_warns(fees, terminal):
    fees.commit_plan(on_commit="warn")
    fees.edikt("install")
    fees.stage("T1")
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_many_claims_with_no_check_and_many_dropped_items(fees, terminal):
    fees.write("specs/holds/tasks.md", open_tasks(f"T1{n} Hold books on shelf {n}" for n in range(1, 8)))
    fees.commit_plan([f"T{n} Charge at branch {n}" for n in range(1, 8)], claims=[])
    fees.edikt("install")
    fees.remove("specs/holds")
    fees.stage(*(f"T{n}" for n in range(1, 8)))
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_a_claim_that_needs_a_person(fees, terminal):
    fees.commit_plan(claims=[{"require": ["tests", "approval"]}])
    fees.edikt("install")
    fees.stage("T1")
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git verify")
    terminal.assert_matches_snapshot()


def test_work_that_is_missing(fees, terminal):
    tasks = ["T1 Create `src/reminders.py`", "T2 Add waive() to `src/fees.py`", "T3 Remove `src/old.py`"]
    fees.write("src/old.py", "RATE = 10\n")
    fees.commit_plan(tasks, trace="block")
    fees.edikt("install")
    fees.append(FEES, "\n\ndef waive(fee):\n    raise NotImplementedError\n")
    fees.stage("T1", "T2", "T3")
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_a_change_that_weakens_the_policy(fees, terminal):
    fees.commit_plan(rules=[NO_PRINT])
    fees.edikt("install")
    terminal.comment("The change replaces the check, deletes the rule, breaks that rule and ticks T1.")
    fees.set_policy(checks={"tests": "true"})
    fees.append(FEES, "print(CAP)\n")
    fees.stage("T1")
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git verify")
    terminal.run(fees, "edikt-git gate --explain")
    terminal.run(fees, "edikt-git approve policy --reason 'The old check was wrong'")
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_a_check_that_has_used_up_its_retries(fees, terminal):
    fees.commit_plan(checks={"tests": "false"}, retries={"max": 2, "after": "1h"})
    fees.edikt("install")
    fees.stage("T1")
    fees.edikt("verify", check=False)
    terminal.run(fees, "edikt-git verify")
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git gate --rerun")
    terminal.assert_matches_snapshot()


def test_a_broken_config_and_a_broken_tracker(fees, terminal):
    fees.commit_plan()
    fees.edikt("install")
    fees.replace(CONFIG, '"claims"', '"clams"')
    fees.write(".taskmaster/tasks/tasks.json", '{"tasks": [')
    fees.stage()
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git gate")
    terminal.run(fees, "edikt-git verify")
    terminal.run(fees, "edikt-git status")
    terminal.run(fees, "edikt-git stats")

    terminal.comment("Both files are committed past the hooks.")
    fees.save()
    terminal.run(fees, "edikt-git gate v1..HEAD")
    terminal.run(fees, "edikt-git gate v1..HEAD --format sarif")
    terminal.run(fees, "edikt-git audit")
    terminal.assert_matches_snapshot()


def test_a_config_that_is_not_staged(fees, terminal):
    fees.write(TASKS, open_tasks(["T1 Cap the fee"]))
    fees.save()
    fees.set_policy()
    fees.edikt("install")
    fees.tick("T1")
    terminal.run(fees, "git commit -q -a -m Work")
    terminal.assert_matches_snapshot()


def test_a_false_witness_in_the_message(fees, terminal):
    fees.commit_plan()
    fees.edikt("install")
    terminal.run(fees, f"{COMMIT} --allow-empty -m 'Edikt-Witness: committed:src/reminders.py'")
    terminal.assert_matches_snapshot()


def test_commits_that_skip_the_check(fees, terminal):
    fees.commit_plan(rules=[NO_PRINT])
    fees.edikt("install")
    fees.stage("T1")
    terminal.run(fees, f"{COMMIT} --no-verify")

    terminal.comment("The next one only breaks a rule.")
    fees.append(FEES, "print(CAP)\n")
    fees.stage()
    terminal.run(fees, f"{COMMIT} --no-verify")
    terminal.run(fees, "edikt-git show")
    terminal.assert_matches_snapshot()


def test_a_rebase_that_brings_unproven_claims_or_a_broken_rule(fees, terminal):
    fees.commit_plan(rules=[NO_PRINT])
    fees.git("switch", "-q", "-c", "claims")
    fees.sneak("T1")
    fees.sneak("T3")
    fees.git("switch", "-q", "-c", "debugging", "v1")
    fees.edit("src/debug.py", "print(1)\n")
    fees.git("switch", "-q", "main")
    fees.edit("README.md", "Fees\n")
    fees.edikt("install")
    terminal.run(fees, "git rebase -q main claims")
    terminal.run(fees, "git rebase -q main debugging")
    terminal.assert_matches_snapshot()
