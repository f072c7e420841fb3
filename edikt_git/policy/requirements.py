"""What one policy asks of a claim or a rule."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from edikt_git.globs import globs
from edikt_git.kinds import kind_of
from edikt_git.model import POSTURES, Check, Item, Need, Posture, Rule, fingerprint, json_line
from edikt_git.policy import Policy
from edikt_git.policy.config import CheckEntry, Project, under, witness_in

INFORMATIONAL = Check("skip", "informational")
NO_CHECK = Check("approval", "no check")  # A claim's last resort.
USUAL_TESTS = ("**/{test,tests,spec,__tests__}/**", "**/{test_*,*_test.*,*.test.*,*.spec.*,conftest.py}")
NOT_JUDGED = "Nothing was judged: git.judge is not set."
NO_PROJECT = Project()
HOST_AGENT = "subagent"
EDIKT_TIMEOUT, CONFIG_TIMEOUT = 30.0, 600.0


def required(policy: Policy, name: str, posture: Posture) -> list[Need]:
    """What one word of a `require:` stands for."""
    if name == "contract":
        from edikt_git.policy.contract import required as of_contract

        return [replace(n, posture=min(n.posture, posture, key=POSTURES.index)) for n in of_contract(policy)]
    if name == "pinned" and name not in policy.git.checks:
        everything = (need for other in policy.git.checks for need in required(policy, other, posture))
        return [pinned_need(_suites(everything, "shadow"), posture)]
    if (entry := policy.git.checks.get(name)) is None:
        return [
            Need(name, Check("approval") if name == "approval" else Check("witness", name), posture=posture)
        ]
    entry = CheckEntry(entry) if isinstance(entry, str) else entry
    check = Check(
        next(iter(entry.kinds), "command"),
        entry.run.strip(),
        entry.cwd,
        entry.inputs,
        entry.tests or (USUAL_TESTS if entry.fails_before else ()),
        improves=entry.improves,
        timeout=entry.timeout or policy.git.timeout or CONFIG_TIMEOUT,
        auto=entry.auto,
        junit="true" if entry.junit is True else entry.junit or "",
        pin=entry.pin.strip(),
    )
    return [Need(name, check, check.run, f"checks.{name}", posture)]


def pinned_need(suites: tuple[Check, ...], posture: Posture) -> Need:
    """An edit to `pin:` could fake a failure, so here it counts as an edit of the check."""
    check = Check("pinned", text=fingerprint([(suite.definition, suite.pin) for suite in suites]))
    return Need("pinned", check, "the tests, without its work", "claims", posture, suites=suites)


def _suites(needs: Iterable[Need], least: Posture) -> tuple[Check, ...]:
    strong = (need.check for need in needs if POSTURES.index(need.posture) >= POSTURES.index(least))
    return tuple(dict.fromkeys(check for check in strong if check.junit))


def _with_suites(need: Need, needs: list[Need]) -> Need:
    """A knock-out runs the claim's own suites, or else any that the config has."""
    if need.check.junit:
        return replace(need, suites=_suites(needs, need.posture))
    own = need.check.kind == "pinned" and _suites(needs, "shadow")
    return pinned_need(own, need.posture) if own else need


def own_needs(policy: Policy, item: Item) -> list[Need]:
    """Its criteria, with a `skip` for each that is not run, and the checks written on the item itself."""
    root = policy.config.project_of(item.file)
    timeout = policy.config.projects.get(root, NO_PROJECT).timeout or policy.git.timeout or EDIKT_TIMEOUT
    place: tuple[str, tuple[str, ...]] = (root, under(root, ())) if root else (".", ())
    needs = []
    if item.kind != "task":
        from edikt_git.policy import criteria

        source = criteria.source_of(policy.repo, policy.tree, item, policy.config.folders.plans)
        for found in criteria.select(policy.readable(source, criteria.read) or (), item) if source else ():
            check = Check("command", found.command, *place, timeout=timeout)
            if found.informational or not found.command:
                check = Check("skip", "informational" if found.informational else "operational")
            needs.append(
                Need(found.id, check, found.statement, f"{criteria.label(source or '')}#{found.id}", own=True)
            )
    inline = [
        Check("command", command, *place, timeout=timeout, place="isolated" if command in item.isolated else "")
        for command in item.verify
    ]
    inline += [Check("witness", witness_in(root, witness) if root else witness) for witness in item.witness]
    for n, check in enumerate(inline):
        id = ("verify" if check.kind == "command" else "witness") + (f"-{n + 1}" if n else "")
        needs.append(Need(id, check, check.run, f"{item.scope or item.file}#{item.id} {id}", own=True))
    return needs


def claim_needs(policy: Policy, item: Item) -> list[Need]:
    needs = own_needs(policy, item)
    if needs and all(need.check == INFORMATIONAL for need in needs):
        return needs
    if item.kind == "phase" and policy.judge and policy.config.evaluator.phase_end:
        needs += judged_needs(policy, needs, "judge")
    if item.kind == "phase" and policy.config.evaluator.phase_end:
        from edikt_git.policy.verdicts import verdict_file, verdict_in  # Most commits tick no phase.

        path = verdict_file(item.file, item.id)
        if verdict_in(policy, path):
            needs.append(Need("evaluator", Check("evaluator", path), origin=path))
    project = policy.config.projects.get(policy.config.project_of(item.file), NO_PROJECT)
    entries = [entry for entry in policy.git.claims + project.claims if globs(entry.paths).matches(item.file)]
    needs += [
        need for entry in entries for name in entry.require for need in required(policy, name, entry.posture)
    ]
    needs = [_with_suites(need, needs) for need in needs]
    for n, (written, why) in enumerate(item.not_run, 1):
        needs.append(Need(f"not-run-{n}", Check("skip", "operational", text=f"skipped: {why}"), written))
    if not any(need.posture == "block" and is_proof(need.check) for need in needs):
        posture: Posture = max((entry.posture for entry in entries), key=POSTURES.index, default="block")
        needs.append(Need("approval", NO_CHECK, posture=posture))
    return [replace(need, posture="warn") for need in needs] if policy.formats.is_new(item.file) else needs


def keyed_needs(policy: Policy, item: Item, needs: list[Need]) -> list[Need]:
    """The claim's needs as the key of an approval has them. Reading more of a plan must not change that key."""
    if item.keyed_verify is None:
        return needs
    return claim_needs(policy, replace(item, verify=item.keyed_verify, not_run=()))


def is_proof(check: Check) -> bool:
    return kind_of(check).proves and check != NO_CHECK


def judged_needs(policy: Policy, criteria: list[Need], kind: Literal["judge", "preflight"]) -> list[Need]:
    """One question to the judge for each criterion."""
    needs = []
    for need in criteria:
        if need.check.kind != "witness" and need.check != INFORMATIONAL:
            command = need.check.run if need.check.kind == "command" else ""
            check = replace(judge_check(policy, need.title, command=command), kind=kind)
            if policy.config.evaluator.mode == HOST_AGENT:
                check = replace(check, run=HOST_AGENT)
            needs.append(Need(f"{kind}:{need.id}", check, need.title, need.origin))
    return needs


def judge_check(policy: Policy, text: str, intent: str = "", command: str = "") -> Check:
    judge = json_line(policy.judge).decode() if policy.judge else ""
    return Check("judge", judge, text=json_line([text, intent, command]).decode())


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
