"""`init`: add `git:` to the config, and install the hooks."""

import json
import os
import re
from argparse import Namespace
from collections import Counter
from contextlib import suppress

from edikt_git import files
from edikt_git.evidence import receipts
from edikt_git.gate.demands import demands, receipt_demands
from edikt_git.gate.sides import Sides
from edikt_git.git import changes
from edikt_git.git.disk import disk
from edikt_git.git.repo import Repo
from edikt_git.hooks import install
from edikt_git.hooks.snippets import snippet
from edikt_git.model import USAGE, Claim, EdiktError
from edikt_git.policy.config import CONFIG, RECEIPTS
from edikt_git.policy.config_writer import Draft
from edikt_git.policy.tree import policy_at
from edikt_git.report.terminal import count, say
from edikt_git.trackers.read import read_tree

# A file, what it must hold, and the test command that this suggests.
TEST_COMMANDS = (
    ("Makefile", r"^test *:", "make test"),
    ("package.json", r'"test" *: *"(?!echo \\"Error: no test)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pytest.ini", "", "pytest -q"),
    ("pyproject.toml", "pytest", "pytest -q"),
    ("tests/conftest.py", "", "pytest -q"),
)


def run(repo: Repo, options: Namespace) -> int:
    if repo.bare or (options.check is not None and not options.check.strip()):
        raise EdiktError("init needs a work tree, and --check a command", USAGE)
    path, frameworks = os.path.join(repo.root, CONFIG), install.frameworks(repo)
    draft = Draft(before := files.read(path) if os.path.exists(path) else b"")
    said, first = [], not draft.config.adopted
    if first:
        draft.add(["git"], "on_commit: refuse")
    proposed = (command for file, mark, command in TEST_COMMANDS if first and _holds(repo, file, mark))
    if check := options.check or next(proposed, ""):
        _require(draft, check.strip())
        said.append(
            f"Every claim requires `{check}`." + ("" if options.check else " Edit git.checks to change it.")
        )
    elif not draft.config.git.claims:
        said.append("No test command was found. Give claims a check with `edikt-git init --check COMMAND`.")
    if options.receipts or (first and _holds(repo, frameworks.get("pre-commit", ""), "^ci *:")):
        draft.turn_on("receipts")
    if draft.data != before:
        files.rewrite(path, draft.data)
    say([f"{'Wrote' if draft.data != before else 'Kept'} {CONFIG}.", *said, *_survey(repo)])
    for name, file in frameworks.items():
        say(
            [
                f"{name} manages the hooks here, so none was installed. {snippet(name, file)[0]}",
                "",
                *snippet(name, file)[1:],
                "",
            ]
        )
    say([] if frameworks else install.install(repo))
    say([f"Commit the config to start: git add {os.path.relpath(os.path.dirname(path))}"])
    return 0


def _holds(repo: Repo, file: str, pattern: str) -> bool:
    with suppress(OSError):
        return bool(
            re.search(pattern, files.read(os.path.join(repo.root, file)).decode("utf-8-sig", "replace"), re.M)
        )
    return False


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


def _survey(repo: Repo) -> list[str]:
    """The trackers found and, when receipts are first turned on, one for all that is done already."""
    sides = Sides(repo, changes.change(repo, disk(repo).tree, ()))
    policy = sides.new
    items, problems = read_tree(repo, policy.formats, policy.tree)
    formats = Counter(t.format for file in {item.file for item in items} if (t := policy.formats.of(file)))
    said = [f"Found {count(number, f'{name} file')}." for name, number in sorted(formats.items())]
    said = (said or ["No tracker was found; git.trackers can describe yours."]) + [
        f"warning: {p}" for p in problems
    ]
    if policy.git.receipts and not policy_at(repo, repo.resolve("HEAD") or "").git.receipts:
        asked = receipt_demands(demands(sides).demands)
        if done := {d.subject.item: d.check.globs for d in asked if isinstance(d.subject, Claim)}:
            receipts.write(repo, "adopted", done)
        said.append(f"Receipts are on. Recorded {count(len(done), 'item')} as already done, in {RECEIPTS}.")
    return said
