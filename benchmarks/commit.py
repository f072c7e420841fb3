"""The commit hook, against its peers and as the repository grows."""

import json
import platform
import sys
from hashlib import sha1
from pathlib import Path

from timing import commit_header, inline, race, repository, row, run

PATTERNS = [rf"forbidden_{n}\(" for n in range(20)]
STAGED = [f"src/package{n}/module{n}.py" for n in range(20)]
TASKS = "openspec/changes/a/tasks.md"
HOOK = ".git/hooks/pre-commit"


def project(count, parallel=False):
    rules = [{"id": f"rule-{n}", "paths": ["**/*.py"], "forbid": p} for n, p in enumerate(PATTERNS)]
    greps = {
        f"rule-{n}": {"glob": "*.py", "run": f"! grep -nE '{p}' {{staged_files}}"}
        for n, p in enumerate(PATTERNS)
    }
    pygreps = [
        {"id": f"rule-{n}", "name": f"rule-{n}", "language": "pygrep", "entry": p, "types": ["python"]}
        for n, p in enumerate(PATTERNS)
    ]
    configs = {
        ".edikt/config.yaml": {"git": {"rules": rules}},
        "lefthook.yml": {"pre-commit": {"parallel": parallel, "commands": greps}},
        ".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": pygreps}]},
    }
    files = {f"src/package{n // 100}/module{n % 100}.py": f"NAME = {n}\n" for n in range(count)}
    return files | {name: json.dumps(config, indent=1) for name, config in configs.items()}


def governance():
    files = {}
    for n in range(200):
        sidecar = {
            "topic": f"topic-{n % 50}",
            "paths": [f"lib/area{n}/**"],
            "directives": [{"text": f"Keep {n}."}],
        }
        files[f"docs/architecture/decisions/ADR-{n:03}-a.edikt.yaml"] = json.dumps(sidecar)
        files[f"docs/architecture/decisions/ADR-{n:03}-a.md"] = "**Status:** Accepted\n"
    for n in range(50):
        files[f".claude/rules/governance/topic-{n}.md"] = f"---\npaths: ['lib/area{n}/**']\n---\n- Keep {n}.\n"
    return files | {f"specs/{n:03}-feature/tasks.md": "- [x] T001 Begin\n- [ ] T002 End\n" for n in range(500)}


def staged(path, files):
    """With 500 lines staged in 20 files."""
    if not path.exists():
        repository(path, files)
        for name in STAGED:
            with open(path / name, "a") as file:
                file.writelines(f"value_{n} = compute({n}, 'some text')\n" for n in range(25))
        run(path, "git", "add", *STAGED)
    run(path, "edikt-git", "install")
    return path


def claimed(path):
    """With a claim staged too, its fresh evidence, and 100,000 notes that hold a record each."""
    new = not path.exists()
    staged(path, project(10_000) | {TASKS: "- [ ] 1.1 Do it verify: `test -d src`\n"})
    if new:
        ids = (sha1(b"%d" % n).hexdigest() for n in range(100_000))
        record = {"v": 1, "type": "result", "outcome": "pass", "at": 1}
        notes = (
            inline(f"{i[:2]}/{i[2:]}", json.dumps(record | {"id": i[:16], "check": i, "key": i})) for i in ids
        )
        run(path, "git", "fast-import", "--quiet", input=commit_header("refs/notes/edikt") + "".join(notes))
        (path / TASKS).write_text((path / TASKS).read_text().replace("[ ]", "[x]"))
        run(path, "git", "add", TASKS)
        run(path, "edikt-git", "verify")
    assert json.loads(run(path, "edikt-git", "gate", "--json"))["totals"] == {"proven": 1}
    return path


def lefthook():
    """The program itself: its package's launcher would add Python's start to its time."""
    machine = {"aarch64": "arm64"}.get(platform.machine(), platform.machine())
    return next(Path(sys.prefix).glob(f"lib/*/site-packages/lefthook/bin/*{sys.platform}-{machine}/lefthook"))


def rows(folder):
    first = staged(folder / "commit", project(10_000))
    peers = {
        "serial lefthook": ((lefthook(), "run", "pre-commit", "--no-auto-install"), 1.25),
        "prek": (("prek", "run"), 1 / 3),
        "pre-commit": (("pre-commit", "run"), 1 / 20),
    }
    larger = {
        "With 200 sidecars and 500 trackers": (
            staged(folder / "governed", project(10_000) | governance()),
            1.3,
        ),
        "With 100,000 files": (staged(folder / "large", project(100_000)), 3),
        "With a verified claim and 100,000 notes": (claimed(folder / "noted"), 2),
    }
    took = race(
        {"first": (first, HOOK)} | {name: (first, *command) for name, (command, _) in peers.items()}, 21
    )
    for name, (_, most) in peers.items():
        yield row("The pre-commit hook alone, on those 500 lines", took["first"], took[name], name, most)
    took = race({"first": (first, HOOK)} | {work: (path, HOOK) for work, (path, _) in larger.items()}, 21)
    for work, (_, most) in larger.items():
        yield row(work, took[work], took["first"], "that hook", most)
    after = staged(folder / "after", project(10_000))
    if run(after, "git", "status", "--porcelain"):
        run(after, "git", "commit", "-qm", "Work")
    took = race({"first": (first, HOOK), "after": (after, ".git/hooks/post-commit")}, 21)
    yield row("The post-commit hook, deciding again", took["after"], took["first"], "that hook", 2)
