"""Checks that compare the content before the work with the content after it."""

from statistics import median

from msgspec.structs import replace

from edikt_git.checks.command import run_command
from edikt_git.checks.site import site, voided
from edikt_git.git.changes import diff
from edikt_git.git.disk import private_index, writing_scratch
from edikt_git.git.repo import Repo
from edikt_git.globs import globs
from edikt_git.model import Check, Demand, Result


def measure(repo: Repo, demand: Demand, tree: str, commit: str | None) -> Result:
    check = demand.check

    def runs(tree: str, commit: str | None) -> Result:
        """Both sides run in the private checkout, or a difference might be that of the place."""
        with site(repo, tree, commit, demand.terms, None) as place:
            results = [run_command(check, place) for _ in range(check.improves.runs if check.improves else 1)]
            changed = place.aftermath()[1]
        results = [voided(check, demand.terms, result, changed) for result in results]
        worst = next((r for r in results if r.outcome != "pass" or not r.facts), None)
        middle = {} if worst else {"value": median(float(r.facts["value"]) for r in results)}
        return replace(worst or results[0], facts=middle, ms=sum(r.ms for r in results))

    after = runs(tree, commit)
    if after.outcome != "pass":
        return after
    earlier = overlay(repo, repo.tree(demand.before), tree, check.globs)
    before = runs(earlier, demand.before if earlier == repo.tree(demand.before) else None)
    result = replace(after, ms=before.ms + after.ms, facts={})
    if before.outcome == "unknown":
        return before
    if check.improves:
        return _gain(check, before, after, result)
    if before.exit_code in (126, 127):
        cause = "it could not even start on the content before the work; list its files under tests:"
        return replace(result, outcome="unknown", detail=cause, tail=before.tail)
    if before.outcome != "fail":
        return replace(result, outcome="fail", detail="it passed before the work too, so it does not test it")
    return replace(result, detail="failed before the work, passes after it")


def overlay(repo: Repo, before: str, after: str, tests: tuple[str, ...]) -> str:
    """The earlier tree, with the later one's tests."""
    entries = (
        [entry for entry in diff(repo, before, after) if globs(tests).matches(entry.path)] if tests else []
    )
    if not entries:
        return before
    rows = "".join(f"{entry.mode} {entry.new or entry.old}\t{entry.path}\0" for entry in entries)
    with private_index(repo, copy=False) as env:
        env |= writing_scratch(repo)
        repo.git("read-tree", before, env=env)
        repo.git("update-index", "-z", "--index-info", input=rows.encode(errors="surrogateescape"), env=env)
        return repo.text("write-tree", "--missing-ok", env=env)


def _gain(check: Check, before: Result, after: Result, result: Result) -> Result:
    assert check.improves
    metric, by = check.improves.metric, str(check.improves.by).strip()
    for side, run in (("after", after), ("before", before)):
        if "value" not in run.facts:
            cause = run.detail or f"its last JSON line has no number called {metric}"
            return replace(result, outcome="unknown", detail=f"{side} the change, {cause}", tail=run.tail)
    old, new = float(before.facts["value"]), float(after.facts["value"])
    gain = old - new if check.improves.direction == "lower" else new - old
    needed = abs(old) * float(by[:-1]) / 100 if by.endswith("%") else float(by)
    kept = gain > 0 and gain >= needed
    detail = f"{metric} went from {old:g} to {new:g}"
    if not kept:
        detail += f"; it must be {check.improves.direction}" + (f" by {by}" if needed else "")
    return replace(
        result, outcome="pass" if kept else "fail", detail=detail, facts={"before": old, "after": new}
    )
