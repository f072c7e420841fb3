"""The files in which edikt's evaluator leaves its verdict on a phase."""

import posixpath
from typing import Literal

from edikt_git.documents import load_json
from edikt_git.errors import MalformedError
from edikt_git.policy import Policy

Said = Literal["", "PASS", "FAIL", "neither PASS nor FAIL"]


def verdict_file(plan: str, phase: str) -> str:
    folder, name = posixpath.split(plan)
    return posixpath.join(folder, "verdicts", posixpath.splitext(name)[0], f"phase-{phase}.json")


def verdict_in(policy: Policy, path: str) -> Said:
    """What a verdict file says. Empty where there is none, or where it is only our own report."""
    if not (oid := policy.repo.lookup(policy.tree, path)):
        return ""
    try:
        report = load_json(policy.repo.document(oid, path), path)
    except MalformedError:
        return "neither PASS nor FAIL"
    match report:
        case {"verdict": "PASS"}:
            return "PASS"
        # Our judge's results are evidence of their own, and with no judge `evaluate` writes BLOCKED.
        case {"evaluator_output": {"agent": "edikt-git"}, "verdict": said} if said == "BLOCKED" or policy.judge:
            return ""
        case {"verdict": "FAIL"}:
            return "FAIL"
    return "neither PASS nor FAIL"
