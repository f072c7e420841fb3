"""The Stop hook in Claude Code's settings."""

import json
import os
import re

from edikt_git import files
from edikt_git.documents import decode, load_json
from edikt_git.errors import EdiktError
from edikt_git.git.repo import Repo

SETTINGS = ".claude/settings.json"
COMMAND = "edikt-git hook stop"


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
