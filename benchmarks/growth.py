"""Ten times the input, and one large file."""

import json
import shutil

from timing import commit_header, cost, inline, race, repository, row, run

CONFIG = {"checks": {"tests": "true"}, "rules": [{"id": "no-hack", "paths": ["data/**"], "forbid": "HACK"}]}


def claims(path, count):
    """Each claim has its own check and function. All were rerun one commit ago. More items are open."""
    shutil.rmtree(path, ignore_errors=True)
    open_ = {
        f"specs/open-{n}/tasks.md": "".join(f"- [ ] T{m} Do part {m} of {n}\n" for m in range(50))
        for n in range(count // 20)
    }
    repository(path, open_ | {".edikt/config.yaml": json.dumps({"git": CONFIG})})
    stream = "reset refs/heads/main\nfrom refs/heads/main^0\n"
    for n in range(count):
        task = f"- [x] T001 Add `job_{n}()` in src/p{n // 50}/m{n}.py verify: `test {n} -ge 0`\n"
        stream += commit_header("refs/heads/main") + inline(f"specs/{n}-job/tasks.md", task)
        stream += inline(f"src/p{n // 50}/m{n}.py", f"def job_{n}(x):\n    return x + {n}\n")
    run(path, "git", "fast-import", "--quiet", input=stream)
    run(path, "git", "reset", "-q", "--hard")
    run(path, "edikt-git", "audit", "HEAD", "--rerun", "--jobs", "2")
    (path / "VERSION").write_text("2\n")
    run(path, "git", "add", "VERSION")
    run(path, "git", "commit", "-qm", "Bump the version")
    assert json.loads(run(path, "edikt-git", "audit", "HEAD", "--json"))["strengths"] == {"traced": count}
    return path


def rows(folder):
    small, large = (claims(folder / f"claims-{count}", count) for count in (200, 2000))
    for work, command in (
        ("`audit` of 2,000 traced claims, one commit after `--rerun`", ("audit", "HEAD")),
        ("The same as a page", ("audit", "HEAD", "--format", "html")),
        ("The same as Markdown", ("audit", "HEAD", "--format", "markdown", "--all")),
        ("`status` with 5,000 open items beside them", ("status",)),
    ):
        rounds = [[cost(path, "edikt-git", *command) for path in (small, large)] for _ in range(3)]
        (few, little), (many, much) = map(min, zip(*rounds, strict=True))
        _, measured, *_ = row(work, many, few, "a tenth of them", 12)
        yield (
            work,
            f"{measured}; memory {much / little:.1f} times",
            "at most 12",
            max(many / few, much / little) <= 12,
        )

    path = folder / "open"
    shutil.rmtree(path, ignore_errors=True)
    items = {
        f"specs/{n}/tasks.md": "".join(f"- [ ] T{m} Do part {m} of {n}\n" for m in range(50))
        for n in range(100)
    }
    repository(path, items | {".edikt/config.yaml": json.dumps({"git": CONFIG})})
    run(path, "git", "commit", "-q", "--allow-empty", "-m", "Work")
    took = race({command: (path, "edikt-git", command) for command in ("status", "gate")}, 11)
    yield row("`status` on 5,000 items", took["status"], took["gate"], "a quiet `gate`", 5)

    (path / "data").mkdir()
    with open(path / "data/rows.csv", "w") as file:
        file.writelines(f"{n},1\n" for n in range(3_000_000))
    run(path, "git", "add", "data")
    memory = cost(path, "edikt-git", "gate")[1]
    yield "Peak memory for a 27 MB file under one rule", f"{memory:.0f} MB", "under 300 MB", memory < 300
