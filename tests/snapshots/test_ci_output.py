"""What `hook github` and `hook gitlab` say."""

import json

from fee_projects import FEES
from fee_projects import fees as fees
from team import NOTES, script
from transcripts import terminal as terminal

GITHUB = "edikt-git hook github"
GITLAB = "edikt-git hook gitlab"
EVENT_FILE = {"GITHUB_EVENT_PATH": "../event.json"}
TASKS = ["T1 Cap the fee", "T2 Create `src/reminders.py` verify: `echo '::error::not sent'; false`"]


def push_event(project):
    event = {"before": project.rev("v1"), "after": project.rev(), "ref": "refs/heads/main"}
    return json.dumps(event | {"repository": {"default_branch": "main"}})


def test_a_pull_request(fees, terminal):
    rule = {"id": "no-print", "paths": ["src/**"], "forbid": r"print\("}
    fees.commit_plan(TASKS, rules=[rule], trace="warn")
    fees.add_remote()
    fees.append(FEES, "print(CAP)\n")
    fees.stage("T1", "T2")
    event = {"pull_request": {"base": {"sha": fees.rev()}, "head": {"sha": fees.save()}}}
    fees.write("../event.json", json.dumps(event))
    terminal.run(fees, GITHUB, env=EVENT_FILE | {"GITHUB_STEP_SUMMARY": "../summary.md"})
    terminal.run(fees, "cat ../summary.md")
    terminal.run(fees, GITHUB, env=EVENT_FILE | {"EDIKT_SIGNING_KEY": "not-a-key"})

    terminal.comment("The base is checked out in place of the pull request.")
    fees.git("switch", "-q", "--detach", "v1")
    terminal.run(fees, GITHUB, env=EVENT_FILE)
    terminal.run(
        fees, GITHUB, env={"EDIKT_RANGE": "v1..v1", "EDIKT_SIGNING_KEY": "not-a-key", "GITHUB_SHA": "v1"}
    )
    terminal.run(fees, GITHUB)
    terminal.assert_matches_snapshot()


def test_a_push_to_the_default_branch(fees, terminal):
    fees.commit_plan(TASKS)
    fees.sneak("T1")
    fees.add_remote()
    fees.write("../event.json", push_event(fees))
    pipeline = {"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": fees.rev("v1")}
    script(fees.remote.path / "hooks/update", f'test "$1" != {NOTES}')
    terminal.comment("The job may not push notes.")
    terminal.run(fees, GITHUB, env=EVENT_FILE)
    terminal.run(fees, GITLAB, env=pipeline)

    terminal.comment("Now it may.")
    fees.remote.remove("hooks/update")
    terminal.run(fees, GITHUB, env=EVENT_FILE)
    terminal.assert_matches_snapshot()


def test_a_merge_request(fees, terminal):
    fees.commit_plan(TASKS)
    fees.sneak("T2")
    fees.git("remote", "add", "origin", "../absent.git")
    terminal.run(
        fees, GITLAB, env={"CI_DEFAULT_BRANCH": "main", "CI_MERGE_REQUEST_DIFF_BASE_SHA": fees.rev("v1")}
    )
    terminal.run(fees, GITLAB)
    terminal.assert_matches_snapshot()
