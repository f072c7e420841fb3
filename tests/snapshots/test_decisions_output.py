"""Approvals and waivers: giving them, each way in which they lapse, and signatures."""

import shutil

import pytest
from fee_projects import FEES
from fee_projects import fees as fees
from team import TASKS
from transcripts import terminal as terminal

NO_PRINT = {"id": "no-print", "paths": ["src/**"], "forbid": r"print\("}
REVIEWED = {"id": "reviewed", "paths": ["src/**"], "require": ["approval"]}
NEEDS_APPROVAL = [{"require": ["approval"]}]


def test_giving_a_decision(fees, terminal):
    fees.commit_plan(claims=[{"require": ["tests", "approval"]}])
    fees.stage("T1")
    terminal.run(fees, "edikt-git approve T1 --reason 'I saw it work'")
    terminal.run(fees, "edikt-git approve T1 --reason 'Once more'")
    terminal.run(fees, "edikt-git override T1 --reason 'The test server is down' --json")
    terminal.run(fees, "edikt-git gate")
    terminal.run(fees, "edikt-git approve T2 --reason 'Agreed before the work'")
    terminal.run(fees, "edikt-git override no-such-rule --reason Hotfix")
    terminal.run(fees, "edikt-git approve T3 --reason ' '")
    terminal.assert_matches_snapshot()


def test_decisions_on_items_lapse(fees, terminal):
    fees.commit_plan(claims=NEEDS_APPROVAL)
    fees.stage("T1", "T2")
    fees.edikt("approve", "T1", "--reason", "Seen")
    fees.edikt("override", "T2", "--reason", "Urgent")
    terminal.comment("T1 is approved and T2 waived.")
    terminal.run(fees, "edikt-git gate")

    terminal.comment("Both are reworded.")
    fees.replace(TASKS, "Cap the fee", "Cap the fee at nine dollars")
    fees.replace(TASKS, "Remind borrowers", "Remind borrowers by mail")
    fees.stage()
    terminal.run(fees, "edikt-git gate")

    terminal.comment("They have their old words, and require more.")
    fees.discard()
    fees.set_policy(claims=[{"require": ["approval", "tests"]}])
    fees.stage("T1", "T2")
    terminal.run(fees, "edikt-git gate")

    terminal.comment("They are committed as they were decided on, reopened, and ticked again.")
    fees.discard()
    fees.stage("T1", "T2")
    fees.save()
    fees.reopen("T1")
    fees.reopen("T2")
    fees.save()
    fees.stage("T1", "T2")
    fees.edikt("install")
    terminal.run(fees, "git commit -q -m Work")
    terminal.assert_matches_snapshot()


def test_a_decision_lapses_where_the_reopening_is_out_of_sight(fees, terminal):
    fees.commit_plan(["T1 Cap the fee"], claims=NEEDS_APPROVAL)
    plan = fees.read(TASKS)
    fees.sneak("T1")
    fees.edikt("approve", "T1", "--reason", "Seen")
    terminal.comment("T1 was ticked and approved. Its file was deleted, and came back with T1 open.")
    fees.remove(TASKS)
    fees.save()
    fees.edit(TASKS, plan)
    fees.stage("T1")
    terminal.run(fees, "edikt-git gate")
    terminal.assert_matches_snapshot()


def test_decisions_on_rules_lapse(fees, terminal):
    fees.commit_plan(rules=[NO_PRINT, REVIEWED])
    fees.append(FEES, "print(CAP)\n")
    fees.stage()
    terminal.run(fees, "edikt-git override no-print --reason Hotfix")
    terminal.run(fees, "edikt-git approve reviewed --reason 'I read it'")
    terminal.run(fees, "edikt-git gate")

    terminal.comment("Another line of the file changes.")
    fees.append(FEES, "RATE = 20\n")
    fees.stage()
    terminal.run(fees, "edikt-git gate")

    terminal.comment("The waived line changes.")
    fees.replace(FEES, "print(CAP)", "print(CAP, 1)")
    fees.stage()
    terminal.run(fees, "edikt-git gate")

    terminal.comment("The file is as it was decided on, under another name.")
    fees.remove(FEES)
    fees.write("src/charges.py", "CAP = 900\nprint(CAP)\n")
    fees.stage()
    terminal.run(fees, "edikt-git gate")
    terminal.assert_matches_snapshot()


def test_a_waiver_lapses_when_its_line_comes_back(fees, terminal):
    fees.commit_plan(rules=[NO_PRINT])
    fees.edit(FEES, "CAP = 900\nprint(CAP)\n")
    fees.edikt("override", "no-print", "--reason", "Hotfix")
    fees.edit(FEES, "CAP = 900\n")
    terminal.comment("A waived line was committed, and then removed.")
    terminal.run(fees, "edikt-git audit")
    fees.append(FEES, "RATE = 20\nprint(CAP)\n")
    fees.stage()
    terminal.comment("It comes back.")
    terminal.run(fees, "edikt-git gate")
    terminal.assert_matches_snapshot()


def test_an_approved_policy_edit_lapses_with_another_edit(fees, terminal):
    fees.commit_plan()
    fees.set_policy(checks={"tests": "test -f src/fees.py"})
    fees.stage("T1")
    fees.edikt("approve", "policy", "--reason", "The test moved")
    fees.set_policy(checks={"tests": "true"})
    fees.stage()
    terminal.comment("The approval was for `test -f src/fees.py`.")
    terminal.run(fees, "edikt-git gate")
    terminal.assert_matches_snapshot()


def test_unsigned_decisions(fees, terminal):
    fees.commit_plan(claims=NEEDS_APPROVAL, rules=[NO_PRINT])
    fees.set_policy(claims=NEEDS_APPROVAL)
    fees.append(FEES, "print(CAP)\n")
    fees.stage("T1", "T2")
    fees.save()
    fees.edikt("approve", "T1", "--reason", "Seen")
    fees.edikt("override", "T2", "--reason", "Urgent")
    fees.edikt("approve", "policy", "--reason", "We print now")
    terminal.run(fees, "edikt-git gate v1..HEAD")
    terminal.run(fees, "edikt-git gate v1..HEAD --rerun")
    terminal.run(fees, "edikt-git gate v1..HEAD --signed")
    terminal.assert_matches_snapshot()


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_signers(fees, terminal):
    fees.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", "../key")
    fees.write(".edikt/allowed_signers", f"lead@example.com {fees.read('../key.pub')}")
    claims, lead = [{"require": ["tests", "approval"]}], ["lead@example.com"]
    fees.commit_plan(claims=claims, signers={"evidence": lead, "approvals": lead})
    fees.sneak("T1")
    fees.edikt("verify", check=False)
    terminal.run(fees, "edikt-git approve T1 --reason Seen")
    terminal.run(fees, "edikt-git gate v1..HEAD --signed")

    terminal.comment("The lead takes over, with a listed key.")
    fees.git("config", "gpg.format", "ssh")
    fees.git("config", "user.email", "lead@example.com")
    fees.git("config", "user.signingKey", fees.path.parent / "key")
    terminal.run(fees, "edikt-git approve T1 --reason Seen")
    terminal.run(fees, "edikt-git verify --since v1 --sign")

    terminal.comment("A later commit changes the check's inputs and the signers.")
    fees.append(FEES, "RATE = 20\n")
    fees.set_policy(claims=claims, signers={"evidence": ["ci@example.com"], "approvals": lead})
    fees.save()
    terminal.run(fees, "edikt-git audit --signed")
    terminal.assert_matches_snapshot()
