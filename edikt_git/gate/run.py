"""The costly rungs: the only place where a demand starts a program."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property, partial
from itertools import groupby
from typing import TypeVar

from msgspec.structs import replace

from edikt_git.checks.command import depth, run_command
from edikt_git.evidence.digest import counts
from edikt_git.evidence.ledger import STANDINGS, Ledger
from edikt_git.gate.ladder import Reach, answered
from edikt_git.git.worktree import Disk, disk
from edikt_git.model import ARTIFACT, COSTLY, Change, Check, Demand, Evidence, Hit, Record, Result, Terms
from edikt_git.runner.process import kill_all
from edikt_git.runner.workspace import voided, workspace

T = TypeVar("T")
TOPICS_AT_ONCE = 4


def grouped(demands: Iterable[Demand], key: Callable[[Demand], Hashable]) -> list[list[Demand]]:
    groups: dict[Hashable, list[Demand]] = {}
    for demand in demands:
        groups.setdefault(key(demand), []).append(demand)
    return list(groups.values())


class Runner:
    def __init__(self, ledger: Ledger, reach: Reach) -> None:
        self.repo, self.ledger, self.reach = ledger.repo, ledger, reach
        self._records: dict[str, Record] = {}

    @cached_property
    def disk(self) -> Disk | None:
        return None if self.reach.private or self.repo.bare else disk(self.repo)

    def run(self, demands: Sequence[Demand], at: Change) -> dict[Demand, Evidence]:
        """Demands of one rung, on one content."""
        depth()
        rung = COSTLY[demands[0].check.kind]
        runs = {"command": self._commands, "measure": self._measures, "judge": self._judgments}[rung]
        return {demand: self.keep(demand, at, result) for demand, result in runs(demands, at)}

    def keep(self, demand: Demand, at: Change, result: Result) -> Evidence:
        """Cannot tell is not stored: the next run may tell."""
        rung = COSTLY[demand.check.kind]
        status, remedy = STANDINGS[result.outcome]
        if status == "failed" and rung == "command":  # As grep and most linters name a line.
            named = re.findall(r"(?m)^(?:\./)?([^:\n]+):(\d{1,9}):", result.tail)
            hits = tuple(Hit(file, int(line)) for file, line in named if self.repo.lookup(at.tree, file))
            result = replace(result, hits=hits)
        evidence = answered(demand, rung, result, at)
        evidence = replace(evidence, status=status, remedy=remedy, tried=("evidence", rung), ms=result.ms)
        if result.outcome == "unknown":
            return evidence
        if (key := self.ledger.key(demand, at.tree, demand.terms.left_out)) not in self._records:
            self._records[key] = self.ledger.record(demand, at, self._as_reviewed(demand, at, result))
        detail = result.detail or ("waits for a person" if result.outcome == "review" else "")
        return replace(evidence, records=(self._records[key],), detail=detail)

    def _as_reviewed(self, demand: Demand, at: Change, result: Result) -> Result:
        """Screenshots differ from run to run, so a rerun that agrees goes on naming the reviewed ones."""
        wrote = self.reach.rerun and any(name.startswith(ARTIFACT) for name in result.facts)
        stored = self.ledger.stored(demand, at) if wrote else None
        agrees = stored and stored.records and stored.records[0].outcome == result.outcome
        return replace(result, facts=stored.records[0].facts) if stored and agrees else result

    def _parallel(self, tasks: Sequence[tuple[str, Callable[[], T]]], jobs: int) -> list[T]:
        with ThreadPoolExecutor(jobs) as pool:
            futures = [pool.submit(task) for _, task in tasks]
            try:
                self.reach.watch(0, len(tasks), tasks[0][0])
                for done, _ in enumerate(as_completed(futures), 1):
                    running = (
                        name for (name, _), future in zip(tasks, futures, strict=True) if not future.done()
                    )
                    self.reach.watch(done, len(tasks), next(running, ""))
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                kill_all()
                raise
        return [future.result() for future in futures]

    def _commands(self, demands: Sequence[Demand], at: Change) -> Iterator[tuple[Demand, Result]]:
        groups = grouped(demands, lambda d: (d.check.run, d.check.cwd, d.check.expects))
        groups.sort(key=lambda group: group[0].check.stage)
        results: list[Result] = []
        with workspace(self.repo, at.tree, at.commit, _strictest(demands), self.disk) as place:
            for _, stage in groupby(map(_longest, groups), key=lambda check: check.stage):
                tasks = [(check.run, partial(run_command, check, place)) for check in stage]
                results += self._parallel(tasks, self.reach.jobs or 1)
            after, changed = place.aftermath()
        if changed and not place.private:
            del self.disk
        written = {
            name: fact for result in results for name, fact in result.facts.items() if name.startswith(ARTIFACT)
        }
        for group, result in zip(groups, results, strict=True):
            if place.private and (written or result.outcome == "fail"):
                result = replace(result, facts=result.facts | {"private": 1})
            for demand in group:
                inputs = [e for e in changed if counts(e.path, demand.check.inputs, demand.terms.left_out)]
                others = tuple(entry for entry in inputs if ARTIFACT + entry.path not in written)
                if inputs and not others and not place.private:  # The work may be committed with its artifacts.
                    self.keep(demand, Change(after, at.parents, at.diffs), result)
                yield demand, voided(demand.check, demand.terms, result, others)

    def _measures(self, demands: Sequence[Demand], at: Change) -> Iterator[tuple[Demand, Result]]:
        from edikt_git.checks.measure import measure

        groups = grouped(demands, lambda demand: self.ledger.key(demand, at.tree, demand.terms.left_out))
        for done, group in enumerate(groups):
            self.reach.watch(done, len(groups), group[0].check.run)
            result = measure(self.repo, group[0], at.tree, at.commit)
            yield from ((demand, result) for demand in group)
        self.reach.watch(len(groups), len(groups), "")

    def _judgments(self, demands: Sequence[Demand], at: Change) -> Iterator[tuple[Demand, Result]]:
        from edikt_git.checks.judge import consult, point_id, questions

        asked = questions(self.repo, demands, at)
        with workspace(self.repo, at.tree, at.commit, _strictest(demands), self.disk) as place:
            tasks = [
                (f"judge: {q.topic}", partial(consult, self.repo, group, q, place.repo.root))
                for group, q in asked
            ]
            replies = self._parallel(tasks, TOPICS_AT_ONCE)
        for (group, _), reply in zip(asked, replies, strict=True):
            yield from ((demand, reply[point_id(demand)]) for demand in group)


def _longest(group: list[Demand]) -> Check:
    return max((demand.check for demand in group), key=lambda check: check.timeout)


def _strictest(demands: Sequence[Demand]) -> Terms:
    """Where policies disagree on what is an input, every file must be as committed."""
    terms = demands[-1].terms
    return terms if all(d.terms.left_out == terms.left_out for d in demands) else replace(terms, left_out=())
