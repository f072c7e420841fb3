"""Trackers and policy files that lie behind a symbolic link. No link is followed, so each is a problem."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from edikt_git.errors import MalformedError, Problem
from edikt_git.git.links import Linked, behind, links_in, real_path
from edikt_git.git.repo import LINKS, SYMLINK
from edikt_git.globs import Globs, escape, globs
from edikt_git.policy import Policy, unread_link
from edikt_git.policy.config import ALLOWED_SIGNERS, CONFIG, CONTRACTS, RECEIPTS, Config, folders
from edikt_git.trackers.lookalikes import has_common_name
from edikt_git.trackers.read import link_problem, read

COMPILED = (".claude/rules/governance.md", ".claude/rules/governance/*.md", ".claude/rules/governance/*.yaml")
BESIDE_A_PLAN = ("*-criteria.yaml", "*-criteria.yml", "verdicts/*/*.json")


def all_linked(policy: Policy, changed: Collection[str] | None = None) -> list[Problem]:
    """Problems in the whole tree. With `changed`, one blocks only if its link or linked file changed."""
    links = [
        *links_in(policy.repo, policy.tree, policy.formats.reach),
        *links_in(policy.repo, policy.tree, _policy_files(policy.config)),
    ]
    return linked(policy, dict.fromkeys(links), changed)


def linked(policy: Policy, links: Iterable[str], changed: Collection[str] | None = None) -> list[Problem]:
    found = []
    for link in links:
        for problem, real in _hidden_by(policy, link):
            blocks = changed is None or link in changed or real in changed
            found.append(Problem(problem.file, problem.line, problem.cause, blocks))
    # The config's own link is known already.
    known = {problem.file for problem in policy.problems}
    return [problem for problem in found if problem.file not in known]


def _hidden_by(policy: Policy, link: str) -> Iterator[tuple[Problem, str]]:
    """A problem for each file behind the link, with that file's real path."""
    repo, tree, wanted = policy.repo, policy.tree, _policy_files(policy.config)
    where = link, LINKS[SYMLINK]
    if real_path(repo, tree, link) is None:
        tracker = policy.formats.of(link)
        if wanted.matches(link):
            yield unread_link(link, where), link
        elif tracker and not has_common_name(link, tracker):
            yield link_problem(link, where), link
        return
    for file in behind(repo, tree, link, wanted):
        yield unread_link(file.path, where), file.real
    for file in behind(repo, tree, link, policy.formats.reach):
        if not wanted.matches(file.path) and _has_items(policy, file):
            yield link_problem(file.path, where), file.real


def _has_items(policy: Policy, file: Linked) -> bool:
    try:
        return bool(read(policy.repo, policy.formats, file.path, file.oid))
    except MalformedError:
        return True


@lru_cache(maxsize=16)
def _policy_files(config: Config) -> Globs:
    """The files that a policy is read from, and the criteria, verdicts and receipts of claims."""
    found = [ALLOWED_SIGNERS, f"{RECEIPTS}/*.json", *_of_a_project("", config.folders.governance)]
    for folder in config.folders.plans:
        found += [f"{escape(folder)}/**/{name}" for name in BESIDE_A_PLAN]
    usual = folders({}).governance
    for pattern in config.git.projects:
        root = pattern.strip().rstrip("/")
        found += [f"{root}/**"] if root.startswith("!") else _of_a_project(f"{root}/", usual)
    for root, project in config.projects.items():
        if project.governance != usual:
            found += _of_a_project(f"{escape(root)}/", project.governance)
    return globs((*found, *CONTRACTS))


def _of_a_project(root: str, governance: tuple[str, ...]) -> list[str]:
    sidecars = [f"{escape(folder)}/*.edikt.yaml" for folder in governance]
    return [root + glob for glob in (CONFIG, *sidecars, *COMPILED)]
