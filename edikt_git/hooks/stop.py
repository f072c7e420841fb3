"""Claude Code's Stop hook: a reminder, never a block."""

import json
import os
import re
import shlex

from edikt_git import files
from edikt_git.documents import decode, load_json
from edikt_git.gate.claims import Claims
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.sides import Sides
from edikt_git.git.disk import disk_change
from edikt_git.git.repo import Repo
from edikt_git.model import Case, EdiktError
from edikt_git.trackers.read import read_tree

SETTINGS = ".claude/settings.json"
COMMAND = "edikt-git hook stop"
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
    sides = Sides(repo, disk_change(repo))
    if not sides.new.config.quality_gates:
        return []
    claims, commands = Claims(sides), []
    for item in read_tree(repo, sides.new.formats, sides.change.tree)[0]:
        if (
            item.state == "in-progress"
            and not Ladder(repo).verdict(Case(tuple(claims.demands(claims.as_claim(item))))).allowed
        ):
            plan = os.path.basename(item.file)[len("PLAN-") : -len(".md")]
            if re.fullmatch(r"[\w.-]+", plan + item.id):  # Nothing but a name goes where a model reads.
                commands.append(f"`{shlex.join(['edikt-git', 'verify', plan, '--phase', item.id])}`")
    return commands


def register(repo: Repo, wanted: bool) -> bool:
    """Add the hook to the project's settings, or take it out. Returns whether they changed."""
    path = os.path.realpath(os.path.join(repo.root, SETTINGS))
    raw = files.read(path) if os.path.exists(path) else b""
    if (COMMAND.encode() in raw) == wanted:
        return False
    text = decode(raw, SETTINGS)
    settings = load_json(text, SETTINGS) if text.strip() else {}
    ours = {"hooks": [{"type": "command", "command": COMMAND}]}
    try:
        entries = settings.setdefault("hooks", {}).setdefault("Stop", [])
        entries.append(ours) if wanted else entries.remove(ours)
    except (AttributeError, ValueError):
        raise EdiktError(
            f"{SETTINGS}: hooks.Stop is not as expected; {'add' if wanted else 'remove'} `{COMMAND}` yourself"
        ) from None
    for holder, key in ((settings["hooks"], "Stop"), (settings, "hooks")):
        if not holder[key]:
            del holder[key]
    indent = found[0] if (found := re.search(r"^[ \t]+", text, re.M)) else 2
    ending = "\r\n" if b"\r\n" in raw else "\n"
    files.rewrite(
        path, (json.dumps(settings, indent=indent, ensure_ascii=False) + "\n").replace("\n", ending).encode()
    )
    return True
