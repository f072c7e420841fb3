"""What the gate and `evaluate` say of a judge's answers."""

import json

import pytest
from fee_projects import plans as plans
from judges import CommandJudge
from transcripts import terminal as terminal

from conftest import CONFIG


@pytest.fixture
def judge(plans, tmp_path):
    judge = CommandJudge(tmp_path / "judge")
    plans.append(CONFIG, f"  judge: {json.dumps(judge.config)}\n")
    plans.save()
    return judge


def test_a_phase_that_the_judge_fails(plans, judge, terminal):
    judge.script(verdicts={"AC-1.2": "FAIL"})
    plans.append("src/loans/fees.py", "GRACE_DAYS = 0\n")
    plans.mark("1")
    plans.git("add", "-A")
    plans.write("scratch.txt", "Not tracked\n")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 1")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 1 --json")
    plans.remove("scratch.txt")
    terminal.comment("The untracked file is deleted.")
    terminal.run(plans, "edikt-git gate")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 2")
    terminal.assert_matches_snapshot()


def test_a_phase_that_cannot_be_tested(plans, judge, terminal):
    judge.script(default="BLOCKED")
    plans.mark("2", "in-progress")
    plans.mark("3", "in-progress")
    plans.git("add", "-A")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 2 --preflight")
    terminal.run(plans, "edikt-git gate")
    terminal.assert_matches_snapshot()


def test_a_directive_that_the_judge_fails(plans, judge, terminal):
    judge.script(raw="nonsense")
    plans.append("src/catalog/search.py", "INDEX = 'https://search.example.com'\n")
    plans.save()
    terminal.comment("The judge's reply is no JSON.")
    terminal.run(plans, "edikt-git gate HEAD~..HEAD --judge")

    terminal.comment("The judge fails both directives.")
    judge.script(default="FAIL")
    terminal.run(plans, "edikt-git gate HEAD~..HEAD --judge")
    terminal.run(plans, "edikt-git show")
    terminal.assert_matches_snapshot()


def test_evaluate_without_a_judge(plans, terminal):
    terminal.run(plans, "edikt-git evaluate late-fees --phase 2")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 2 --preflight")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 4")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 2 --verdict answer.json")

    terminal.comment("The agent that calls is to be the judge.")
    plans.append(CONFIG, "evaluator: {mode: subagent}\n")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 2 --verdict answer.json")
    terminal.run(plans, "edikt-git evaluate late-fees --phase 2")
    terminal.assert_matches_snapshot()
