"""What the hooks on both ends of a push say."""

from fee_projects import FEES
from fee_projects import fees as fees
from team import NOTES, TASKS, script
from transcripts import terminal as terminal

PUSH = "git push -q"


def test_unproven_proven_and_regressed_claims(fees, terminal):
    fees.commit_plan()
    fees.add_remote()
    fees.edikt("install")
    fees.sneak("T1")
    terminal.run(fees, PUSH)
    terminal.run(fees, "edikt-git verify")

    terminal.comment("A later commit breaks the check, and the disk holds one more edit.")
    fees.edit(FEES, "CAP = 0\n")
    terminal.run(fees, "edikt-git audit --rerun")
    fees.append(FEES, "RATE = 20\n")
    terminal.run(fees, PUSH)
    terminal.run(fees, "edikt-git audit --bisect")

    terminal.comment("The proven commit is pushed alone, to a remote that takes no notes.")
    script(fees.remote.path / "hooks/update", f'test "$1" != {NOTES}')
    terminal.run(fees, f"{PUSH} origin HEAD~:main")
    terminal.run(fees, "edikt-git sync")
    terminal.assert_matches_snapshot()


def test_a_first_push(fees, terminal):
    fees.commit_plan()
    fees.sneak("T1")
    fees.git("init", "-q", "--bare", "../remote.git")
    fees.edikt("install")
    terminal.run(fees, f"{PUSH} ../remote.git main")
    terminal.assert_matches_snapshot()


def test_receipts(fees, terminal):
    fees.commit_plan(receipts=True)
    fees.add_remote()
    fees.edikt("install")
    fees.stage("T1")
    terminal.run(fees, "edikt-git gate")
    terminal.run(fees, "edikt-git verify")
    terminal.run(fees, "git commit -q -m Work")

    terminal.comment("The tick is committed past the hooks, without its receipt.")
    fees.remove(".edikt/receipts")
    fees.save()
    terminal.run(fees, PUSH)
    terminal.run(fees, "edikt-git gate --tree")
    terminal.run(fees, "edikt-git verify T1")
    fees.stage()
    terminal.run(fees, "edikt-git gate --tree")

    terminal.comment("The code changes, T1 gains a check of its own, and T2 is ticked.")
    fees.append(FEES, "RATE = 20\n")
    fees.replace(TASKS, "Cap the fee", "Cap the fee verify: `true`")
    fees.stage("T2")
    terminal.run(fees, "edikt-git override T2 --reason Urgent")
    fees.stage()
    terminal.run(fees, "edikt-git gate --tree")

    terminal.comment("A receipt is damaged.")
    fees.write(".edikt/receipts/damaged.json", "{")
    fees.stage()
    terminal.run(fees, "edikt-git gate --tree")
    terminal.assert_matches_snapshot()


def test_a_server_refuses_claims(fees, terminal):
    fees.commit_plan()
    fees.add_remote()
    script(fees.remote.path / "hooks/pre-receive", "exec edikt-git hook pre-receive")
    fees.sneak("T1")
    terminal.run(fees, PUSH)
    fees.edikt("verify")

    terminal.comment("The claim is verified, and the server now wants signatures.")
    script(fees.remote.path / "hooks/pre-receive", "exec edikt-git hook pre-receive --signed")
    terminal.run(fees, f"{PUSH} origin main {NOTES}")
    terminal.assert_matches_snapshot()


def test_a_server_keeps_its_notes(fees, terminal):
    fees.commit_plan()
    fees.add_remote()
    fees.add_note({"v": 2, "type": "first"})
    fees.add_note({"v": 2, "type": "second"})
    terminal.run(fees, "edikt-git sync")
    script(fees.remote.path / "hooks/pre-receive", "exec edikt-git hook pre-receive")
    terminal.run(fees, f"{PUSH} origin :{NOTES}")
    terminal.run(fees, f"{PUSH} origin +{NOTES}~:{NOTES}")
    fees.git("notes", "--ref", "edikt", "remove", "HEAD")
    terminal.comment("A note is removed.")
    terminal.run(fees, f"{PUSH} origin {NOTES}")
    terminal.assert_matches_snapshot()
