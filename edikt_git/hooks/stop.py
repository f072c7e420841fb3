"""Claude Code's Stop hook: a reminder, never a block."""

import json
import os
import re
import shlex

from edikt_git.gate.claims import Claims
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.policies import Policies
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk_change
from edikt_git.model import Case
from edikt_git.trackers.read import read_tree

REMINDER = "That sounds finished, but a phase in progress has no fresh evidence."
COMPLETION = re.compile(
    r"[✓✅]|(?<![a-z])(?:done!|all tests pass(?:ed)?|all green|build clean|perfect|looks good|should work"
    r"|should be fine|phase \d+[a-z]? (?:is )?completed?|complete!)(?![a-z])",
    re.I,
)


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
    policies = Policies(repo, disk_change(repo))
    if not policies.new.config.quality_gates:
        return []
    claims, commands = Claims(policies), []
    for item in read_tree(repo, policies.new.formats, policies.change.tree)[0]:
        if (
            item.state == "in-progress"
            and not Ladder(repo).verdict(Case(tuple(claims.demands(claims.as_claim(item))))).allowed
        ):
            plan = os.path.basename(item.file)[len("PLAN-") : -len(".md")]
            if re.fullmatch(r"[\w.-]+", plan + item.id):  # Nothing but a name goes where a model reads.
                commands.append(f"`{shlex.join(['edikt-git', 'verify', plan, '--phase', item.id])}`")
    return commands
