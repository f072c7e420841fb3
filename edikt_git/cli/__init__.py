"""Running a command line, and turning any error into a message and an exit code."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from edikt_git import files
from edikt_git.crashes import log_crash
from edikt_git.errors import MALFORMED, EdiktError
from edikt_git.hooks import GIT_HOOKS, call
from edikt_git.report.terminal import say, write

__all__ = ["main"]

CRASHED, INTERRUPTED, PIPE_CLOSED = 70, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, as `edikt-git` does, and return its exit code."""
    for name in ("stdin", "stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # The caller closed it, as with `>&-`.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper) and name != "stdin":
            stream.reconfigure(errors="replace")
    try:
        code = _dispatch(list(sys.argv[1:] if argv is None else argv))
        write("", sys.stdout)  # Flushes what argparse printed.
        return code
    except KeyboardInterrupt:
        return _fail(["edikt-git: interrupted"], INTERRUPTED)
    except BrokenPipeError:
        return _fail([], PIPE_CLOSED)
    except EdiktError as error:
        return _fail(f"edikt-git: {error}".split("\n"), error.code)
    except OSError as error:
        return _fail([f"edikt-git: {files.explain(error)}"], MALFORMED)
    except BaseException as error:  # A panic in a compiled library is not an Exception.
        return _fail(log_crash(error), CRASHED)


def _fail(message: list[str], code: int) -> int:
    with suppress(OSError):
        say(message, error=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python flushes again as it exits, and would print the error and change the code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return code


def _dispatch(words: list[str]) -> int:
    # The lines that our hook files and framework entries send skip argparse, which would slow every commit.
    match words:
        case ["hook", "stop"]:
            return call("stop", [])
        case ["hook", name, "--framework", *arguments] if _as_git_sends(name, arguments):
            return call(name, arguments, framework=True)
        case ["hook", name, *arguments] if _as_git_sends(name, arguments):
            return call(name, arguments)
    from edikt_git.cli.output import run

    return run(words)


def _as_git_sends(name: str, arguments: list[str]) -> bool:
    if name == "commit-msg" and not arguments:
        return False
    return name in GIT_HOOKS and not any(word.startswith("-") for word in arguments)
