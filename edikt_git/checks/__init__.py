"""One module for each kind of check. A module has `look`, `run` or both:

look(demand, at, context) starts nothing. It gives a Result, or Evidence where it has more to say,
    or None to leave the demand to a stored result or a run.
run(demands, at, context) gives each demand with its Result, or with Evidence that it has kept itself.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from edikt_git.git.repo import Repo
from edikt_git.git.worktree import Disk, disk
from edikt_git.kinds import kind_of
from edikt_git.model import (
    ARTIFACT,
    STANDINGS,
    Change,
    Claim,
    Demand,
    Evidence,
    Record,
    Result,
    Rung,
    Trace,
    Watch,
)

if TYPE_CHECKING:
    from edikt_git.evidence.ledger import Ledger


T = TypeVar("T")


class Context(Struct, dict=True, eq=False):
    """What a check may use, beside its demand."""

    repo: Repo
    jobs: int = 1
    watch: Watch = lambda done, total, what: None
    author: bool = False  # The work was done in this clone, so its disk and refs are worth recording.
    rerun: bool = False
    signed: bool = False
    sign: bool = False
    reply: str = ""  # What the host agent answered, as the judge.
    signed_decisions: bool = False
    demands: Sequence[Demand] = ()  # All that are being settled, so that a module can read once for many.
    pin: bool = False  # Knock-outs were asked for.
    traces: dict[Claim, Trace] = {}
    trees: Sequence[str] = ()  # Of the commits of a range, and its end.
    memo: dict[object, Any] = {}
    kept: dict[str, Record] = {}

    @cached_property
    def ledger(self) -> "Ledger":
        from edikt_git.evidence.ledger import Ledger  # Most commits need no stored result.

        return Ledger(self.repo, self.signed, self.sign, self.signed_decisions)

    @cached_property
    def disk(self) -> Disk | None:
        return None if self.repo.bare else disk(self.repo)

    def keep(self, demand: Demand, at: Change, result: Result) -> Evidence:
        """Store the result of a run. Cannot tell is not stored: the next run may tell."""
        status, remedy = STANDINGS[result.outcome]
        tried: tuple[Rung, ...] = ("evidence", kind_of(demand.check).rung)
        evidence = replace(
            answered(demand, result, at), status=status, remedy=remedy, tried=tried, ms=result.ms
        )
        if result.outcome == "unknown":
            return evidence
        if (key := self.ledger.key(demand, at.tree)) not in self.kept:
            self.kept[key] = self.ledger.record(demand, at, self._as_reviewed(demand, at, result))
        detail = result.detail or ("waits for a person" if result.outcome == "review" else "")
        return self.ledger.for_its_item(replace(evidence, records=(self.kept[key],), detail=detail), at)

    def _as_reviewed(self, demand: Demand, at: Change, result: Result) -> Result:
        """Screenshots differ from run to run, so a rerun that agrees goes on naming the reviewed ones."""
        wrote = self.rerun and any(name.startswith(ARTIFACT) for name in result.facts)
        stored = self.ledger.stored(demand, at) if wrote else None
        agrees = stored and stored.records and stored.records[0].outcome == result.outcome
        return replace(result, facts=stored.records[0].facts) if stored and agrees else result


def answered(demand: Demand, result: Result, at: Change) -> Evidence:
    """Evidence from a result that was got just now."""
    status, remedy = STANDINGS["unknown" if result.outcome == "review" else result.outcome]
    rung = kind_of(demand.check).rung
    return Evidence(
        demand, status, rung, result.detail, remedy, (), result, "reproduced", at.commit, result.hits
    )


def grouped(things: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return list(groups.values())
