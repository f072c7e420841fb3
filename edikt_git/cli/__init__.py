"""Arguments in, exit code out."""

import io
import os
import sys
from collections.abc import Sequence

from edikt_git.errors import MALFORMED, EdiktError
from edikt_git.hooks import GIT_HOOKS, call
from edikt_git.report.terminal import say

__all__ = ["main"]

CRASHED, INTERRUPTED, PIPE_CLOSED = 70, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, as `edikt-git` does, and return its exit code."""
    for name in ("stdin", "stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # It was closed, as by `>&-`.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper) and name != "stdin":
            stream.reconfigure(errors="replace")
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        say(["edikt-git: interrupted"], error=True)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        return PIPE_CLOSED
    except EdiktError as error:
        say(f"edikt-git: {error}".split("\n"), error=True)
        return error.code
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        say([f"edikt-git: {cause}"], error=True)
        return MALFORMED
    except BaseException as error:  # A panic in a compiled library is no Exception.
        from edikt_git.crashes import log_crash

        say(log_crash(error), error=True)
        return CRASHED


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
