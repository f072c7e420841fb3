"""The pieces of policy that stand in files beside a plan: its criteria, and its evaluator's verdicts."""

from contextlib import suppress

from edikt_git.errors import MalformedError
from edikt_git.policy import Policy, criteria
from edikt_git.policy.verdicts import verdict_in

WITHOUT_COMMAND = ("(informational)", "(operational)")  # How an edit shows a criterion that runs nothing.


def pieces_in(old: Policy, new: Policy, path: str) -> tuple[dict[str, str], dict[str, str]]:
    """What one changed file defines before and after, by name."""
    if path.endswith(".json"):
        return {path: _removed_verdict(old, new, path)}, {}
    if not new.repo.lookup(new.tree, path):
        return {}, {}
    earlier, later = _criteria(old, path), _criteria(new, path)
    return earlier, {name: later[name] for name in earlier if name in later}


def _removed_verdict(old: Policy, new: Policy, path: str) -> str:
    """Describe a refusing verdict that was deleted. The blob id ties an approval to that one verdict."""
    said = verdict_in(old, path)
    if said in ("", "PASS") or verdict_in(new, path) or not old.config.evaluator.phase_end:
        return ""
    return f"{said} (blob {old.repo.lookup(old.tree, path)})"


def _criteria(policy: Policy, path: str) -> dict[str, str]:
    with suppress(MalformedError):
        if oid := policy.repo.lookup(policy.tree, path):
            return {
                f"{criteria.label(path)}#{c.id}": WITHOUT_COMMAND[0]
                if c.informational
                else c.command or WITHOUT_COMMAND[1]
                for c in criteria.read(policy.repo, path, oid)
            }
    return {}
