"""`stats`: how rules and rungs have fared."""

from argparse import Namespace
from collections.abc import Iterator

import msgspec

from edikt_git.cli.output import emit, reach
from edikt_git.gate.ladder import Ladder
from edikt_git.git import revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk
from edikt_git.history.stats import Stats, from_notes, replay
from edikt_git.phrases import count
from edikt_git.policy import Policy
from edikt_git.report.terminal import say

COUNTERS = {"applied": "applied", "would_refuse": "would have refused", "waived": "was waived"}


def run(repo: Repo, options: Namespace) -> int:
    chosen = revisions.parse(repo, options.replay or options.range)
    today = Policy(repo, repo.tree(repo.commit("HEAD")) if repo.bare else disk(repo).tree, repo.heads())
    today.must_parse()
    if options.replay:
        stats = replay(Ladder(repo, reach(repo, options, today)), chosen, today)
    else:
        stats = from_notes(repo, chosen)
    stats.propose(today, options.promote_after)
    if options.format == "prometheus":
        say(_prometheus(stats))
    else:
        emit(options.format, msgspec.to_builtins(stats), lambda: _text(stats, bool(options.replay)))
    return 0


def _text(stats: Stats, replayed: bool) -> Iterator[str]:
    yield f"{count(stats.commits, 'commit')} {'replayed' if replayed else 'with a verdict in the notes'}."
    if stats.rules:
        width = max(4, *map(len, stats.rules))
        yield from ("", f"{'Rule':{width}}  Posture  Applied  Would refuse  Waived  Clean in a row")
        for rule, c in stats.rules.items():
            numbers = f"{c.applied:7}  {c.would_refuse:12}  {c.waived:6}  {c.clean_streak:14}"
            yield f"{rule:{width}}  {c.posture or '':7}  {numbers}"
        yield ""
    for label, counts in (("Claims", stats.claims), ("Decided by", stats.rungs)):
        if counts:
            yield f"{label}: {', '.join(f'{name} {number}' for name, number in counts.items())}."
    if not replayed:
        yield f"Reuse saved {count(stats.reused, 'run')}, {stats.saved_ms / 1000:.1f} s."
    for rule, c in stats.rules.items():
        if c.promote_to:
            yield f"{rule} was clean {c.clean_streak} times in a row. Consider `posture: {c.promote_to}`."


def _prometheus(stats: Stats) -> Iterator[str]:
    def counter(name: str, help: str, label: str, values: dict[str, int] | dict[str, float]) -> Iterator[str]:
        yield from (f"# HELP edikt_{name}_total {help}.", f"# TYPE edikt_{name}_total counter")
        for key, value in values.items():
            quoted = key.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            labels = f'{{{label}="{quoted}"}}' if label else ""
            yield f"edikt_{name}_total{labels} {value}"

    for name, words in COUNTERS.items():
        values = {rule: getattr(found, name) for rule, found in stats.rules.items()}
        yield from counter(f"rule_{name}", f"Commits on which a rule {words}", "rule", values)
    yield from counter("claims", "Claims, by the status in their note", "status", stats.claims)
    yield from counter("decisions", "Demands, by the rung that decided", "rung", stats.rungs)
    yield from counter("reused", "Runs that stored evidence saved", "", {"": stats.reused})
    yield from counter("saved_seconds", "Time that stored evidence saved", "", {"": stats.saved_ms / 1000})
