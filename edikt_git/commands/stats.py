"""`stats`: how rules and rungs have fared."""

from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from edikt_git import gate
from edikt_git.commands import Output
from edikt_git.evidence.store import Store
from edikt_git.gate.scope import PATTERNS, Scope
from edikt_git.git import diffs, revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk
from edikt_git.model import PASSING, POSTURES, Posture, Span
from edikt_git.phrases import count
from edikt_git.policy import Policy
from edikt_git.report.terminal import with_progress

COUNTERS = {"applied": "applied", "would_refuse": "would have refused", "waived": "was waived"}


class Count(Struct):
    posture: Posture | None = None  # Today's.
    applied: int = 0
    would_refuse: int = 0
    waived: int = 0
    clean_streak: int = 0
    promote_to: Posture | None = None


class Stats(Struct):
    commits: int = 0
    rules: dict[str, Count] = {}
    claims: dict[str, int] = {}
    rungs: dict[str, int] = {}
    reused: int = 0
    saved_ms: int = 0

    def count(self, rule: str, status: str, waived_lines: bool) -> None:
        """Oldest first, so that the streak is the latest."""
        found = self.rules.setdefault(rule, Count())
        waived = status == "overridden" or waived_lines
        found.applied += 1
        found.would_refuse += status not in PASSING
        found.waived += waived
        found.clean_streak = found.clean_streak + 1 if status in PASSING and not waived else 0

    def propose(self, policy: Policy, after: int) -> None:
        for entry in policy.git.rules:
            found = self.rules.setdefault(entry.id, Count())
            found.posture = entry.posture
            if entry.posture != "block" and found.clean_streak >= after:
                found.promote_to = POSTURES[POSTURES.index(entry.posture) + 1]


def _from_notes(repo: Repo, span: Span) -> Stats:
    stats, rungs, claims = Stats(), Counter[str](), Counter[str]()
    verdicts = {verdict.commit: verdict for verdict in Store(repo).verdicts()}
    for commit in reversed(revisions.listed(repo, *span.revs)):
        if verdict := verdicts.get(commit):
            stats.commits += 1
            claims.update(claim.status for claim in verdict.claims)
            for rule in verdict.rules:
                if any(not check.is_undecided for check in rule.checks):
                    stats.count(rule.id, rule.status, bool(rule.allowed))
            checks = [
                c for ruling in verdict.claims + verdict.rules for c in ruling.checks if not c.is_undecided
            ]
            rungs.update(check.rung for check in checks if check.status not in ("unproven", "stale", "unknown"))
            # A result that settles many demands of one commit would have been run once for all of them.
            reused = {
                check.records[0]: check.ms for check in checks if check.rung == "evidence" and check.records
            }
            stats.reused += len(reused)
            stats.saved_ms += sum(reused.values())
    stats.rungs, stats.claims = dict(rungs), dict(claims)
    return stats


def run(repo: Repo, range: str, replay: str | None, promote_after: int, format: str) -> Output:
    chosen = revisions.parse(repo, replay or range)
    today = Policy(repo, repo.tree(repo.commit("HEAD")) if repo.bare else disk(repo).tree, repo.heads())
    today.must_parse()
    stats = _replayed(repo, chosen, today) if replay else _from_notes(repo, chosen)
    stats.propose(today, promote_after)
    lines = _prometheus(stats) if format == "prometheus" else _text(stats, bool(replay))
    return Output(msgspec.to_builtins(stats), lambda: lines)


def _replayed(repo: Repo, span: Span, today: Policy) -> Stats:
    """Today's pattern rules, tried on old commits."""
    stats, history = Stats(), [c for c in diffs.commits(repo, span.revs) if c.id not in repo.shallow]
    watch = with_progress(repo, PATTERNS).reading
    for change in diffs.walk(repo, history):
        stats.commits += 1
        watch(stats.commits, len(history), "Replaying")
        for ruling in gate.verdict(repo, Scope(pending=change, config=today.config), PATTERNS).rulings:
            waived = any(hit.waived for e in ruling.evidence for hit in e.hits)
            stats.count(ruling.subject.name, ruling.status, waived)
    return stats


def _text(stats: Stats, replayed: bool) -> Iterator[str]:
    yield f"{count(stats.commits, 'commit')} {'replayed' if replayed else 'with a verdict in the notes'}."
    if stats.rules:
        width = max(4, *map(len, stats.rules))
        yield from ("", f"{'Rule':{width}}  Posture  Applied  Would refuse  Waived  Clean in a row")
        for rule, c in stats.rules.items():
            numbers = f"{c.applied:7}  {c.would_refuse:12}  {c.waived:6}  {c.clean_streak:14}"
            yield f"{rule:{width}}  {c.posture or '':7}  {numbers}"
        yield ""
    # A note holds no strength, and a bare "proven" would say more than it knows.
    claims = {"checks passed" if status == "proven" else status: n for status, n in stats.claims.items()}
    for label, counts in (("Claims", claims), ("Decided by", stats.rungs)):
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
