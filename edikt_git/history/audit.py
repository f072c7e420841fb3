"""The claims in history, for someone who was not there."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from edikt_git.evidence.records import NotedRuling, decode
from edikt_git.gate.decide import STATUSES
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.noting import attach
from edikt_git.git import notes
from edikt_git.history.review import Review
from edikt_git.history.span import Span
from edikt_git.model import (
    COSTLY,
    Check,
    Claim,
    Demand,
    Evidence,
    Need,
    Record,
    Rule,
    Ruling,
    Status,
    Terms,
    Verdict,
)
from edikt_git.policy.config import Config

NO_NOTES = "This clone has no notes, so it holds no recorded evidence. Run `edikt-git sync` to fetch them."


def audit(
    ladder: Ladder,
    span: Span,
    config: Config | None = None,
    *,
    each: bool = False,
    bisect: bool = False,
    shard: tuple[int, int] = (1, 1),
) -> Verdict:
    store, review = ladder.ledger.store, Review(ladder, span, rules=False, config=config)
    case = review.case(each)
    case = replace(case, demands=_share(case.demands, each, *shard))
    evidence = review.settle(case.demands, each)
    if bisect:
        evidence = [_bisected(review, piece) for piece in evidence]
    verdict = review.flag_altered(review.decide(case, evidence))
    rulings, notices = list(verdict.rulings), [] if store.tip else [NO_NOTES]
    for noted in store.verdicts():
        if noted.commit in review.survey.commits:
            rulings += [ruling for rule in noted.rules for ruling in _as_noted(review, noted.commit, rule)]
            if noted.edits:
                notices.append(f"{noted.commit[:10]} edited the policy: {', '.join(e[0] for e in noted.edits)}")
    problems = (*verdict.problems, *store.damage())
    keep_results(ladder, evidence, span.tip)
    return replace(verdict, rulings=tuple(rulings), problems=problems, notices=(*verdict.notices, *notices))


def keep_results(ladder: Ladder, evidence: Iterable[Evidence], tip: str) -> None:
    """Hang what was just run on the commits that it ran on, so that `sync` shares it."""
    added, by_commit = {record.id for record in ladder.ledger.added}, dict[str, list[Record]]()
    for piece in evidence:
        commit = piece.commit if piece.commit and piece.status != "regressed" else tip
        by_commit.setdefault(commit, []).extend(record for record in piece.records if record.id in added)
    attach(ladder.repo, by_commit)


def _share(demands: tuple[Demand, ...], each: bool, index: int, count: int) -> tuple[Demand, ...]:
    """One shard's demands. Claims that need the same runs stay together, and each is in exactly one shard."""
    if count == 1:
        return demands
    runs: dict[Claim | Rule, set[str]] = {}
    for demand in demands:
        run = (demand.change.commit or "") if each else demand.check.run if demand.check.kind in COSTLY else ""
        runs.setdefault(demand.subject, set()).add(run)
    work = {subject: tuple(sorted(found)) for subject, found in runs.items()}
    mine = set(list(dict.fromkeys(work.values()))[index - 1 :: count])
    return tuple(demand for demand in demands if work[demand.subject] in mine)


def _bisected(review: Review, evidence: Evidence) -> Evidence:
    """Find the first commit at which a claim's check fails, among those that lead from its proof to the tip."""
    repo, demand, bad = review.repo, evidence.demand, review.survey.span.tip
    if evidence.status not in ("regressed", "failed") or not isinstance(demand.subject, Claim):
        return evidence

    def passes(commit: str) -> bool:
        at, ladder = review.survey.content(commit), review.ladder
        if demand.check.kind not in COSTLY:
            return ladder.look(demand, at).status == "proven"
        return ladder.runner.run([demand], at)[demand].status == "proven"

    start = evidence.commit if evidence.status == "regressed" else demand.subject.commit
    if not start or start == bad or not passes(start):
        return evidence
    path = repo.text("rev-list", "--ancestry-path", "--topo-order", f"{start}..{bad}").split()
    good = [start]
    while True:
        suspects = set(repo.text("rev-list", bad, "--not", *good).split()) - {bad}
        if not (path := [commit for commit in path if commit in suspects]):
            break
        if passes(middle := path[len(path) // 2]):
            good.append(middle)
        else:
            bad = middle
    subject = repo.text("rev-list", "-1", "--no-commit-header", "--format=%s", bad)
    detail = f'held at {start[:10]}, broke at {bad[:10]} "{subject}"'
    return replace(evidence, status="regressed", detail=detail, commit=start, broke=bad)


def _as_noted(review: Review, commit: str, rule: NotedRuling) -> Iterator[Ruling]:
    """A rule that was waived or needed the contract, as its note tells it. An audit does not run rules."""
    contract = any(check.id.startswith("contract") for check in rule.checks)
    if rule.status != "overridden" and not rule.allowed and not contract:
        return
    reasons = [f"allowed at {file}:{line}: {reason}" for file, line, reason in rule.allowed]
    used = {id for check in rule.checks for id in check.records}
    for line in notes.read(review.repo, commit):
        with suppress(ValueError):
            if isinstance(record := decode(line), Record) and record.type == "waiver" and record.id in used:
                reasons.append(f"overridden by {record.by}: {record.reason}")
    if contract:
        reasons.append("the contract was " + ("COMPLETE" if rule.status == "proven" else "not complete"))
    subject = Rule(rule.id, topic=rule.topic)
    status: Status = next((known for known in STATUSES if known == rule.status), "unknown")
    demand = Demand(
        subject,
        Need("contract" if contract else "note", Check("skip", "noted"), posture="warn"),
        review.survey.content(commit),
        Terms(()),
    )
    detail = f"{'; '.join(reasons)} (as noted on {commit[:10]})"
    yield Ruling(subject, status, evidence=(Evidence(demand, status, "evidence", detail, commit=commit),))
