"""`hook NAME`: what git, a framework, a CI job and Claude Code call. Each event becomes a Scope."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from edikt_git.documents import as_text
from edikt_git.errors import USAGE, EdiktError
from edikt_git.git.repo import Repo

# Each hook's module, which is imported only when it is called, and the function there.
HOOKS = {
    "pre-commit": ("commit", "pre_commit"),
    "commit-msg": ("message", "commit_message"),
    "post-commit": ("record", "post_commit"),
    "pre-push": ("push", "pre_push"),
    "pre-receive": ("push", "pre_receive"),
    "github": ("github", "run"),
    "gitlab": ("gitlab", "run"),
    "stop": ("stop", "run"),
}


def call(name: str, words: list[str]) -> int:
    if name == "stop":
        return int(_function(*HOOKS[name])())
    flags = {word for word in words if word.startswith("--")}
    arguments = [word for word in words if word not in flags]
    if unknown := flags - {"--signed" if name == "pre-receive" else "--framework"}:
        raise EdiktError(f"hook {name} does not take {min(unknown)}", USAGE)
    if name == "commit-msg" and not arguments:
        raise EdiktError("hook commit-msg needs the message file that git passed", USAGE)
    with Repo() as repo:
        if "--framework" in flags:
            return int(_function("framework", "run")(repo, name, arguments))
        given: Sequence[object] = arguments[:1] if name == "commit-msg" else ()
        if name == "pre-push":
            given = (arguments[-1] if arguments else "", _updates(4))
        elif name == "pre-receive":
            given = (_updates(3), "--signed" in flags)
        return int(_function(*HOOKS[name])(repo, *given))


def _function(module: str, name: str) -> Any:
    return getattr(import_module(f"edikt_git.hooks.{module}"), name)


def _updates(fields: int) -> list[list[str]]:
    """The refs on standard input. Only the first field, as the user typed it, can hold a space."""
    lines = as_text(sys.stdin.buffer.read()).splitlines()
    updates = [line.rsplit(" ", fields - 1) for line in lines if line.strip()]
    if any(len(update) != fields for update in updates):
        raise EdiktError("standard input is not the list of refs that git gives this hook", USAGE)
    return updates
