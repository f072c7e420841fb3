"""A verdict against a phase stands until a PASS replaces it, on a branch as on its squash."""

import pytest

from conftest import CONFIG

PLAN, RENAMED = "docs/plans/PLAN-fees.md", "docs/plans/PLAN-late.md"
VERDICT, MOVED = (f"docs/plans/verdicts/PLAN-{name}/phase-1.json" for name in ("fees", "late"))
OPEN = "# Plan\n\n| Phase | Status |\n|---|---|\n| 1 | pending |\n\n## Phase 1: Cap the late fee\n"
DONE = OPEN.replace("pending", "done")
GIT = 'git: {checks: {tests: "true"}, claims: [{require: [tests]}], trace: "off"}\n'
PASS, FAIL = '{"verdict": "PASS"}', '{"verdict": "FAIL"}'
OUR_REPORT = '{"verdict": "BLOCKED", "evaluator_output": {"agent": "edikt-git"}}'
TICK, DELETE, TURN_OFF = {PLAN: DONE}, {VERDICT: None}, {CONFIG: GIT + "evaluator: {phase_end: false}\n"}
RENAME = {PLAN: None, RENAMED: DONE}


def apply(project, files):
    for path, text in files.items():
        project.remove(path) if text is None else project.write(path, text)


def start(project, verdict):
    apply(project, {CONFIG: GIT, PLAN: OPEN} | ({VERDICT: verdict} if verdict else {}))
    return project.save()


@pytest.mark.parametrize(
    ("before", "commits", "answer"),
    [
        pytest.param(FAIL, [TICK | DELETE], "refuse", id="deleted with the tick"),
        pytest.param(FAIL, [DELETE, TICK], "refuse", id="deleted first"),
        pytest.param(FAIL, [TICK, DELETE], "refuse", id="deleted later"),
        pytest.param(FAIL, [TICK | DELETE | {f"{VERDICT}.old": FAIL}], "refuse", id="renamed away"),
        pytest.param(FAIL, [RENAME | DELETE], "refuse", id="plan renamed"),
        pytest.param(FAIL, [TICK | {VERDICT: OUR_REPORT}], "refuse", id="overwritten by a report"),
        pytest.param(FAIL, [TICK | TURN_OFF], "refuse", id="turned off"),
        pytest.param(FAIL, [TURN_OFF | DELETE, TICK], "refuse", id="turned off and deleted"),
        pytest.param(FAIL, [TICK | {VERDICT: PASS}, DELETE], "refuse", id="its PASS deleted"),
        pytest.param('{"verdict": "BLOCKED"}', [TICK | DELETE], "refuse", id="BLOCKED deleted"),
        pytest.param(None, [TICK, {VERDICT: FAIL}], "refuse", id="FAIL after the tick"),
        pytest.param(FAIL, [TICK | {VERDICT: PASS}], "allow", id="replaced"),
        pytest.param(FAIL, [TICK | DELETE, {VERDICT: PASS}], "allow", id="replaced later"),
        pytest.param(FAIL, [RENAME | DELETE | {MOVED: PASS}], "allow", id="replaced and renamed"),
        pytest.param(FAIL, [RENAME | {VERDICT: PASS}], "allow", id="replaced under the old name"),
        pytest.param(PASS, [TICK | DELETE], "allow", id="PASS deleted"),
        pytest.param(FAIL, [DELETE], "allow", id="no tick"),
    ],
)
def test_a_branch_and_its_squash(empty, before, commits, answer):
    base = start(empty, before)
    for files in commits:
        apply(empty, files)
        empty.save()
    assert empty.json("gate", f"{base}..HEAD", "--rerun")["verdict"] == answer

    if len(commits) > 1:
        empty.git("reset", "--soft", base)
        empty.save()
        assert empty.json("gate", f"{base}..HEAD", "--rerun")["verdict"] == answer


def test_the_deletion_is_a_policy_edit_that_a_person_may_approve(empty):
    start(empty, FAIL)
    empty.edikt("install")
    apply(empty, TICK | DELETE)
    empty.edikt("verify")

    assert "no PASS replaces it; evaluate the phase again" in empty.commit("-a", check=False).stderr
    assert VERDICT in empty.edikt("approve", "policy", "--reason", "It judged another design").stdout
    empty.commit("-a")
