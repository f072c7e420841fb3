"""Small projects whose commits have fixed dates, for the snapshots."""

import pytest
from team import POLICY, TASKS, Member
from transcripts import YEAR_OF_COMMITS

from conftest import Library

FEES = "src/fees.py"
THREE_TASKS = ["T1 Cap the fee", "T2 Remind borrowers", "T3 Print receipts"]
# pytest would take most of a test's time to start.
TEST_RUNNER = """\
import glob, os, sys

sys.dont_write_bytecode = True
sys.path.insert(0, "src")
cases = []
for path in sorted(glob.glob("tests/test_*.py")):
    names = {}
    exec(open(path).read(), names)
    for name in [name for name in names if name.startswith("test_")]:
        try:
            outcome = "<skipped/>" if names[name]() == "skip" else ""
        except AssertionError:
            outcome = '<failure message="assertion failed"/>'
        cases.append(f'<testcase classname="{path[:-3].replace("/", ".")}" name="{name}">{outcome}</testcase>')
with open(os.environ["EDIKT_JUNIT"], "w") as report:
    report.write(f"<testsuite>{''.join(cases)}</testsuite>")
sys.exit("<failure" in "".join(cases))
"""
SUITE = {"run": "python -S run_tests.py", "junit": True}


def on_day(month, day):
    date = f"{YEAR_OF_COMMITS}-{month:02}-{day:02}T12:00:00Z"
    return {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}


def open_tasks(tasks):
    return "".join(f"- [ ] {task}\n" for task in tasks)


class FeeProject(Member):
    def set_policy(self, **changes):
        """Each claim needs `tests`. The trace is off, so that it shows only where it is the subject."""
        self.configure(**POLICY | {"trace": "off"} | changes)

    def commit_plan(self, tasks=THREE_TASKS, **policy):
        """Commit the open tasks, the policy and whatever else is on disk, and tag that v1."""
        self.set_policy(**policy)
        self.write(TASKS, open_tasks(tasks))
        self.save("Plan the fees")
        self.git("tag", "v1")

    def stage(self, *tasks):
        """Tick these, and stage everything."""
        for task in tasks:
            self.tick(f"{task} ")
        self.git("add", "-A")

    def reopen(self, task):
        self.replace(TASKS, f"[x] {task} ", f"[ ] {task} ")

    def discard(self):
        self.git("reset", "-q", "--hard")

    def add_remote(self):
        self.remote = self.publish(self.path.parent / "remote.git")

    def write_hook(self, name, body):
        self.write(f".git/hooks/{name}", f"#!/bin/sh\n{body}\n")
        (self.path / ".git/hooks" / name).chmod(0o755)


@pytest.fixture
def fees(tmp_path, env):
    """A repository with no commit and no hooks, and one source file on disk."""
    project = FeeProject.create(tmp_path / "fees", env | on_day(3, 1))
    project.write(FEES, "CAP = 900\n")
    return project


@pytest.fixture
def plans(tmp_path, env):
    """fixtures/repos/library, committed, with no hooks."""
    return Library.create(tmp_path / "library", env | on_day(3, 1), "library")
