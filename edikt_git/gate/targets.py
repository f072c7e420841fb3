"""From the names that people type to items, and to the demands that `verify` runs for them."""

import posixpath
import re

from msgspec.structs import replace

from edikt_git.cli.output import from_root
from edikt_git.errors import USAGE, EdiktError, MalformedError
from edikt_git.gate.claims import Claims
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import demands_of
from edikt_git.globs import globs
from edikt_git.model import Check, Demand, Item, Need, Rule
from edikt_git.phrases import some
from edikt_git.policy import Policy, criteria
from edikt_git.policy.governance import sidecars
from edikt_git.policy.requirements import rule_needs
from edikt_git.trackers.read import read

ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9._-]{0,79}").fullmatch
PHASE = re.compile(r"[0-9]+(\.[0-9]+)?[a-z]?", re.I).fullmatch
RECORDS = {"gov": "edikt-sidecar", "prd": "edikt-prd", "spec": "edikt-spec"}
REPORT_NAMES = {"d": "directive", "p": "prohibition", "v": "verification"}


def _files(policy: Policy, *formats: str) -> dict[str, str]:
    found = policy.repo.files(policy.tree, policy.formats.reach)
    return {path: oid for path, oid in found.items() if (t := policy.formats.of(path)) and t.format in formats}


def _items(policy: Policy, path: str) -> tuple[Item, ...]:
    oid = policy.repo.lookup(policy.tree, path)
    return read(policy.repo, policy.formats, path, oid) if oid else ()


def split(policy: Policy, target: str) -> tuple[str, str] | None:
    """The tracker and the id, if the target is `FILE#ID` or a file. Either may hold a `#`."""
    for cut in [len(target), *(found.start() for found in re.finditer("#", target))]:
        if policy.formats.of(path := from_root(policy.repo, target[:cut])):
            return path, target[cut + 1 :]
    return None


def items_at(policy: Policy, path: str, id: str) -> list[Item]:
    return [item for item in _items(policy, path) if id.lower() in ("", item.id.lower())]


def rules_named(policy: Policy, name: str) -> list[Rule]:
    """By id, or all of one record's."""
    return [rule for rule in policy.rules if name in (rule.id, rule.alias, rule.id.partition(":")[0])]


def plan_items(policy: Policy, typed: str, phase: str | None) -> list[Item]:
    """The phases, then the boxes of their criteria. A phase needs no row in the progress table."""
    tracker = split(policy, typed)
    if not (tracker or ID(typed)) or not (phase is None or PHASE(phase)):
        raise EdiktError(
            "a plan's id is letters, digits and ._-, and a phase is a number such as 2 or 2a", USAGE
        )
    plans = [
        re.sub(r"-criteria\.yaml$", ".md", path) for path in _files(policy, "edikt-plan", "edikt-criteria")
    ]
    wanted = {f"{prefix}{typed}.md".lower() for prefix in ("", "plan-")}
    found = [p for p in plans if (p == tracker[0] if tracker else posixpath.basename(p).lower() in wanted)]
    if not found:
        known = some(dict.fromkeys(posixpath.basename(path)[5:-3] for path in plans), 8)
        raise EdiktError(
            f"no plan, rule or check is called {typed}" + (f"; the plans are {known}" if known else "")
        )
    path = min(found, key=lambda path: (not _items(policy, path), path.count("/")))  # Not an archived one.
    items, blank = _items(policy, path), Item(path, "", "", 1, False, "phase")
    source = criteria.source_of(policy.repo, policy.tree, blank, policy.config.folders.plans)
    oid = source and policy.repo.lookup(policy.tree, source)
    listed = criteria.read(policy.repo, source, oid) if source and oid else ()
    phases = {criteria.same(c.group): replace(blank, id=c.group) for c in listed}
    phases |= {criteria.same(item.id): item for item in items if item.kind == "phase"}
    if phase is not None:
        if criteria.same(phase) not in phases:
            raise EdiktError(f"{path} has no phase {phase}; it has {some(phases, 12) or 'none'}", USAGE)
        phases = {criteria.same(phase): phases[criteria.same(phase)]}
    ids = {criteria.same(c.id) for c in listed if criteria.same(c.group) in phases}
    return [*phases.values(), *(i for i in items if i.kind == "criterion" and criteria.same(i.id) in ids)]


