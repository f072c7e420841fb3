"""Dealing subjects out to the jobs of a CI matrix."""

from edikt_git.kinds import kind_of
from edikt_git.mode import Mode
from edikt_git.model import Demand, Subject


def shard_of(subjects: list[Subject], mode: Mode) -> list[Subject]:
    """Subjects that need the same runs stay together, and each is in exactly one shard."""
    index, count = mode.shard
    if count == 1:
        return subjects
    runs = {
        subject: frozenset(_run(d, mode) for d in subject.demands if not d.need.optional)
        for subject in subjects
    }
    ours = set(list(dict.fromkeys(runs.values()))[index - 1 :: count])
    return [subject for subject in subjects if runs[subject] in ours]


def _run(demand: Demand, mode: Mode) -> object:
    kind = kind_of(demand.check)
    if kind.traced or (mode.pin and demand.need.suites):  # A knock-out is a run of its own.
        return demand.subject
    if mode.each:
        return demand.change.commit
    return demand.check.run if kind.key else ""
