"""What can be judged in place of a change's own demands: items, rules and records, by their names."""

import posixpath
import re
from collections.abc import Sequence

from msgspec.structs import replace

from edikt_git.errors import USAGE, EdiktError, MalformedError
from edikt_git.gate.claims import Claims, change_case
from edikt_git.gate.modes import Target
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import demands_of, in_scope, rule_demands, trailer_demands
from edikt_git.git.worktree import from_root
from edikt_git.globs import globs
from edikt_git.kinds import kind_of
from edikt_git.model import Case, Check, Claim, Demand, Item, Need, Rule
from edikt_git.phrases import some
from edikt_git.policy import Policy, criteria
from edikt_git.policy.governance import sidecars
from edikt_git.policy.requirements import judged_needs, own_needs, rule_needs
from edikt_git.trackers.read import read_at, read_tree

ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9._-]{0,79}").fullmatch
PHASE = re.compile(r"[0-9]+(\.[0-9]+)?[a-z]?", re.I).fullmatch
UNCHECKED = Check("skip", "unchecked")
RECORDS = {"gov": "edikt-sidecar", "prd": "edikt-prd", "spec": "edikt-spec"}
REPORT_NAMES = {"d": "directive", "p": "prohibition", "v": "verification"}


def _files(policy: Policy, *formats: str) -> dict[str, str]:
    found = policy.repo.files(policy.tree, policy.formats.reach)
    return {path: oid for path, oid in found.items() if (t := policy.formats.of(path)) and t.format in formats}


def _items(policy: Policy, path: str) -> tuple[Item, ...]:
    return tuple(read_at(policy.repo, policy.formats, policy.tree, path))


def split(policy: Policy, target: str) -> tuple[str, str] | None:
    """The tracker and the id, if the target is `FILE#ID` or a file. Either may hold a `#`."""
    for cut in [len(target), *(found.start() for found in re.finditer("#", target))]:
        if policy.formats.of(path := from_root(policy.repo, target[:cut])):
            return path, target[cut + 1 :]
    return None


def here(policy: Policy) -> str:
    """The project whose folder the command was started in, if any."""
    return policy.config.project_of(from_root(policy.repo, ".") + "/")


def local(policy: Policy, name: str) -> str:
    """Inside a project's folder, its own check or rule of that name."""
    own = f"{here(policy)}/{name}"
    return own if own in policy.git.checks or rules_named(policy, own) else name


def by_id(policy: Policy, id: str) -> tuple[str, str] | None:
    """The tracker and the id of the one item that has it."""
    items = [
        item for item in read_tree(policy.repo, policy.formats, policy.tree)[0] if item.id.lower() == id.lower()
    ]
    near = [item for item in items if policy.config.project_of(item.file) == here(policy)]
    names = list(dict.fromkeys((item.file, item.id) for item in near or items))
    if names[1:]:
        raise EdiktError(
            f"{len(names)} items have the id {id}. Name one: {some(map('#'.join, names), 5)}", USAGE
        )
    return names[0] if names else None


def items_at(policy: Policy, path: str, id: str) -> list[Item]:
    return [item for item in _items(policy, path) if id.lower() in ("", item.id.lower())]


def rules_named(policy: Policy, name: str) -> list[Rule]:
    """By id, or all of one record's."""
    return [rule for rule in policy.rules if name in (rule.id, rule.alias, rule.id.partition(":")[0])]


def _plans(policy: Policy, name: str, tracker: tuple[str, str] | None) -> list[str]:
    """Those of that name or file; with neither, all."""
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
    tracker = split(policy, typed)
    if not (tracker or ID(typed)) or not (phase is None or PHASE(phase)):
        raise EdiktError(
            "a plan's id is letters, digits and ._-, and a phase is a number such as 2 or 2a", USAGE
        )
    if not (found := _plans(policy, typed, tracker)):
        known = some(dict.fromkeys(posixpath.basename(path)[5:-3] for path in _plans(policy, "", None)), 8)
        raise EdiktError(
            f"no plan, rule, check or item is called {typed}" + (f"; the plans are {known}" if known else "")
        )
    path = min(
        found,
        key=lambda path: (
            not _items(policy, path),
            policy.config.project_of(path) != here(policy),
            path.count("/"),
        ),
    )  # Not an archived one.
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


def _of_items(policies: Policies, items: list[Item]) -> list[Demand]:
    claims = Claims(policies)
    return [demand for item in items for demand in claims.demands(claims.as_claim(item)) if not demand.edits]


def _of_rule(policies: Policies, rule: Rule) -> list[Demand]:
    needs = rule_needs(policies.new, rule) or [Need("verify", Check("skip", "operational"))]
    needs = [replace(need, id="verify") if kind_of(need.check).always == "passes" else need for need in needs]
    return demands_of(policies, policies.new, rule, needs, globs(rule.paths).among(policies.change.entries))


