"""What a command is given, and what becomes of a program that is missing."""

import os
import sys

import pytest

from edikt_git.model import Check
from edikt_git.runner import shell
from edikt_git.runner.process import execute


def run(command, folder):
    return shell.run_shell(Check("command", command, timeout=30), str(folder), {})[0]


@pytest.fixture(params=["as it is", "as bash 3"])
def any_bash(request, monkeypatch):
    """A later bash is made to take the older one's way. On macOS both are the real thing."""
    if request.param == "as bash 3":
        monkeypatch.setattr(shell, "PRELUDE", "")
        monkeypatch.setattr(shell, "PRELUDE_FOR_BASH_3", shell.PRELUDE_FOR_BASH_3.replace("< 4", "< 99"))


def test_a_missing_program_is_seen_whatever_is_redirected(any_bash, tmp_path):
    for command in (
        "! gone x 2>/dev/null",
        "! LC_ALL=C A=b/c gone x >/dev/null 2>&1",
        'test -z "$(gone 2>/dev/null | cat)"',
        "f() { gone; }; ! (true; f) 2>/dev/null",
        "exec 2>/dev/null\n! echo a | gone",
    ):
        assert run(command, tmp_path).detail == "gone was not found, so it checked nothing", command


def test_an_ordinary_command_runs_as_in_any_shell(any_bash, tmp_path):
    for command, code in {
        "command -v gone >/dev/null && gone || true": 0,
        "false | true; exit ${PIPESTATUS[0]}": 1,
        "(exit 3); exit $?": 3,
        'mkdir -p d && cd "$_" && test "${PWD##*/}" = d': 0,
        'set -euo pipefail; A="x gone y" B=1 true; a=(gone 2); C=1; for i in 1; do ((i)); done; > f': 0,
        "[[ ab =~ a(b) ]] && case x in x) test ${BASH_REMATCH[1]} = b;; esac": 0,
        "mkdir -p bin; echo true >bin/own; chmod +x bin/own; PATH=bin own; PATH=bin:$PATH; own": 0,
        "trap 'rm -f f' EXIT; cat <<END | while read -r a; do eval \"$a\"; done\ntrue\nEND": 0,
        "set -e; false; true": 1,
    }.items():
        assert run(command, tmp_path).exit_code == code, command


def test_standard_input_is_the_null_device(tmp_path):
    """ripgrep searches its input in place of the files, if that is a file, a pipe or a socket."""
    same = "import os; assert os.path.samestat(os.fstat(0), os.stat(os.devnull))"

    assert run(f"'{sys.executable}' -S -c '{same}'", tmp_path).outcome == "pass"


def test_input_arrives_whichever_descriptors_are_taken(tmp_path):
    (tmp_path / "request").write_text("hello")
    taken = []
    for _ in range(8):
        assert execute(["cat"], str(tmp_path), 30, stdin=str(tmp_path / "request")).stdout.tail == b"hello"
        taken.append(os.open(os.devnull, os.O_RDONLY))
    for number in taken:
        os.close(number)
