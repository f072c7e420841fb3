"""A command check: its exit code, and its structured result if it gives one."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from edikt_git.checks import Context, grouped
from edikt_git.checks.results import interpret
from edikt_git.evidence.digest import counts
from edikt_git.model import ARTIFACT, Change, Check, Demand, Hit, Result
from edikt_git.runner.process import in_parallel
from edikt_git.runner.shell import run_shell
from edikt_git.runner.workspace import Workspace, strictest, voided, workspace


def run_command(check: Check, place: Workspace) -> Result:
    result, stdout = run_shell(check, place.repo.root, place.env)
    return result if result.exit_code else interpret(check, result, stdout, place)


def run(demands: Sequence[Demand], at: Change, context: Context) -> Iterator[tuple[Demand, Result]]:
    """Each command runs once, however many demands share it."""
    groups = grouped(demands, lambda d: (d.check.run, d.check.cwd, d.check.expects))
    groups.sort(key=lambda group: group[0].check.stage)
    results: list[Result] = []
    with workspace(context.repo, at.tree, at.commit, strictest(demands), context.disk) as place:
        for _, stage in groupby(map(_longest, groups), key=lambda check: check.stage):
            tasks = [(check.run, partial(run_command, check, place)) for check in stage]
            results += in_parallel(tasks, context.jobs, context.watch)
        after, changed = place.aftermath()
    if changed and not place.private:
        del context.disk
    written = {name for result in results for name in result.facts if name.startswith(ARTIFACT)}
    for group, result in zip(groups, results, strict=True):
        if place.private and (written or result.outcome == "fail"):
            result = replace(result, facts=result.facts | {"private": 1})
        if result.outcome == "fail":  # As grep and most linters name a line.
            named = re.findall(r"(?m)^(?:\./)?([^:\n]+):(\d{1,9}):", result.tail)
            hits = tuple(Hit(file, int(line)) for file, line in named if context.repo.lookup(at.tree, file))
            result = replace(result, hits=hits)
        for demand in group:
            inputs = [e for e in changed if counts(e.path, demand.check.inputs, demand.terms.left_out)]
            others = tuple(entry for entry in inputs if ARTIFACT + entry.path not in written)
            if inputs and not others and not place.private:  # The work may be committed with its artifacts.
                context.keep(demand, Change(after, at.parents, at.diffs), result)
            yield demand, voided(demand.check, demand.terms, result, others)


def _longest(group: list[Demand]) -> Check:
    return max((demand.check for demand in group), key=lambda check: check.timeout)
