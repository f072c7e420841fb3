"""What a change must show for the rules whose paths it touches."""

from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from edikt_git.errors import Problem
from edikt_git.gate.policies import Policies
from edikt_git.git.diffs import TRAILER, changed_links
from edikt_git.globs import Globs, globs
from edikt_git.model import Case, Check, Demand, Need, Rule
from edikt_git.policy import Policy
from edikt_git.policy.config import CONFIG, RECEIPTS
from edikt_git.policy.requirements import NOT_JUDGED, judge_check, rule_needs

UNDECIDABLE = Check("review", "no rule or command decides it")


def rule_demands(policies: Policies, judge: bool = False) -> list[Demand]:
    """With `judge`, directives that nothing else decides go to it."""
    found = in_scope(policies, policies.new, judge)
    for old in policies.olds:
        for id, earlier in in_scope(policies, old, judge).items() if not policies.same_rules(old) else ():
            current = found.setdefault(id, [])
            subject = current[0].subject if current else earlier[0].subject
            dropped = policies.dropped(old, [d for d in earlier if d.check != UNDECIDABLE], current)
            current += [replace(demand, subject=subject) for demand in dropped]
    return [demand for demands in found.values() for demand in demands]


def in_scope(policies: Policies, policy: Policy, judge: bool) -> dict[str, list[Demand]]:
    changed, governance = policies.change.entries, policy.governance
    compiled = tuple(path for path in governance.output if path in changed)
    own_files = tuple(f"{folder}/" for folder in policy.config.folders.governance)
    tops = {path.partition("/")[0] for path in changed}  # Most rules are out of scope by these alone.
    links = changed_links(policies.change)

    @cache
    def scope(wanted: Globs) -> tuple[str, ...]:
        if not any(map(wanted.reaches, tops)):
            return ()
        return (*wanted.among(changed), *_linked_folders(policies, links, wanted))

    decided: dict[str, set[str]] = {}
    found = {}
    for rule in policy.rules:
        paths = scope(globs(rule.paths))
        needs = []
        if edited := rule.source != CONFIG and rule.source in changed:
            paths = tuple(path for path in paths if not path.startswith(own_files) and path not in compiled)
        if (
            rule.source != CONFIG
            and rule.checks
            and policy is policies.new
            and (compiled or (edited and not paths))
        ):
            paths = paths or compiled or (rule.source,)
            needs = rule_needs(policy, replace(rule, posture="block" if compiled else "warn"))
        elif paths and (rule.checks or rule.require):
            needs = rule_needs(policy, rule)
            decided.setdefault(rule.directive, set()).update(paths)
        elif paths and (paths := tuple(path for path in paths if path not in decided.get(rule.id, ()))):
            needs = [Need("review", UNDECIDABLE, origin=f"rules.{rule.id}", posture="warn")]
            if judge and policy.judge:
                check = judge_check(policy, rule.text, rule.intent)
                needs = [Need("judge", check, origin=f"rules.{rule.id}", posture=rule.posture, on_request=True)]
        if needs:
            found[rule.id] = demands_of(policies, policy, rule, needs, paths)
    return found


def _linked_folders(policies: Policies, links: list[str], wanted: Globs) -> list[str]:
    """A link to a folder brings files under a rule, although its own name may not match."""
    if not (others := [link for link in links if not wanted.matches(link)]):
        return []
    from edikt_git.git.links import behind  # Most commits add no link.

    return [link for link in others if behind(policies.repo, policies.change.tree, link, wanted)]


def demands_of(
    policies: Policies, policy: Policy, rule: Rule, needs: Iterable[Need], paths: tuple[str, ...]
) -> list[Demand]:
    change, terms = policies.change, policies.terms(policy, root := policy.config.project_of(rule.id))
    before = change.parents[0] if change.parents else ""
    # A rule that is about trackers must see them, unless it is about every file and so about each tick.
    if (
        rule.paths
        and not globs(rule.paths).matches(f"{root}/{RECEIPTS}/any.json".lstrip("/"))
        and globs(terms.left_out).among(paths)
    ):
        seen = (f"!{glob}" for glob in rule.paths if not glob.startswith("!"))
        terms = replace(terms, left_out=(*terms.left_out, *seen))
    return [Demand(rule, need, change, terms, f"rule {rule.id} {rule.source}", paths, before) for need in needs]


def trailer_demands(policies: Policies, specs: Iterable[str]) -> list[Demand]:
    """A witness that a commit message names."""
    commit = policies.change.commit
    rule = Rule(TRAILER, source=f"the message of {commit[:10]}" if commit else "the commit message")
    needs = [Need(spec, Check("witness", spec), spec) for spec in dict.fromkeys(map(str.strip, specs))]
    return demands_of(policies, policies.new, rule, needs, ())


def governance_problems(policies: Policies) -> list[Problem]:
    """A malformed file blocks only the change that touches it."""
    policy = policies.new
    governance = policy.governance
    problems = [replace(p, blocks=p.file in policies.change.entries) for p in governance.problems]
    stale = "no longer matches manifest.yaml; compile the governance again"
    problems += [Problem(path, 1, stale, blocks=False) for path in governance.outdated]
    for rule in policy.rules[: len(policy.git.rules)]:
        if rule.directive and not rule.topic:
            cause = f"the rule {rule.id} names the directive {rule.directive}, which is not in force"
            problems.append(Problem(CONFIG, policy.line_of(rule.directive), cause, blocks=False))
    return problems


def link_problems(policies: Policies) -> list[Problem]:
    """The trackers and policy files that the change puts behind a symbolic link."""
    if not (links := changed_links(policies.change)):
        return []
    from edikt_git.policy.links import linked  # Most commits add no link.

    return linked(policies.new, links)


def rule_case(policies: Policies, judge: bool) -> Case:
    """The part that a range owes as a whole."""
    found = rule_demands(policies, judge)
    edits = [edit for old in policies.olds for edit in policies.edits(old)] + [
        e for d in found for e in d.edits
    ]
    notices = (NOT_JUDGED,) if judge and not policies.new.judge else ()
    return Case(
        tuple(found),
        (*policies.new.problems, *governance_problems(policies), *link_problems(policies)),
        tuple(dict.fromkeys(edits)),
        notices,
    )
