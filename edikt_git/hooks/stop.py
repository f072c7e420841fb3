"""Claude Code's Stop hook: a reminder, never a block."""

import json
import os
import re
import shlex
import sys
from contextlib import suppress

from edikt_git import gate
from edikt_git.gate import targets
from edikt_git.gate.decide import blocks
from edikt_git.gate.modes import LOOK, Scope
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk_change
from edikt_git.model import json_line
from edikt_git.policy import policy_of
from edikt_git.trackers.read import read_tree

REMINDER = "That sounds finished, but a phase in progress has no fresh evidence."
COMPLETION = re.compile(
    r"[✓✅]|(?<![a-z])(?:done!|all tests pass(?:ed)?|all green|build clean|perfect|looks good|should work"
    r"|should be fine|phase \d+[a-z]? (?:is )?completed?|complete!)(?![a-z])",
    re.I,
)


def run() -> int:
    reply: object = {"continue": True}
    with suppress(Exception):  # It is advice: nothing may stop the agent or show it an error.
        reply = answer(sys.stdin.buffer.read())
    print(json_line(reply).decode())
    return 0


def answer(request: bytes) -> dict[str, object]:
    match json.loads(request):
        case {"stop_hook_active": True}:
            pass
        case {"last_assistant_message": str(message)} as event if COMPLETION.search(message):
            with Repo(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".") as repo:
                if commands := _unproven_phases(repo):
                    return {"systemMessage": f"{REMINDER} Run {' and '.join(commands[:3])}."}
    return {"continue": True}


def _unproven_phases(repo: Repo) -> list[str]:
    """The command that would verify each."""
    policy, commands = policy_of(repo, change := disk_change(repo)), []
    items = read_tree(repo, policy.formats, change.tree)[0] if policy.config.quality_gates else []
    for item in (item for item in items if item.state == "in-progress"):
        verdict = gate.verdict(repo, Scope(pending=change, only=targets.as_if_done([item])), LOOK)
        if any(blocks(piece) and piece.remedy == "verify" for piece in verdict.evidence):
            plan = os.path.basename(item.file)[len("PLAN-") : -len(".md")]
            if re.fullmatch(r"[\w.-]+", plan + item.id):  # Nothing but a name goes where a model reads.
                commands.append(f"`{shlex.join(['edikt-git', 'verify', plan, '--phase', item.id])}`")
    return commands
