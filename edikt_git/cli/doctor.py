"""`doctor`: what is wrong with the set-up, each finding with its remedy."""

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from edikt_git import files
from edikt_git.cli.common import emit
from edikt_git.evidence.store import Store
from edikt_git.git import notes
from edikt_git.git.disk import disk
from edikt_git.git.repo import UNSHALLOW, Repo
from edikt_git.hooks import install
from edikt_git.model import REFUSED
from edikt_git.policy.config import CONFIG
from edikt_git.policy.needs import NO_CHECK, claim_needs
from edikt_git.policy.tree import Policy, policy_at
from edikt_git.report.terminal import Json, count, some
from edikt_git.trackers.read import read_tree

MARKS = {"ok": "✓", "warning": "!", "problem": "✗"}
HOOK_IDS = dict(zip(install.NAMES, ("edikt", "edikt-message", "edikt-record", "edikt-push"), strict=True))
CONFIG_HOOKS_SINCE = [2, 54]


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    message: str
    remedy: str = ""


def run(repo: Repo, options: Namespace) -> int:
    policy = Policy(repo, disk(repo).tree, repo.heads())
    coverage, gaps = _coverage(policy)
    findings = [*_hooks(repo), *_policy(policy), *_history(repo), *gaps]
    lines = (
        line
        for f in findings
        for line in (f"{MARKS[f.level]} {f.message}", f.remedy and f"    {f.remedy}")
        if line
    )
    emit(options.format, {"findings": [f._asdict() for f in findings], "coverage": coverage}, lambda: lines)
    return REFUSED if any(finding.level == "problem" for finding in findings) else 0


def _text(*path: str) -> str:
    with suppress(OSError):
        return re.sub(r"(?m)^\s*#.*", "", files.read(os.path.join(*path)).decode(errors="replace"))
    return ""


def _hooks(repo: Repo) -> Iterator[Finding]:
    folder, frameworks = install.folder(repo), install.frameworks(repo)
    configured = _config_hooks(repo)
    version = [int(part) for part in re.findall(r"\d+", repo.text("version"))[:2]]
    if configured and version < CONFIG_HOOKS_SINCE:
        message = f"this git ignores the hooks in its config ({some(configured)})"
        yield Finding("warning", message, "Upgrade to git 2.54, or run `edikt-git install`.")
        configured = {}
    for name, id in HOOK_IDS.items():
        runnable = os.access(os.path.join(folder, name), os.X_OK)
        script = _text(folder, name) * runnable + configured.get(name, "")
        route = "its hook file" if install.active(repo, name) else ""
        route = route or ("a hook that calls it" if f"edikt-git hook {name}" in script else "")
        remedy = "Run `edikt-git install`."
        for framework, file in frameworks.items():
            listed = _text(repo.root, file) or _text(repo.root, file, name)
            ours = re.search(rf"\bid *[:=] *[\"']?{id}(?![\w-])|edikt-git hook {name}", listed)
            installed = runnable if framework == "husky" else re.search(r"hook-impl|prek|lefthook", script)
            route = route or (framework if ours and installed else "")
            again = {"pre-commit": f"pre-commit install -t {name}", "lefthook": "lefthook install"}
            remedy = (
                f"Run `{again.get(framework, 'npx husky')}`."
                if ours
                else f"Add it to {file}; `edikt-git init` prints how."
            )
        if route:
            yield Finding("ok", f"{name} runs, through {route}")
        else:
            yield Finding(
                "problem" if name == "pre-commit" else "warning", f"{name} does not run edikt-git", remedy
            )


def _config_hooks(repo: Repo) -> dict[str, str]:
    """Event to commands, for the hooks that git's config defines and leaves enabled."""
    rows = os.fsdecode(repo.run("config", "-z", "--get-regexp", r"^hook\..*\.event$").stdout).split("\0")[:-1]
    found: dict[str, str] = {}
    for key, _, event in (row.partition("\n") for row in rows):
        hook = key.removesuffix(".event")
        if repo.config(f"{hook}.enabled", "--type=bool") != "false":
            found[event] = f"{found.get(event, '')}\n{repo.config(f'{hook}.command')}"
    return found


