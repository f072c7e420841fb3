"""What `gate`, `audit` and `show` say of ranges that are odd or out of reach."""

from fee_projects import FEES, open_tasks
from fee_projects import fees as fees
from fee_projects import plans as plans
from team import TASKS, TESTS
from transcripts import terminal as terminal


def test_another_branch(plans, terminal):
    plans.git("switch", "-q", "-c", "theirs")
    plans.append("src/loans/fees.py", "GRACE_DAYS = 0\n")
    plans.save()
    plans.git("switch", "-q", "main")
    terminal.run(plans, "edikt-git gate main..theirs")
    terminal.run(plans, "edikt-git verify-diff main..theirs")
    terminal.run(plans, "edikt-git verify late-fees", env={"EDIKT_VERIFY_TRUST_MODE": "block"})
    terminal.assert_matches_snapshot()


def test_a_shallow_clone(fees, terminal, tmp_path):
    fees.commit_plan(claims=[{"require": ["grep:Plan the fees"]}])
    fees.sneak("T1")
    shallow = fees.clone(tmp_path / "shallow", "--depth=1")
    terminal.run(shallow, "edikt-git gate HEAD~..HEAD")
    terminal.run(shallow, "edikt-git gate HEAD")
    terminal.run(shallow, "edikt-git audit HEAD")
    terminal.run(shallow, "edikt-git audit HEAD --format sarif")
    terminal.run(shallow, "edikt-git show")
    terminal.run(shallow, "edikt-git witness untouched:src")
    shallow.edikt("install")
    shallow.stage("T2")
    terminal.run(shallow, "git commit -q -m Work")
    terminal.assert_matches_snapshot()


def test_an_empty_range_and_one_that_is_behind_its_base(fees, terminal):
    fees.commit_plan()
    fees.git("switch", "-q", "-c", "side")
    fees.edit(FEES, "CAP = 900\nprint(CAP)\n")
    fees.git("switch", "-q", "main")
    fees.set_policy(rules=[{"id": "no-print", "paths": ["src/**"], "forbid": r"print\("}])
    fees.save()
    terminal.run(fees, "edikt-git gate main..v1 --explain")
    terminal.run(fees, "edikt-git gate main..side")
    terminal.run(fees, "edikt-git gate main..absent")
    terminal.assert_matches_snapshot()


def test_claims_that_later_commits_take_back_or_alter(fees, terminal):
    tasks = ["T1 Add waive() to `src/waivers.py`", "T2 Remind borrowers verify: `test -f src/reminders.py`"]
    fees.commit_plan(tasks, trace="warn")
    fees.write("src/waivers.py", "def waive(fee):\n    return fee - min(fee, 100)\n")
    fees.sneak("T1")
    fees.remove("src/waivers.py")
    fees.replace(TASKS, "test -f src/reminders.py", "test -d src")
    fees.save()
    fees.append(FEES, "REMIND_BORROWERS_AFTER = 3\n")
    fees.sneak("T2")
    terminal.run(fees, "edikt-git audit --rerun")
    terminal.run(fees, "edikt-git gate v1..HEAD --rerun")

    terminal.comment("T1 is deleted, as its work was.")
    fees.replace(TASKS, f"- [x] {tasks[0]}\n", "")
    fees.save()
    terminal.run(fees, "edikt-git show HEAD~3")
    terminal.assert_matches_snapshot()


def test_checks_that_later_commits_add_or_repair(fees, terminal):
    fees.commit_plan(["T1 Cap the fee", "T2 Remind borrowers verify: `test -f src/fes.py`"], claims=[])
    fees.sneak("T1")
    fees.sneak("T2")
    fees.replace(TASKS, "Cap the fee", "Cap the fee verify: `grep -q CAP src/fees.py`")
    fees.replace(TASKS, "src/fes.py", "src/fees.py")
    fees.save()
    terminal.comment("After both ticks, T1 got its first check and a slip in that of T2 was repaired.")
    terminal.run(fees, "edikt-git gate v1..HEAD")
    terminal.run(fees, "edikt-git gate v1..HEAD --rerun")
    terminal.run(fees, "edikt-git audit --rerun --shard 1/2")
    terminal.assert_matches_snapshot()


def test_a_history_with_no_config(fees, terminal):
    fees.edit(TASKS, open_tasks(f"T{n} Create `src/branch_{n}.py`" for n in range(1, 14)))
    for n in range(1, 8):
        fees.write(f"src/branch_{n}.py", f"RATE = {n}\n")
    fees.stage(*(f"T{n}" for n in range(1, 13)))
    fees.save()
    fees.add_note("not a record")
    terminal.run(fees, "edikt-git audit HEAD")
    terminal.run(fees, "edikt-git audit HEAD --format markdown")
    terminal.run(fees, "edikt-git gate --tree")
    terminal.run(fees, "edikt-git status")

    terminal.comment("The project adopts edikt-git.")
    fees.configure(checks={"tests": TESTS}, claims=[{"require": ["tests"]}])
    fees.save()
    terminal.run(fees, "edikt-git gate HEAD~2..HEAD")
    terminal.assert_matches_snapshot()