def _of_target(policies: Policies, target: str, phase: str | None) -> list[Demand]:
    policy = policies.new
    if phase is None:
        target = local(policy, target)
        if tracker := split(policy, target):
            if not (items := items_at(policy, *tracker)):
                known = some((item.id for item in _items(policy, tracker[0])), 8)
                raise EdiktError(f"{tracker[0]} has no item {tracker[1]}; it has {known or 'none'}")
            return _of_items(policies, items)
        checks = [Rule(target, require=(target,))] if target in policy.git.checks else []
        if rules := rules_named(policy, target) or checks:
            return [demand for rule in rules for demand in _of_rule(policies, rule)]
        if not _plans(policy, target, None) and (tracker := by_id(policy, target)):
            return _of_items(policies, items_at(policy, *tracker))
        if "/" in target or "#" in target:
            raise EdiktError(f"{target} is not in a tracker; `edikt-git doctor` lists them", USAGE)
    return _of_items(policies, plan_items(policy, target, phase))


def _of_id(policies: Policies, kind: str, id: str) -> list[Demand]:
    if not ID(id):
        raise EdiktError(f"verify {kind} takes an id of letters, digits and ._-", USAGE)
    named = re.compile(rf"(^|/){re.escape(id)}(-[^/]*)?(/spec|\.edikt)?\.yaml$", re.I)
    if not (paths := [path for path in _files(policies.new, RECORDS[kind]) if named.search(path)]):
        raise EdiktError(f"there is no {kind} record {id} with a YAML file")
    return _of_record(policies, min(paths, key=len), "")


def _of_all(policies: Policies, gov_only: bool) -> list[Demand]:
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
        found = _of_items(policies, [item for item in _items(policy, path) if item.kind == "document"])
        prefix = prefix.format(criteria.label(path))
        return [replace(d, need=replace(d.need, id=prefix + d.need.id)) if d.need.own else d for d in found]
    demands = []
    for rule in sidecars.read(policy.repo.document(policy.repo.lookup(policy.tree, path) or "", path), path):
        artifact, _, place = rule.id.rpartition(":")
        if name := REPORT_NAMES.get(place[0]):
            demands += _of_rule(
                policies, replace(rule, id=f"{prefix.format(artifact)}{name}[{int(place[1:]) - 1}]")
            )
    return demands


def typed(target: str, id: str | None, phase: str | None, gov_only: bool) -> Target:
    """What the words after `verify` name."""

    def case(policies: Policies) -> Case:
        if id:
            found = _of_id(policies, target, id)
        else:
            found = _of_all(policies, gov_only) if target == "all" else _of_target(policies, target, phase)
        return Case(tuple(found), tuple(policies.new.problems))

    return case


def as_if_done(items: Sequence[Item]) -> Target:
    return lambda policies: Case(tuple(_of_items(policies, list(items))))


def evaluation(phase: Item, preflight: bool) -> Target:
    """A phase's criteria, each put to the judge, beside their commands."""

    def case(policies: Policies) -> Case:
        policy, claims = policies.new, Claims(policies)
        if preflight:
            return Case(tuple(claims.preflight(policy, phase)))
        own = own_needs(policy, phase)
        return Case(
            tuple(claims.of(claims.as_claim(phase), policy, own + judged_needs(policy, own, "judge"), ""))
        )

    return case


def needing(rule: Rule, needs: Sequence[Need], left_out: tuple[str, ...]) -> Target:
    """These needs on the whole content, with nothing that an override could name."""

    def case(policies: Policies) -> Case:
        found = demands_of(policies, policies.new, rule, needs, ())
        return Case(tuple(replace(d, binding="", terms=replace(d.terms, left_out=left_out)) for d in found))

    return case


def witnessed(specs: Sequence[str]) -> Target:
    return lambda policies: Case(tuple(trailer_demands(policies, specs)))


def directives(policies: Policies) -> Case:
    """Only where a rule's own paths match: the gate also runs every check when governance changes."""
    found = in_scope(policies, policies.new, judge=True)
    rules = (rule for rule in policies.new.rules if rule.topic)
    return Case(tuple(d for rule in rules for d in found.get(rule.id, ()) if globs(rule.paths).among(d.paths)))


def patterns(policies: Policies) -> Case:
    return Case(tuple(demand for demand in rule_demands(policies) if kind_of(demand.check).reads))


def from_files(policies: Policies) -> Case:
    """The checks that need neither history nor a command. Each claim stays in sight, for the trace."""
    case = change_case(policies)
    claims = {d.subject: d for d in reversed(case.demands) if isinstance(d.subject, Claim) and not d.item}
    unchecked = [replace(demand, need=Need("unchecked", UNCHECKED)) for demand in reversed(claims.values())]
    kept = (demand for demand in case.demands if kind_of(demand.check).reads == "files")
    return replace(case, demands=(*unchecked, *kept), edits=(), dropped=(), history=False)


def tracker_of(policy: Policy, target: str) -> tuple[str, str] | None:
    """The tracker and id that a target names, unless it names a rule or the policy."""
    if target == "policy" or rules_named(policy, target):
        return None
    return split(policy, target) or by_id(policy, target)
