"""`verify` of 20 different checks: one at a time, side by side, and again unchanged."""

import shutil

from timing import race, repository, row

TASKS = "openspec/changes/a/tasks.md"


def rows(folder):
    shutil.rmtree(path := folder / "verify", ignore_errors=True)  # Earlier runs leave their records.
    repository(path, {TASKS: "".join(f"- [ ] 1.{n} Step {n} verify: `sleep 0.2 # {n}`\n" for n in range(20))})
    flags = {"serial": ["--force"], "jobs": ["--force", "--jobs", "8"], "again": []}
    took = race({name: (path, "edikt-git", "verify", TASKS, *given) for name, given in flags.items()}, 5)
    yield row("`verify` of 20 checks of 0.2 s, `--jobs 8`", took["jobs"], took["serial"], "serial", 0.25)
    yield row("The same again, unchanged", took["again"], took["serial"], "serial", 0.05)
