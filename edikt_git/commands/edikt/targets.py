"""What the words after `verify` name, as the edikt tool reads them: plans, phases, records and directives."""

import posixpath
import re

from msgspec.structs import replace

from edikt_git.errors import USAGE, EdiktError, MalformedError
from edikt_git.gate.scope import Target
from edikt_git.globs import globs
from edikt_git.kinds import kind_of
from edikt_git.model import Change, Check, Item, Need, Rule
from edikt_git.phrases import some
from edikt_git.policy import Policy, criteria
from edikt_git.policy.claim_needs import claim_needs
from edikt_git.policy.governance import sidecars
from edikt_git.policy.names import by_id, current_project, file_and_id, items_at, rules_or_check, within_project
from edikt_git.policy.requirements import rule_needs

ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9._-]{0,79}").fullmatch
PHASE = re.compile(r"[0-9]+(\.[0-9]+)?[a-z]?", re.I).fullmatch
RECORDS = {"gov": "edikt-sidecar", "prd": "edikt-prd", "spec": "edikt-spec"}
REPORT_NAMES = {"d": "directive", "p": "prohibition", "v": "verification"}


def _files(policy: Policy, *formats: str) -> dict[str, str]:
    found = policy.repo.files(policy.tree, policy.formats.reach)
    return {path: oid for path, oid in found.items() if (t := policy.formats.of(path)) and t.format in formats}


def _plans(policy: Policy, name: str, tracker: tuple[str, str] | None) -> list[str]:
    """The plans with that name or file. With neither, all plans."""
    plans = [
        re.sub(r"-criteria\.yaml$", ".md", path) for path in _files(policy, "edikt-plan", "edikt-criteria")
    ]
    wanted = {f"{prefix}{name}.md".lower() for prefix in ("", "plan-")}
    return [
        p
        for p in plans
        if (p == tracker[0] if tracker else not name or posixpath.basename(p).lower() in wanted)
    ]


def plan_items(policy: Policy, typed: str, phase: str | None) -> list[Item]:
    """The phases, then the boxes of their criteria. A phase needs no row in the progress table."""
    tracker = file_and_id(policy, typed)
    if not (tracker or ID(typed)) or not (phase is None or PHASE(phase)):
        raise EdiktError(
            "a plan's id is letters, digits and ._-, and a phase is a number such as 2 or 2a", USAGE
        )
    if not (found := _plans(policy, typed, tracker)):
        policy.must_parse()  # The name may be in the part of the config that cannot be read.
        known = some(dict.fromkeys(posixpath.basename(path)[5:-3] for path in _plans(policy, "", None)), 8)
        raise EdiktError(
            f"no plan, rule, check or item is called {typed}" + (f"; the plans are {known}" if known else "")
        )
    path = min(
        found,
        key=lambda path: (
            not items_at(policy, path, ""),
            policy.config.project_of(path) != current_project(policy),
            path.count("/"),
        ),
    )  # Not an archived one.
    items, blank = items_at(policy, path, ""), Item(path, "", "", 1, False, "phase")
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


def named(
    policy: Policy, change: Change, name: str, id: str | None, phase: str | None, gov_only: bool
) -> tuple[Target, ...]:
    """The items or rules that the arguments name, each with the checks that it requires."""
    if id:
        found = _of_record(policy, change, _record_file(policy, name, id), prefixed=False)
    elif name == "all":
        paths = _all_records(policy, gov_only)
        found = [target for path in paths for target in _of_record(policy, change, path, prefixed=True)]
    elif (
        phase is None
        and not file_and_id(policy, within_project(policy, name))
        and (rules := rules_or_check(policy, name))
    ):
        found = [_of_rule(policy, change, rule) for rule in rules]
    else:
        found = [Target(item, tuple(claim_needs(policy, item))) for item in _items_named(policy, name, phase)]
    return tuple(found)


def _items_named(policy: Policy, name: str, phase: str | None) -> list[Item]:
    if phase is not None:
        return plan_items(policy, name, phase)
    if tracker := file_and_id(policy, name):
        if not (items := items_at(policy, *tracker)):
            if known := some((item.id for item in items_at(policy, tracker[0], "")), 8):
                raise EdiktError(f"{tracker[0]} has no item {tracker[1]}; it has {known}")
            raise EdiktError(f"{tracker[0]} is missing, or has no items")
        return items
    if not _plans(policy, name, None) and (tracker := by_id(policy, name)):
        return items_at(policy, *tracker)
    if "/" in name or "#" in name:
        policy.must_parse()
        raise EdiktError(f"{name} is not in a tracker; `edikt-git doctor` lists them", USAGE)
    return plan_items(policy, name, None)


def _of_rule(policy: Policy, change: Change, rule: Rule) -> Target:
    needs = rule_needs(policy, rule) or [Need("verify", Check("skip", "operational"), own=True)]
    needs = [replace(need, id="verify") if kind_of(need.check).always == "passes" else need for need in needs]
    return Target(rule, tuple(needs), globs(rule.paths).among(change.entries))


def _record_file(policy: Policy, kind: str, id: str) -> str:
    if not ID(id):
        raise EdiktError(f"verify {kind} takes an id of letters, digits and ._-", USAGE)
    is_named = re.compile(rf"(^|/){re.escape(id)}(-[^/]*)?(/spec|\.edikt)?\.yaml$", re.I).search
    if not (paths := list(filter(is_named, _files(policy, RECORDS[kind])))):
        policy.must_parse()
        raise EdiktError(f"there is no {kind} record {id} with a YAML file")
    return min(paths, key=len)


def _all_records(policy: Policy, gov_only: bool) -> list[str]:
    for problem in policy.governance.problems:
        if problem.file.endswith(sidecars.SUFFIX):
            raise MalformedError(problem.file, problem.line, problem.cause)
    paths = list(dict.fromkeys(r.source for r in policy.governance.rules if r.source.endswith(sidecars.SUFFIX)))
    if not gov_only:
        paths += [path for path in _files(policy, "edikt-prd", "edikt-spec") if path.endswith(".yaml")]
    return paths


def _of_record(policy: Policy, change: Change, path: str, prefixed: bool) -> list[Target]:
    """Under the ids that edikt's reports use. If `prefixed`, each starts with the record's own name."""
    found = []
    if not path.endswith(sidecars.SUFFIX):
        prefix = f"{criteria.label(path)}." if prefixed else ""
        for item in (item for item in items_at(policy, path, "") if item.kind == "document"):
            needs = (replace(n, id=prefix + n.id) if n.own else n for n in claim_needs(policy, item))
            found.append(Target(item, tuple(needs)))
        return found
    for rule in sidecars.read(policy.repo.document(policy.repo.lookup(policy.tree, path) or "", path), path):
        record, _, place = rule.id.rpartition(":")
        if name := REPORT_NAMES.get(place[0]):
            id = f"{name}[{int(place[1:]) - 1}]"
            found.append(_of_rule(policy, change, replace(rule, id=f"{record}.{id}" if prefixed else id)))
    return found
