"""Running a project's command in bash."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from edikt_git import files
from edikt_git.documents import as_text
from edikt_git.errors import USAGE, EdiktError
from edikt_git.model import Check, Result
from edikt_git.runner.process import TIMED_OUT, execute
from edikt_git.runner.redact import redact
from edikt_git.runner.trust import need_trust

MAX_DEPTH = 2
TAIL_LINES = 15
NO_CONTAINER = (
    "not run: the contract asks for a container, and edikt-git starts none; "
    'put `docker run ...` in its commands, and set runtime.kind to "process"'
)
UNSTARTED_SCRIPT = os.path.join(os.path.dirname(__file__), "unstarted.sh")
# What bash says of a missing path, as in `! grep x <file`, and what wrappers say of a missing program.
MISSING = re.compile(
    r"^(?:edikt-check: (?:line \d+: )?|xargs: |env: |timeout: failed to run command )['‘]?(.+?)['’]?: "
    r"(?:command not found|No such file or directory)$",
    re.M,
)
NO_MODULE = r"(?m)^\S*python[\d.]*: No module named (\S+)$"


def depth() -> int:
    """How many checks we are running inside of. Raises if a check keeps calling verify."""
    given = os.environ.get("EDIKT_VERIFY_DEPTH", "")
    if (level := int(given) if given.isdecimal() else 0) >= MAX_DEPTH:
        raise EdiktError(
            "a check is running verify, which is running a check again; refusing to go deeper", USAGE
        )
    return level


def run_shell(check: Check, root: str, given: Mapping[str, str]) -> tuple[Result, str]:
    """The result by the command's exit code alone, and the end of its standard output."""
    if check.place == "container":
        return Result("unknown", NO_CONTAINER), ""
    need_trust(given.get("EDIKT_WORK_TREE", root))
    folder = os.path.join(root, check.cwd)
    if not os.path.isdir(folder):
        return Result("fail", f"its cwd, {check.cwd}, is not a folder", exit_code=127), ""
    with files.scratch_folder() as scratch:
        log = os.path.join(scratch, "unstarted")  # unstarted.sh lists here the programs that did not start.
        files.write(log, b"")
        env = {
            "EDIKT_VERIFY": "1",
            "EDIKT_VERIFY_DEPTH": str(depth() + 1),
            "EDIKT_UNSTARTED": log,
            "EDIKT_UNSTARTED_SCRIPT": UNSTARTED_SCRIPT,
        }
        env |= {"CI": os.environ.get("CI", "1")} if check.expects else {}
        script = f'. "$EDIKT_UNSTARTED_SCRIPT"; {check.run}'
        done = execute(["bash", "-c", script, "edikt-check"], folder, check.timeout, {**given, **env})
        logged = ""
        with suppress(FileNotFoundError), open(log, "rb") as file:  # The check may have emptied TMPDIR.
            logged = as_text(file.readline(200)).strip()
    stdout, stderr = as_text(done.stdout.tail), as_text(done.stderr.tail)
    unstarted = _said_missing(check.run, stderr) or logged
    result = Result(
        "fail" if done.code else "pass",
        f"exit {done.code}" if done.code else "",
        ms=done.ms,
        exit_code=done.code,
        stdout=redact(as_text(done.stdout.head)),
        stderr=redact(as_text(done.stderr.head)),
        tail="\n".join(
            line[:400] for text in (stdout, stderr) for line in redact(text[-8000:]).splitlines()[-TAIL_LINES:]
        ),
    )
    if done.code == TIMED_OUT:
        return replace(result, detail=f"timed out after {check.timeout:g} s"), stdout
    if unstarted and done.code in (0, 126, 127):
        detail = f"{unstarted}, so it checked nothing"
        return replace(result, outcome="fail", detail=detail, exit_code=done.code or 127), stdout
    return result, stdout


def _said_missing(command: str, stderr: str) -> str:
    sourced = re.findall(r"(?:\bsource|(?<!\S)\.) +([^\s;|&]+)", command)  # These are usually optional.
    missing = MISSING.findall(stderr) + [name for name in re.findall(NO_MODULE, stderr) if name in command]
    return next((f"{name} was not found" for name in missing if name not in sourced), "")


def in_shell(command: str) -> list[str]:
    return ["bash", "-c", command]
