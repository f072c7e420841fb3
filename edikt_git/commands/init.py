"""`init`: add `git:` to the config, and install the hooks."""

import json
import os
import re
import shlex
from collections import Counter

from edikt_git import files
from edikt_git.errors import USAGE, EdiktError
from edikt_git.gate.notes import adopt_receipts
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk
from edikt_git.install import detect
from edikt_git.install.files import install
from edikt_git.install.snippets import snippet
from edikt_git.phrases import count
from edikt_git.policy import Policy
from edikt_git.policy.config import CONFIG, RECEIPTS
from edikt_git.policy.config_writer import Draft
from edikt_git.report import Output
from edikt_git.report.terminal import say
from edikt_git.trackers.read import read_tree

# A file, what it must hold, and the test command that this suggests.
TEST_COMMANDS = (
    ("Makefile", r"^test *:(?!=)", "make test"),
    ("package.json", r'"test" *: *"(?!echo \\"Error: no test)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pytest.ini", "", "pytest -q"),
    ("pyproject.toml", "pytest", "pytest -q"),
    ("tests/conftest.py", "", "pytest -q"),
)


def run(repo: Repo, check: str | None, receipts: bool) -> Output:
    if repo.bare:
        raise EdiktError("init needs a work tree, and this repository is bare", USAGE)
    if check is not None and not check.strip():
        raise EdiktError("--check needs a command", USAGE)
    path = os.path.join(repo.root, CONFIG)
    draft = Draft(before := files.read(path) if os.path.exists(path) else b"")
    said, first = [], not draft.config.adopted
    if first:
        draft.add(["git"], "on_commit: refuse")
    if receipts or (first and detect.on_pre_commit_ci(repo)):
        draft.turn_on("receipts")
    if command := (check or (_test_command(repo) if first else "")).strip():
        _require(draft, command)
        said.append(f"Every claim requires `{command}`." + ("" if check else " Edit git.checks to change it."))
    elif not draft.config.git.claims:
        said.append("Claims need only their own checks. To add one for all: `edikt-git init --check COMMAND`.")
    if draft.data != before:
        files.rewrite(path, draft.data)
    policy = Policy(repo, disk(repo).tree, repo.heads())
    say([f"{'Wrote' if draft.data != before else 'Kept'} {CONFIG}.", *said, *_survey(policy)])
    if not repo.lookup(policy.tree, CONFIG):
        say([f"warning: git ignores {CONFIG}, and only a committed config applies. Stop ignoring it."])
    recorded = adopt_receipts(policy) if policy.git.receipts else 0
    if recorded or (policy.git.receipts and draft.data != before):
        say([f"Receipts are on. Recorded {count(recorded, 'item')} as already done, in {RECEIPTS}."])
    say(_hooks(repo))
    if recorded or draft.data != before:
        say([f"Commit the config to start: git add {shlex.quote(os.path.relpath(os.path.dirname(path)))}"])
    return Output()


def _hooks(repo: Repo) -> list[str]:
    said = []
    for name, file in detect.frameworks(repo).items():
        if all(detect.lists(repo, file, hook) for hook in detect.NAMES):
            said.append(f"{file} has our hooks already; `edikt-git doctor` says whether they run.")
        else:
            how, *lines = snippet(name, file)
            said += [f"{name} manages the hooks here, so none was installed. {how}", "", *lines, ""]
    return said or install(repo)


def _test_command(repo: Repo) -> str:
    for file, mark, command in TEST_COMMANDS:
        if os.path.isfile(path := os.path.join(repo.root, file)) and re.search(mark, detect.text(path), re.M):
            return command
    return ""


def _require(draft: Draft, command: str) -> None:
    git = draft.config.git
    if not (name := next((name for name, check in git.checks.items() if check == command), "")):
        name = next(
            name
            for n in range(1, len(git.checks) + 2)
            if (name := f"tests-{n}".removesuffix("-1")) not in git.checks
        )
        draft.add(["git", "checks"], f"{name}: {json.dumps(command, ensure_ascii=False)}")
    if not any(name in entry.require and not entry.paths and entry.posture == "block" for entry in git.claims):
        draft.add(["git", "claims"], f"- require: [{name}]")


def _survey(policy: Policy) -> list[str]:
    items, problems = read_tree(policy.repo, policy.formats, policy.tree)
    formats = Counter(t.format for file in {item.file for item in items} if (t := policy.formats.of(file)))
    found = [f"Found {count(number, f'{name} file')}." for name, number in sorted(formats.items())]
    warnings = [f"warning: {problem}" for problem in problems]
    return [*found, *warnings] or ["No tracker was found; git.trackers can describe yours."]
