"""Running a project's command in bash."""

import os
import re
from collections.abc import Mapping
from tempfile import NamedTemporaryFile

from msgspec.structs import replace

from edikt_git.errors import USAGE, EdiktError
from edikt_git.model import Check, Result
from edikt_git.runner.process import TIMED_OUT, execute
from edikt_git.runner.redact import redact
from edikt_git.runner.trust import need_trust

MAX_DEPTH = 2
TAIL_LINES = 15
# `! rg ...` succeeds where rg is missing. bash calls this function then, whatever the command redirects.
PRELUDE = (
    'command_not_found_handle() { echo "$1" >>"$EDIKT_MISSING"; '
    'echo "$1: command not found" >&2; return 127; }; '
)
# macOS has bash 3.2, which never calls it. There a trap looks up each command's first word, if that is plain.
# Whatever a trap runs overwrites `$_` and PIPESTATUS, so it passes on the one and keeps away from the other.
PRELUDE_FOR_BASH_3 = (
    "if ((BASH_VERSINFO < 4)); then _edikt_look() { "
    'local rest="$1 " word; while word=${rest%% *}; rest=${rest#* }; do case $word in '
    '""|PATH=*|*[!A-Za-z0-9_.,:=+/-]*) return 0;; *=*) ;; */*) return 0;; *) break;; esac; done; '
    'type -- "$word" >/dev/null 2>&1 || echo "$word" >>"$EDIKT_MISSING"; return 0; }; set -T; '
    """trap 'case $BASH_COMMAND in *PIPESTATUS*) ;; *) _edikt_look "$BASH_COMMAND" "$_";; esac' DEBUG; fi; """
)
# What bash says of a missing path, and what the usual wrappers say of a missing program.
MISSING = re.compile(
    r"^(?:edikt-check: (?:line \d+: )?|xargs: |env: |timeout: failed to run command )['‘]?(.+?)['’]?: "
    r"(?:command not found|No such file or directory)$",
    re.M,
)


def depth() -> int:
    given = os.environ.get("EDIKT_VERIFY_DEPTH", "")
    if (level := int(given) if given.isdecimal() else 0) >= MAX_DEPTH:
        raise EdiktError(
            "a check is running verify, which is running a check again; refusing to go deeper", USAGE
        )
    return level


def run_shell(check: Check, root: str, given: Mapping[str, str]) -> tuple[Result, str]:
    """By its exit code alone, and with the end of its standard output."""
    need_trust(given.get("EDIKT_WORK_TREE", root))
    folder = os.path.join(root, check.cwd)
    if not os.path.isdir(folder):
        return Result("fail", f"its cwd, {check.cwd}, is not a folder", exit_code=127), ""
    with NamedTemporaryFile(prefix="edikt-missing-") as missing_file:
        env = {"EDIKT_VERIFY": "1", "EDIKT_VERIFY_DEPTH": str(depth() + 1), "EDIKT_MISSING": missing_file.name}
        env |= {"CI": os.environ.get("CI", "1")} if check.expects else {}
        script = PRELUDE + PRELUDE_FOR_BASH_3 + check.run
        done = execute(["bash", "-c", script, "edikt-check"], folder, check.timeout, {**given, **env})
        missing = missing_file.read(200).decode(errors="replace").split("\n")[0]
    stdout, stderr = (stream.tail.decode(errors="replace") for stream in (done.stdout, done.stderr))
    sourced = re.findall(r"(?:\bsource|(?<!\S)\.) +([^\s;|&]+)", check.run)  # Optional, as a rule.
    missing = missing or next((name for name in MISSING.findall(stderr) if name not in sourced), "")
    result = Result(
        "fail" if done.code else "pass",
        f"exit {done.code}" if done.code else "",
        ms=done.ms,
        exit_code=done.code,
        stdout=redact(done.stdout.head.decode(errors="ignore")),
        stderr=redact(done.stderr.head.decode(errors="ignore")),
        tail="\n".join(
            line[:400] for text in (stdout, stderr) for line in redact(text[-8000:]).splitlines()[-TAIL_LINES:]
        ),
    )
    if done.code == TIMED_OUT:
        return replace(result, detail=f"timed out after {check.timeout:g} s"), stdout
    if missing and done.code in (0, 127):
        return replace(
            result, outcome="fail", detail=f"{missing} was not found, so it checked nothing", exit_code=127
        ), stdout
    return result, stdout


def in_shell(command: str) -> list[str]:
    return ["bash", "-c", command]
