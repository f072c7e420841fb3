"""`verify --falsify`: which checks were passing before any work was done."""

from collections.abc import Iterator, Sequence

from edikt_git.checks.command import run_command
from edikt_git.cli.output import emit
from edikt_git.errors import EdiktError
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.lineage import before_work
from edikt_git.gate.run import grouped
from edikt_git.model import Claim, Demand
from edikt_git.report.terminal import Json, plain
from edikt_git.runner.workspace import workspace


def falsify(ladder: Ladder, demands: Sequence[Demand], name: str, format: str) -> int:
    repo, rows = ladder.repo, list[Json]()

    def before(demand: Demand) -> str:
        was = isinstance(demand.subject, Claim) and demand.subject.was
        return before_work(repo, demand.before, was) if was and demand.before else demand.before

    own = [demand for demand in demands if demand.need.own and demand.check.kind == "command"]
    if not (first := [group[0] for group in grouped(own, lambda demand: demand.need.origin)]):
        raise EdiktError(f"{name} has no verify: command of its own to try")
    for group in grouped(first, before):
        commit = before(group[0])
        with workspace(repo, repo.tree(commit), commit, group[0].terms, None) as place:
            for demand in group:
                ladder.reach.watch(len(rows), len(first), demand.check.run)
                passed, need = run_command(demand.check, place).outcome == "pass", demand.need
                rows.append({"id": need.id, "statement": need.title, "before": commit, "passed_before": passed})
    ladder.reach.watch(len(rows), len(first), "")
    emit(format, {"plan_id": name, "criteria": rows}, lambda: _lines(rows))
    return 0


def _lines(rows: list[Json]) -> Iterator[str]:
    for row in rows:
        mark, outcome = ("!", "already passed") if row["passed_before"] else ("✓", "failed")
        where = row["before"][:10] or "the start"
        yield f"  {mark} {row['id']}  {plain(row['statement'], 70)}   {outcome} before the work, at {where}"
    if weak := sum(row["passed_before"] for row in rows):
        yield f"{weak} of {len(rows)} passed before any work was done, and so cannot show that it was."
    else:
        yield "Every check failed before the work, so each can tell."