def of_items(policies: Policies, items: list[Item]) -> list[Demand]:
    claims = Claims(policies)
    return [demand for item in items for demand in claims.demands(claims.as_claim(item)) if not demand.edits]


def of_rule(policies: Policies, rule: Rule) -> list[Demand]:
    needs = rule_needs(policies.new, rule) or [Need("verify", Check("skip", "operational"))]
    needs = [replace(need, id="verify") if need.check.kind == "skip" else need for need in needs]
    return demands_of(policies, policies.new, rule, needs, globs(rule.paths).among(policies.change.entries))


def of_target(policies: Policies, target: str, phase: str | None) -> list[Demand]:
    policy = policies.new
    if phase is None:
        if tracker := split(policy, target):
            if not (items := items_at(policy, *tracker)):
                known = some((item.id for item in _items(policy, tracker[0])), 8)
                raise EdiktError(f"{tracker[0]} has no item {tracker[1]}; it has {known or 'none'}")
            return of_items(policies, items)
        checks = [Rule(target, require=(target,))] if target in policy.git.checks else []
        if rules := rules_named(policy, target) or checks:
            return [demand for rule in rules for demand in of_rule(policies, rule)]
        if "/" in target or "#" in target:
            raise EdiktError(f"{target} is not in a tracker; `edikt-git doctor` lists them", USAGE)
    return of_items(policies, plan_items(policy, target, phase))


def of_record(policies: Policies, kind: str, id: str) -> list[Demand]:
    if not ID(id):
        raise EdiktError(f"verify {kind} takes an id of letters, digits and ._-", USAGE)
    named = re.compile(rf"(^|/){re.escape(id)}(-[^/]*)?(/spec|\.edikt)?\.yaml$", re.I)
    if not (paths := [path for path in _files(policies.new, RECORDS[kind]) if named.search(path)]):
        raise EdiktError(f"there is no {kind} record {id} with a YAML file")
    return _of_record(policies, min(paths, key=len), "")


def of_all(policies: Policies, gov_only: bool) -> list[Demand]:
    governance = policies.new.governance
    for problem in governance.problems:
        if problem.file.endswith(sidecars.SUFFIX):
            raise MalformedError(problem.file, problem.line, problem.cause)
    paths = [*dict.fromkeys(rule.source for rule in governance.rules if rule.source.endswith(sidecars.SUFFIX))]
    paths += (
        [] if gov_only else [p for p in _files(policies.new, "edikt-prd", "edikt-spec") if p.endswith(".yaml")]
    )
    return [demand for path in paths for demand in _of_record(policies, path, "{}.")]


def _of_record(policies: Policies, path: str, prefix: str) -> list[Demand]:
    """Under the ids that edikt's reports use, after the record's own name where `prefix` has a place for it."""
    policy = policies.new
    if not path.endswith(sidecars.SUFFIX):
        found = of_items(policies, [item for item in _items(policy, path) if item.kind == "document"])
        prefix = prefix.format(criteria.label(path))
        return [replace(d, need=replace(d.need, id=prefix + d.need.id)) if d.need.own else d for d in found]
    demands = []
    for rule in sidecars.read(policy.repo.document(policy.repo.lookup(policy.tree, path) or "", path), path):
        artifact, _, place = rule.id.rpartition(":")
        if name := REPORT_NAMES.get(place[0]):
            demands += of_rule(
                policies, replace(rule, id=f"{prefix.format(artifact)}{name}[{int(place[1:]) - 1}]")
            )
    return demands
