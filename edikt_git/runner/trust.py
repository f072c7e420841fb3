"""Honouring edikt's setting that blocks the commands of projects which the user has not approved."""

import os
from contextlib import suppress

import msgspec

from edikt_git import files
from edikt_git.errors import CANNOT_TELL, EdiktError

GRANT, MODE = "EDIKT_VERIFY_TRUST", "EDIKT_VERIFY_TRUST_MODE"


def granted() -> bool:
    return os.environ.get(GRANT) == "1"


def refusal(root: str) -> str:
    """Why the project at `root` may run no command; empty if it may."""
    if granted() or os.environ.get(MODE, "").strip().lower() != "block":
        return ""
    home = os.environ.get("EDIKT_HOME") or os.path.expanduser("~/.edikt")
    with suppress(OSError, msgspec.DecodeError):  # A list that cannot be read approves nothing.
        approved = msgspec.json.decode(files.read(os.path.join(home, "state", "trusted-roots.json")), type=dict)
        if os.path.realpath(root) in approved:
            return ""
    return f"{MODE} is block, and edikt has not approved this project. If you trust it, set {GRANT}=1."


def need_trust(root: str) -> None:
    if cause := refusal(root):
        raise EdiktError(f"no command was run: {cause}", CANNOT_TELL)
