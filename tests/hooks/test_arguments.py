"""`hook` takes its arguments as `hook --help` shows them, and our own lines do not load the parser."""

import pytest
import yaml

from edikt_git.errors import USAGE

from conftest import ROOT

ENTRIES = [hook["entry"] for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())]
HOOK_FILES = ["pre-commit", "commit-msg", "post-commit", "pre-push"]


@pytest.fixture
def project(empty):
    empty.write("message", "A message\n")
    empty.save()
    return empty


@pytest.mark.parametrize(
    "line",
    [
        "--framework pre-commit",
        "--framework commit-msg message",
        "commit-msg message --framework",
        "--signed pre-receive",
        "pre-receive --signed",
    ],
)
def test_a_flag_may_stand_anywhere(project, line):
    project.edikt("hook", *line.split(), input="")


@pytest.mark.parametrize(
    "line", ["pre-commit --nonsense", "--signed pre-push", "github --framework", "commit-msg --framework", "x"]
)
def test_a_wrong_line_is_bad_arguments(project, line):
    assert project.edikt("hook", *line.split(), input="", check=False).returncode == USAGE


@pytest.mark.parametrize("line", [*ENTRIES, *(f"edikt-git hook {name}" for name in HOOK_FILES)])
def test_our_own_lines_do_not_load_argparse(project, line):
    done = project.run(*line.split(), "message", input="", env={"PYTHONPROFILEIMPORTTIME": "1"}, check=False)

    assert "msgspec" in done.stderr and "argparse" not in done.stderr
