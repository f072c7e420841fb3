"""A command check: its exit code, and its structured result and test report if it gives them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from edikt_git.checks import Context, grouped
from edikt_git.checks.results import Test, interpret
from edikt_git.evidence.digest import counts
from edikt_git.git.repo import Repo
from edikt_git.model import ARTIFACT, Change, Check, Demand, Hit, Result
from edikt_git.runner.process import in_parallel
from edikt_git.runner.shell import run_shell
from edikt_git.runner.workspace import Workspace, strictest, voided, workspace

Run = tuple[Result, Sequence[Test]]


def run_command(check: Check, place: Workspace) -> Run:
    """With the tests of its report, if it is to write one."""

    def start(env: dict[str, str]) -> Result:
        result, stdout = run_shell(check, place.repo.root, place.env | env)
        return result if result.exit_code else interpret(check, result, stdout, place)

    if not check.junit:
        return start({}), ()
    from edikt_git.checks.junit import reported

    return reported(start, place.repo.root, check.junit)


def run(demands: Sequence[Demand], at: Change, context: Context) -> Iterator[tuple[Demand, Result]]:
    """Each command runs once, however many demands share it."""
    groups = grouped(demands, lambda d: (d.check.run, d.check.cwd, d.check.expects, d.check.junit))
    groups.sort(key=lambda group: group[0].check.stage)
    runs: list[Run] = []
    with workspace(context.repo, at.tree, at.commit, strictest(demands), context.disk) as place:
        for _, stage in groupby(map(_longest, groups), key=lambda check: check.stage):
            tasks = [(check.run, partial(run_command, check, place)) for check in stage]
            runs += in_parallel(tasks, context.jobs, context.watch)
        after, changed = place.aftermath()
    if changed and not place.private:
        del context.disk
    written = {name for result, _ in runs for name in result.facts if name.startswith(ARTIFACT)}
    for group, each in zip(groups, runs, strict=True):
        result = with_named(context.repo, group, at, each)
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


def with_named(repo: Repo, demands: Sequence[Demand], at: Change, run: Run) -> Result:
    """With how the tests fared that the demands' items name."""
    result, tests = run
    if result.outcome != "pass" or not tests:
        return result
    from edikt_git.checks.named_tests import named_facts

    return replace(result, facts=result.facts | named_facts(repo, demands, at, tests))


def _longest(group: list[Demand]) -> Check:
    return max((demand.check for demand in group), key=lambda check: check.timeout)
