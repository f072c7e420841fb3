"""How rules and rungs have fared, counted from the notes or by trying today's rules on old commits."""

from collections import Counter

from msgspec import Struct

from edikt_git.checks.pattern import KINDS as PATTERNS
from edikt_git.evidence.store import Store
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import rule_demands
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import Span
from edikt_git.model import PASSING, POSTURES, Case, Posture, Rule
from edikt_git.policy import Policy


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


def from_notes(repo: Repo, span: Span) -> Stats:
    stats, rungs, claims = Stats(), Counter[str](), Counter[str]()
    verdicts = {verdict.commit: verdict for verdict in Store(repo).verdicts()}
    for commit in repo.text("rev-list", "--topo-order", "--reverse", *span.revs).split():
        if verdict := verdicts.get(commit):
            stats.commits += 1
            claims.update(claim.status for claim in verdict.claims)
            for rule in verdict.rules:
                if any(check.id != "review" for check in rule.checks):
                    stats.count(rule.id, rule.status, bool(rule.allowed))
            checks = [c for ruling in verdict.claims + verdict.rules for c in ruling.checks if c.id != "review"]
            rungs.update(check.rung for check in checks if check.status not in ("unproven", "stale", "unknown"))
            # A result that settles many demands of one commit would have been run once for all of them.
            reused = {
                check.records[0]: check.ms for check in checks if check.rung == "evidence" and check.records
            }
            stats.reused += len(reused)
            stats.saved_ms += sum(reused.values())
    stats.rungs, stats.claims = dict(rungs), dict(claims)
    return stats


def replay(ladder: Ladder, span: Span, today: Policy) -> Stats:
    repo, stats = ladder.repo, Stats()
    history = [commit for commit in diffs.commits(repo, span.revs) if commit.id not in repo.shallow]
    for change in diffs.walk(repo, history):
        stats.commits += 1
        ladder.reach.watch(stats.commits, len(history), "Replaying")
        found = rule_demands(Policies(repo, change, config=today.config))
        for ruling in Ladder(repo).verdict(Case(tuple(d for d in found if d.check.kind in PATTERNS))).rulings:
            assert isinstance(ruling.subject, Rule)
            stats.count(
                ruling.subject.id, ruling.status, any(hit.waived for e in ruling.evidence for hit in e.hits)
            )
    return stats
