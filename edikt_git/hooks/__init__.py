"""`hook NAME`: what git, a framework, the GitHub Action and Claude Code call."""

import sys
from contextlib import suppress

from edikt_git.errors import USAGE, EdiktError
from edikt_git.git.repo import Repo
from edikt_git.hooks import commit
from edikt_git.model import json_line


def call(name: str, words: list[str]) -> int:
    if name == "stop":
        return _stop()
    flags = {word for word in words if word.startswith("--")}
    arguments = [word for word in words if word not in flags]
    if unknown := flags - {"--signed" if name == "pre-receive" else "--framework"}:
        raise EdiktError(f"hook {name} does not take {min(unknown)}", USAGE)
    if name == "commit-msg" and not arguments:
        raise EdiktError("hook commit-msg needs the message file that git passed", USAGE)
    with Repo() as repo:
        if "--framework" in flags:
            from edikt_git.hooks import framework

            return framework.run(repo, name, arguments)
        if name == "pre-commit":
            return commit.pre_commit(repo)
        if name == "commit-msg":
            return commit.commit_message(repo, arguments[0])
        if name == "post-commit":
            return commit.post_commit(repo)
        if name == "github":
            from edikt_git.hooks import github

            return github.run(repo)
        from edikt_git.hooks import push

        if name == "pre-receive":
            return push.pre_receive(repo, _updates(3), "--signed" in flags)
        return push.pre_push(repo, arguments[-1] if arguments else "", _updates(4))


def _updates(fields: int) -> list[list[str]]:
    """The refs on standard input. Only the first field, as the user typed it, can hold a space."""
    lines = sys.stdin.buffer.read().decode(errors="replace").splitlines()
    updates = [line.rsplit(" ", fields - 1) for line in lines if line.strip()]
    if any(len(update) != fields for update in updates):
        raise EdiktError("standard input is not the list of refs that git gives this hook", USAGE)
    return updates


def _stop() -> int:
    from edikt_git.hooks.stop import answer

    reply: object = {"continue": True}
    with suppress(Exception):  # It is advice: nothing may stop the agent or show it an error.
        reply = answer(sys.stdin.buffer.read())
    print(json_line(reply).decode())
    return 0
