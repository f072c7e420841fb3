"""Checks that compare the content before the work with the content after it."""

from collections.abc import Iterator, Sequence
from statistics import median

from msgspec.structs import replace

from edikt_git.checks import Context, grouped
from edikt_git.checks.command import run_command
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import overlay
from edikt_git.model import Change, Check, Demand, Result, Watch
from edikt_git.runner.workspace import voided, workspace


def run(demands: Sequence[Demand], at: Change, context: Context) -> Iterator[tuple[Demand, Result]]:
    groups = grouped(demands, lambda demand: context.ledger.key(demand, at.tree))
    for done, group in enumerate(groups):
        context.watch(done, len(groups), group[0].check.run)
        result = measure(context.repo, group[0], at.tree, at.commit)
        yield from ((demand, result) for demand in group)
    context.watch(len(groups), len(groups), "")


def passed_before(repo: Repo, demands: Sequence[Demand], watch: Watch) -> dict[Demand, bool]:
    """Whether each command passes on the content of its `before`."""
    passed: dict[Demand, bool] = {}
    for group in grouped(demands, lambda demand: demand.before):
        commit = group[0].before
        with workspace(repo, repo.tree(commit), commit, group[0].terms, None) as place:
            for demand in group:
                watch(len(passed), len(demands), demand.check.run)
                passed[demand] = run_command(demand.check, place).outcome == "pass"
    watch(len(passed), len(demands), "")
    return passed


def measure(repo: Repo, demand: Demand, tree: str, commit: str | None) -> Result:
    check = demand.check

    def runs(tree: str, commit: str | None) -> Result:
        """Both sides run in the private checkout, or a difference might be that of the place."""
        with workspace(repo, tree, commit, demand.terms, None) as place:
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
