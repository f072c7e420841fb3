"""Names that are not UTF-8, in every command and format."""

import os

import pytest

CAFE = os.fsdecode(b"caf\xe9")
TASKS = f"specs/001-{CAFE}/tasks.md"
RANGE = f"v-{CAFE}..{CAFE}"


@pytest.fixture
def project(empty):
    try:
        empty.write(TASKS, "- [ ] T001 Add the menu prices\n- [ ] T002 Print the menu\n")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    empty.write("prd.json", '{"userStories": [{"id": "US-1", "title": "Half \\ud800", "passes": false}]}')
    empty.configure(
        checks={"tests": "ls"},
        claims=[{"require": ["tests"]}],
        rules=[{"id": "r", "forbid": "4"}],
        signers={"approvals": "anyone"},
    )
    empty.save()
    empty.git("tag", f"v-{CAFE}")
    empty.git("switch", "-c", CAFE)
    empty.git("config", "i18n.commitEncoding", "ISO-8859-1")
    empty.git("config", "user.name", CAFE)
    empty.write(f"{CAFE}-menu-prices.txt", "menu prices: 3, 4\n")
    empty.write(TASKS, "- [x] T001 Add the menu prices\n")
    empty.replace("prd.json", "false", "true")
    empty.save(CAFE)
    return empty


def test_every_format_tells_of_them(project):
    for format in ("text", "json", "markdown", "html", "sarif"):
        for command in (["gate", RANGE], ["audit"]):
            done = project.edikt(*command, "--format", format, check=False)

            assert done.returncode == 1 and "001-caf" in done.stdout, done.output


def test_every_command_gives_its_answer(project):
    project.edikt("override", "r", "--reason", CAFE, "--since", f"v-{CAFE}")
    project.edikt("verify", "--since", f"v-{CAFE}")

    for command in (["status"], ["show"], ["doctor"], ["stats"], ["verify", f"{TASKS}#T001"]):
        for flags in ([], ["--json"]):
            assert project.edikt(*command, *flags, check=False).returncode in (0, 1)
    project.edikt("hook", "github", env={"EDIKT_RANGE": RANGE, "GITHUB_STEP_SUMMARY": ".git/summary"})
    assert "001-caf?" in project.read(".git/summary")
