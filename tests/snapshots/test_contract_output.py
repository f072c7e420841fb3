"""What `contract` says in each state, and what the gate says of a contract."""

import json

from contracts import CONTRACT, MEASURED, TRACKED, check, document, page, prints
from fee_projects import FeeProject, on_day
from fee_projects import fees as fees
from transcripts import terminal as terminal

NEEDS_CONTRACT = [{"require": ["contract"]}]


def agree(project, *checks, **more):
    project.write("app.txt", "good\n")
    project.write(".gitignore", "shots/\n")
    project.write(CONTRACT, json.dumps(document(*checks, **more), indent=2))


def test_from_plan_to_completion(fees, terminal):
    agree(fees, check(), page(), dialect="newer", tracking=TRACKED)
    fees.commit_plan(claims=NEEDS_CONTRACT)
    fees.edikt("install")
    terminal.run(fees, "edikt-git contract status")
    terminal.run(fees, "edikt-git contract plan approved --by claude-code")
    terminal.run(fees, "edikt-git contract plan approved")
    terminal.run(fees, "edikt-git contract start")
    terminal.run(fees, "edikt-git contract approve approved")
    terminal.run(fees, "edikt-git contract verify")
    fees.stage("T1")
    terminal.run(fees, "git commit -q -m Work")
    terminal.run(fees, "edikt-git contract approve approved another-run")
    terminal.run(fees, "edikt-git contract approve rejected --reason 'The page is blank'")
    terminal.run(fees, "edikt-git gate")
    terminal.run(fees, "edikt-git contract approve approved")
    terminal.run(fees, "edikt-git contract authorize approved")

    terminal.comment("The content changes for the worse.")
    fees.write("app.txt", "bad\n")
    terminal.run(fees, "edikt-git contract status")
    terminal.run(fees, "edikt-git contract plan")
    terminal.run(fees, "edikt-git contract clean")
    terminal.assert_matches_snapshot()


def test_a_contract_that_is_absent_or_unclear(fees, terminal):
    fees.commit_plan(claims=NEEDS_CONTRACT)
    fees.stage("T1")
    terminal.run(fees, "edikt-git contract status")
    terminal.run(fees, "edikt-git gate")
    agree(fees, dialect="newer", contract={"ambiguities": ["Which currency?"]})
    terminal.comment("A contract is written, with an open question.")
    terminal.run(fees, "edikt-git contract verify")
    for words in ("status approved", "approve", "status extra", "baseline", "verify --delegate unit-works"):
        terminal.run(fees, f"edikt-git contract {words}")
    terminal.assert_matches_snapshot()


def test_a_failed_check_and_a_spent_budget(fees, terminal):
    agree(fees, check(command="sleep 0.01; echo 'no good'; false"), budget={"maxDurationMs": 1})
    fees.commit_plan(claims=NEEDS_CONTRACT)
    fees.stage("T1")
    terminal.run(fees, "edikt-git contract verify")
    terminal.run(fees, "edikt-git gate")
    terminal.run(fees, "edikt-git contract plan rejected")
    terminal.run(fees, "edikt-git contract baseline app.txt --reason First")
    terminal.assert_matches_snapshot()


def test_a_missing_baseline_and_a_check_that_writes_files(fees, terminal):
    agree(fees, check(command=prints(status="passed")), measurement=MEASURED)
    fees.commit_plan()
    terminal.run(fees, "edikt-git contract status")
    agree(fees, check(command="touch output.txt"))
    terminal.comment("The contract is replaced.")
    terminal.run(fees, "edikt-git contract verify")
    terminal.assert_matches_snapshot()


def test_json(tmp_path, env, terminal):
    # The run's hashes are made from git's own, and stay visible.
    fees = FeeProject.create(tmp_path / "fees", env | on_day(3, 1) | {"GIT_DEFAULT_HASH": "sha1"})
    agree(fees)
    fees.save()
    terminal.run(fees, "edikt-git contract plan --delegate unit-works")
    terminal.run(fees, "edikt-git contract verify --json")
    terminal.assert_matches_snapshot()
