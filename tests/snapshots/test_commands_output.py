"""What `status`, `verify` and `stats` say, and the answers to bad arguments."""

from fee_projects import FEES, open_tasks
from fee_projects import fees as fees
from fee_projects import plans as plans
from transcripts import terminal as terminal


def test_status(fees, terminal):
    fees.write("specs/holds/tasks.md", open_tasks(f"T1{n} Hold books on shelf {n}" for n in range(1, 8)))
    fees.commit_plan()
    terminal.run(fees, "edikt-git status")
    fees.tick("T1")
    terminal.comment("T1 is ticked on disk.")
    terminal.run(fees, "edikt-git status specs/fees")
    terminal.run(fees, "edikt-git status T1 --json")
    fees.stage()
    terminal.comment("It is staged.")
    terminal.run(fees, "edikt-git status T1")
    fees.save()
    terminal.comment("It is committed.")
    terminal.run(fees, "edikt-git status T1")
    terminal.run(fees, "edikt-git status absent")
    terminal.assert_matches_snapshot()


def test_verify_a_plan(plans, terminal):
    terminal.run(plans, "edikt-git verify late-fees")
    terminal.run(plans, "edikt-git verify late-fees --phase 1")
    terminal.run(plans, "edikt-git verify late-fees --phase 2 --json --allow-failures")
    terminal.run(plans, "edikt-git verify all --gov-only --json")
    terminal.run(plans, "edikt-git verify late-fees --phase 1 --falsify")
    terminal.run(plans, "edikt-git verify late-fees --phase 2 --falsify")
    terminal.run(plans, "edikt-git verify late-fees --phase 3 --falsify")
    terminal.run(plans, "edikt-git verify late-fees --phase 9")
    terminal.run(plans, "edikt-git verify absent")
    terminal.assert_matches_snapshot()


def test_verify_remarks_on_untracked_files_and_missing_work(fees, terminal):
    fees.commit_plan([f"T{n} Create `src/branch_{n}.py`" for n in range(1, 8)], trace="warn")
    terminal.run(fees, "edikt-git verify")
    fees.stage(*(f"T{n}" for n in range(1, 8)))
    terminal.comment("All seven are ticked.")
    fees.write("scratch.txt", "Not tracked\n")
    terminal.run(fees, "edikt-git verify --pin")
    terminal.assert_matches_snapshot()


def test_stats_replay(fees, terminal):
    no_todo = {"id": "no-todo", "paths": ["src/**"], "forbid": "TODO", "posture": "shadow"}
    fees.commit_plan(rules=[no_todo])
    for line in ("# TODO\n", "RATE = 20\n", "DAYS = 3\n"):
        fees.append(FEES, line)
        fees.save()
    terminal.run(fees, "edikt-git stats --replay v1..HEAD --promote-after 2")
    terminal.assert_matches_snapshot()


def test_bad_arguments(fees, terminal):
    fees.commit_plan()
    for arguments in (
        "gate --tree --rerun",
        "gate --jobs 0",
        "audit --each --bisect",
        "audit --pin",
        "audit --shard 3/2",
        "audit --config absent.yaml",
        "verify --staged --at HEAD",
        "verify gov",
        "verify --phase 1",
        "verify T1 --since v1",
        "verify --falsify",
        "verify-diff 'a b'",
        "verify-diff v1..absent",
        "show absent",
        "sync",
        "approve T1",
        "hook pre-commit --signed",
        "hook commit-msg",
    ):
        terminal.run(fees, f"edikt-git {arguments}")
    terminal.run(fees, "edikt-git hook pre-push", input="nonsense")
    terminal.assert_matches_snapshot()