def _policy(policy: Policy) -> Iterator[Finding]:
    repo = policy.repo
    if not policy.config.adopted and not policy.problems:
        yield Finding("warning", f"{CONFIG} has no git: key", "Run `edikt-git init`.")
    elif not policy_at(repo, repo.resolve("HEAD") or "").config.adopted and not policy.problems:
        yield Finding("warning", "git: is not committed, so it does not apply yet", f"Commit {CONFIG}.")
    for problem in (*policy.problems, *policy.governance.problems):
        yield Finding("problem", str(problem), "Mend that line.")
    if outdated := policy.governance.outdated:
        message = f"compiled governance no longer matches manifest.yaml: {some(outdated)}"
        yield Finding("warning", message, "Run `edikt gov compile`, and commit the result.")


def _history(repo: Repo) -> Iterator[Finding]:
    if repo.shallow:
        yield Finding(
            "warning", "history is shallow, so ranges and witnesses cannot tell", f"Run `{UNSHALLOW}`."
        )
    for problem in Store(repo).damage():
        yield Finding("warning", str(problem), "Verify that commit again if the line was its evidence.")
    if remote := notes.usual_remote(repo):
        listed = repo.run("ls-remote", "--", remote, notes.REF, env={"GIT_TERMINAL_PROMPT": "0"})
        theirs, ours = listed.stdout.decode().partition("\t")[0], notes.tip(repo)
        if listed.returncode:
            yield Finding(
                "warning", f"{remote} cannot be reached to compare notes", "Run `edikt-git sync` once it can."
            )
        elif theirs != ours:
            ahead = ours and (not theirs or repo.resolve(theirs))
            message = (
                f"notes are not pushed to {remote} yet" if ahead else f"the notes differ from those on {remote}"
            )
            yield Finding("warning", message, "Run `edikt-git sync`.")
        else:
            yield Finding("ok", f"notes are level with {remote}")


def _coverage(policy: Policy) -> tuple[Json, list[Finding]]:
    items, problems = read_tree(policy.repo, policy.formats, policy.tree)
    findings = [Finding("problem", str(problem), "Mend that line.") for problem in problems]
    trackers = list(dict.fromkeys(item.file for item in items))
    bare = [item.name for item in items if any(need.check == NO_CHECK for need in claim_needs(policy, item))]
    if trackers:
        findings.append(Finding("ok", f"{count(len(items), 'item')} in {some(trackers)}"))
    else:
        findings.append(Finding("warning", "no tracker has an item", "Describe yours under git.trackers."))
    if bare:
        remedy = "Give each a verify: command, or run `edikt-git init --check COMMAND`."
        findings.append(Finding("warning", f"{count(len(bare), 'item')} with no check: {some(bare)}", remedy))

    tied = {rule.directive for rule in policy.rules}
    directives = [rule for rule in policy.rules if rule.source != CONFIG]
    kinds = {
        r.id: (r.verify_kind or "command") if r.checks else "rule" if r.id in tied else "none"
        for r in directives
    }
    by_kind, undecided = Counter(kinds.values()), [id for id, kind in kinds.items() if kind == "none"]
    if kinds:
        findings.append(
            Finding("ok", f"directives by check: {', '.join(f'{n} {kind}' for kind, n in by_kind.items())}")
        )
    if undecided:
        remedy = "Give each a verify: command, or a rule in git.rules that names it in directive:."
        findings.append(
            Finding("warning", f"{count(len(undecided), 'directive')} with no check: {some(undecided)}", remedy)
        )
    coverage = {"trackers": trackers, "items": len(items), "items_without_check": bare}
    return coverage | {"directives_by_verify_kind": by_kind, "directives_without_check": undecided}, findings
