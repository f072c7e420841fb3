"""What the hooks say under pre-commit, prek or lefthook. A hook file stands in for the framework."""

import os
import shutil
from pathlib import Path

from fee_projects import FEES
from fee_projects import fees as fees
from transcripts import terminal as terminal

from scratch import programs

COMMIT = "git commit -q -m Work"
HOOK = "PRE_COMMIT=1 edikt-git hook pre-commit --framework"


def test_a_commit(fees, terminal):
    fees.commit_plan()
    fees.stage("T1")
    fees.write_hook("pre-commit", HOOK)
    terminal.run(fees, COMMIT)

    terminal.comment("An earlier hook reformats a file.")
    fees.write_hook("pre-commit", f"echo >> {FEES}\n{HOOK}")
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()


def test_a_check_that_runs_as_a_hook(fees, terminal):
    fees.commit_plan()
    fees.write(FEES, "CAP = 0\n")
    fees.stage()
    fees.write_hook("pre-commit", f"{HOOK} run tests")
    terminal.run(fees, COMMIT)
    terminal.run(fees, "edikt-git hook pre-commit --framework run")
    terminal.assert_matches_snapshot()


def test_a_push_of_which_one_ref_is_shown(fees, terminal):
    fees.commit_plan()
    fees.add_remote()
    fees.git("switch", "-q", "-c", "side")
    fees.sneak("T2")
    fees.git("switch", "-q", "main")
    fees.sneak("T1")
    given = "PRE_COMMIT=1 PRE_COMMIT_REMOTE_NAME=origin PRE_COMMIT_REMOTE_BRANCH=refs/heads/main"
    refs = "PRE_COMMIT_FROM_REF=origin/main PRE_COMMIT_TO_REF=main"
    fees.write_hook("pre-push", f"{given} {refs} edikt-git hook pre-push --framework")
    terminal.run(fees, "git push -q")
    terminal.assert_matches_snapshot()


def test_runs_by_hand(fees, terminal):
    fees.commit_plan(receipts=True)
    fees.sneak("T1")
    terminal.run(fees, "edikt-git hook pre-commit --framework")
    refs = {"PRE_COMMIT_FROM_REF": "v1", "PRE_COMMIT_TO_REF": "HEAD"}
    terminal.run(fees, "edikt-git hook pre-commit --framework", env=refs)
    terminal.run(fees, "edikt-git hook pre-push --framework")
    terminal.assert_matches_snapshot()


def test_a_program_that_only_the_framework_has(fees, terminal, tmp_path):
    built = shutil.copytree(Path(programs()).parent, tmp_path / "hook-environment", symlinks=True)
    (built / ".install_state_v2").touch()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    fees.commit_plan()
    fees.stage("T1")
    path = f"{built}/bin{os.pathsep}{tmp_path}/bin"
    fees.write_hook("pre-commit", f"PATH='{path}' python -m edikt_git hook pre-commit --framework")
    terminal.run(fees, COMMIT)
    terminal.assert_matches_snapshot()
