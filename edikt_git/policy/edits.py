"""How two policies differ."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

import msgspec

from edikt_git.errors import MalformedError
from edikt_git.model import Edit, Governance, json_line
from edikt_git.policy import Policy
from edikt_git.policy.config import ALLOWED_SIGNERS, CONTRACTS, Config
from edikt_git.policy.requirements import describe

VERDICT_FILE = r"(?:^|/)verdicts/[^/]+/phase-[^/]+\.json$"
WITHOUT_COMMAND = ("(informational)", "(operational)")  # How an edit shows a criterion that runs nothing.


def edits(old: Policy, new: Policy, paths: Iterable[str]) -> tuple[Edit, ...]:
    """Each piece of policy that differs. `paths` are the files that do."""
    before: dict[str, str] = {}
    after: dict[str, str] = {}
    if old.config is not new.config or old.governance is not new.governance:
        before, after = (
            dict(_definitions(old.config, old.governance)),
            dict(_definitions(new.config, new.governance)),
        )
    for path in paths:
        if path == ALLOWED_SIGNERS:
            before["allowed_signers"], after["allowed_signers"] = (
                f"blob {oid}" if (oid := p.repo.lookup(p.tree, path)) else "" for p in (old, new)
            )
        elif path in CONTRACTS:
            before["contract"], after["contract"] = (
                p.contract[1] and f"blob {p.contract[1]}" for p in (old, new)
            )
        elif re.search(VERDICT_FILE, path):
            before[path] = _removed_verdict(old, new, path)
        elif path.endswith((".yaml", ".yml")) and old.formats.of(path) and new.repo.lookup(new.tree, path):
            earlier, later = _criteria(old, path), _criteria(new, path)
            before |= earlier
            after |= {name: later[name] for name in earlier if name in later}
    names = sorted(before.keys() | after.keys())
    return tuple(
        Edit(n, before.get(n, ""), after.get(n, "")) for n in names if before.get(n, "") != after.get(n, "")
    )


def _removed_verdict(old: Policy, new: Policy, path: str) -> str:
    """A verdict that refused its phase, if no other takes its place. Its id ties an approval to this one."""
    from edikt_git.policy.verdicts import verdict_in  # Most commits change no verdict.

    said = verdict_in(old, path)
    if said in ("", "PASS") or verdict_in(new, path) or not old.config.evaluator.phase_end:
        return ""
    return f"{said} (blob {old.repo.lookup(old.tree, path)})"


def _criteria(policy: Policy, path: str) -> dict[str, str]:
    from edikt_git.policy import criteria

    with suppress(MalformedError):
        if oid := policy.repo.lookup(policy.tree, path):
            return {
                f"{criteria.label(path)}#{c.id}": WITHOUT_COMMAND[0]
                if c.informational
                else c.command or WITHOUT_COMMAND[1]
                for c in criteria.read(policy.repo, path, oid)
            }
    return {}


@cache
def _definitions(config: Config, governance: Governance) -> list[tuple[str, str]]:
    return [
        (name, value if isinstance(value, str) else _flow(value)) for name, value in _pieces(config, governance)
    ]


def _pieces(config: Config, governance: Governance) -> Iterator[tuple[str, object]]:
    for name, value in msgspec.to_builtins(config.git).items():
        if name == "checks":
            yield from ((f"checks.{key}", check) for key, check in value.items())
        elif name == "rules":
            yield from ((f"rules.{rule.pop('id')}", rule) for rule in value)
        else:
            yield name, value
    for root, project in config.projects.items():
        yield from (
            (f"{name}.{root}", value)
            for name in ("claims", "trackers", "setup")
            if (value := getattr(project, name))
        )
    yield "paths", config.folders
    yield "evaluator", config.evaluator
    for rule in governance.rules:
        verify = {"verify": describe(rule.checks[0])} if rule.checks else {}
        yield f"rules.{rule.id}", {"text": rule.text, "paths": rule.paths, **verify}


def _flow(value: object) -> str:
    return msgspec.json.format(json_line(value), indent=0).decode()
