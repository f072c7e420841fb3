"""What one policy asks of a claim or a rule, and how two policies differ."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

import msgspec
from msgspec.structs import replace

from edikt_git.globs import globs
from edikt_git.model import Check, Edit, Item, MalformedError, Need, Posture, Rule, json_line
from edikt_git.policy.config import ALLOWED_SIGNERS, CONTRACT, CheckEntry, Config
from edikt_git.policy.shapes import Governance
from edikt_git.policy.tree import Policy

POSTURES: tuple[Posture, ...] = ("shadow", "warn", "block")
EDIKT_TIMEOUT, CONFIG_TIMEOUT = 30.0, 600.0


def required(policy: Policy, name: str, posture: Posture) -> list[Need]:
    """What one word of a `require:` stands for."""
    if name == "contract":
        from edikt_git.policy.contract import required as of_contract

        return [replace(need, posture=posture) for need in of_contract(policy)]
    if (entry := policy.git.checks.get(name)) is None:
        return [
            Need(name, Check("approval") if name == "approval" else Check("witness", name), posture=posture)
        ]
    entry = CheckEntry(entry) if isinstance(entry, str) else entry
    check = Check(
        "improves" if entry.improves else "fails_before" if entry.fails_before else "command",
        entry.run.strip(),
        entry.cwd,
        entry.inputs,
        entry.tests,
        improves=entry.improves,
        timeout=entry.timeout or policy.git.timeout or CONFIG_TIMEOUT,
        auto=entry.auto,
    )
    return [Need(name, check, check.run, f"checks.{name}", posture)]


def own_needs(policy: Policy, item: Item) -> list[Need]:
    """Its criteria, with a `skip` for each that is not run, and the checks written on the item itself."""
    timeout = policy.git.timeout or EDIKT_TIMEOUT
    needs = []
    if item.kind != "task":
        from edikt_git.policy import criteria

        source = criteria.source_of(policy.repo, policy.tree, item, policy.config.folders.plans)
        for found in criteria.select(policy.readable(source, criteria.read) or (), item) if source else ():
            check = Check("command", found.command, timeout=timeout)
            if found.informational or not found.command:
                check = Check("skip", "informational" if found.informational else "operational")
            needs.append(
                Need(found.id, check, found.statement, f"{criteria.label(source or '')}#{found.id}", own=True)
            )
    inline = [Check("command", command, timeout=timeout) for command in item.verify]
    inline += [Check("witness", witness) for witness in item.witness]
    for n, check in enumerate(inline):
        id = ("verify" if check.kind == "command" else "witness") + (f"-{n + 1}" if n else "")
        needs.append(Need(id, check, check.run, f"{item.scope or item.file}#{item.id} {id}", own=True))
    return needs


def claim_needs(policy: Policy, item: Item) -> tuple[list[Need], Posture]:
    """With the posture that applies if none of them is a check."""
    needs = own_needs(policy, item)
    if needs and all(need.check == Check("skip", "informational") for need in needs):
        return needs, "block"
    if item.kind == "phase" and policy.judge and policy.config.evaluator.phase_end:
        needs += judged_needs(policy, needs, "judge")
    entries = [entry for entry in policy.git.claims if globs(entry.paths).matches(item.file)]
    needs += [
        need for entry in entries for name in entry.require for need in required(policy, name, entry.posture)
    ]
    return needs, max((entry.posture for entry in entries), key=POSTURES.index, default="block")


def judged_needs(policy: Policy, criteria: list[Need], kind: str) -> list[Need]:
    """One question to the judge for each criterion."""
    return [
        Need(
            f"{kind}:{need.id}",
            judge_check(
                policy, kind, need.title, command=need.check.run if need.check.kind == "command" else ""
            ),
            need.title,
            need.origin,
        )
        for need in criteria
        if need.check.kind != "witness" and need.check != Check("skip", "informational")
    ]


def judge_check(policy: Policy, kind: str, text: str, intent: str = "", command: str = "") -> Check:
    judge = json_line(policy.judge).decode() if policy.judge else ""
    return Check(
        "preflight" if kind == "preflight" else "judge", judge, text=json_line([text, intent, command]).decode()
    )


def rule_needs(policy: Policy, rule: Rule) -> list[Need]:
    timeout = policy.git.timeout or EDIKT_TIMEOUT
    needs = [
        Need(
            "verify" if c.kind == "command" else c.kind,
            replace(c, timeout=timeout),
            c.run,
            f"rules.{rule.id}",
            rule.posture,
            own=True,
        )
        for c in rule.checks
    ]
    return needs + [need for name in rule.require for need in required(policy, name, rule.posture)]


def describe(check: Check) -> str:
    return f"({check.run})" if check.kind == "skip" else check.run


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
        if name := {ALLOWED_SIGNERS: "allowed_signers", CONTRACT: "contract"}.get(path):
            before[name], after[name] = (
                f"blob {oid}" if (oid := p.repo.lookup(p.tree, path)) else "" for p in (old, new)
            )
        elif path.endswith((".yaml", ".yml")) and old.formats.of(path) and new.repo.lookup(new.tree, path):
            earlier, later = _criteria(old, path), _criteria(new, path)
            before |= earlier
            after |= {name: later[name] for name in earlier if name in later}
    names = sorted(before.keys() | after.keys())
    return tuple(
        Edit(n, before.get(n, ""), after.get(n, "")) for n in names if before.get(n, "") != after.get(n, "")
    )


def _criteria(policy: Policy, path: str) -> dict[str, str]:
    from edikt_git.policy import criteria

    with suppress(MalformedError):
        if oid := policy.repo.lookup(policy.tree, path):
            return {
                f"{criteria.label(path)}#{c.id}": "(informational)"
                if c.informational
                else c.command or "(operational)"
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
    yield "paths", config.folders
    yield "evaluator", config.evaluator
    for rule in governance.rules:
        verify = {"verify": describe(check) for check in rule.checks}
        yield f"rules.{rule.id}", {"text": rule.text, "paths": rule.paths, **verify}


def _flow(value: object) -> str:
    return msgspec.json.format(json_line(value), indent=0).decode()
