"""`verify --falsify`: which checks were passing before any work was done."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from edikt_git.checks import grouped
from edikt_git.checks.compare import passed_before
from edikt_git.errors import EdiktError
from edikt_git.gate.lineage import before_work
from edikt_git.git.repo import Repo
from edikt_git.kinds import kind_of
from edikt_git.model import Claim, Demand, Watch
from edikt_git.report import Output
from edikt_git.report.terminal import Json, plain


def falsified(repo: Repo, demands: Sequence[Demand], name: str, watch: Watch) -> Output:
    def from_start(demand: Demand) -> Demand:
        was = isinstance(demand.subject, Claim) and demand.subject.was
        return (
            replace(demand, before=before_work(repo, demand.before, was)) if was and demand.before else demand
        )

    own = [demand for demand in demands if demand.need.own and kind_of(demand.check).rung == "command"]
    if not (first := [from_start(group[0]) for group in grouped(own, lambda demand: demand.need.origin)]):
        raise EdiktError(f"{name} has no verify: command of its own to try")
    rows = [
        {"id": demand.need.id, "statement": demand.need.title, "before": demand.before, "passed_before": passed}
        for demand, passed in passed_before(repo, first, watch).items()
    ]
    return Output({"plan_id": name, "criteria": rows}, lambda: _lines(rows))


def _lines(rows: list[Json]) -> Iterator[str]:
    for row in rows:
        mark, outcome = ("!", "already passed") if row["passed_before"] else ("✓", "failed")
        where = row["before"][:10] or "the start"
        yield f"  {mark} {row['id']}  {plain(row['statement'], 70)}   {outcome} before the work, at {where}"
    if weak := sum(row["passed_before"] for row in rows):
        yield f"{weak} of {len(rows)} passed before any work was done, and so cannot show that it was."
    else:
        yield "Every check failed before the work, so each can tell."
