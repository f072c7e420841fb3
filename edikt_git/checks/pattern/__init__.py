"""Rules that reading the change settles."""

from functools import lru_cache

from edikt_git.checks import Context
from edikt_git.checks.pattern.suspects import Suspects
from edikt_git.globs import globs
from edikt_git.model import Change, Demand, Hit, Result


def look(demand: Demand, at: Change, context: Context) -> Result:
    if demand.check.kind == "also_change":
        return also_change(demand)
    suspects = _suspects(context, demand.change)
    if suspects.are_all_cleared:
        return Result("pass")
    from edikt_git.checks.pattern.lines import scan  # It loads the parsers.

    return scan(demand, suspects)


@lru_cache(maxsize=1)
def _suspects(context: Context, change: Change) -> Suspects:
    demands = (demand for rule in context.rules if rule.change is change for demand in rule.demands)
    return Suspects(context.repo, change, [d for d in demands if d.check.kind in ("forbid", "forbid_ast")])


def also_change(demand: Demand) -> Result:
    wanted = globs(demand.check.globs)
    # In a merge, a change on any side counts.
    if any(wanted.matches(entry.path) for diff in demand.change.diffs for entry in diff):
        return Result("pass")
    detail = f"nothing in {', '.join(demand.check.globs)} changed with it"
    return Result("fail", detail, tuple(Hit(path, 1) for path in demand.paths))
