"""The claims in history, for someone who was not there."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from edikt_git.evidence.records import NotedRuling, decode
from edikt_git.gate.bisect import Bisection
from edikt_git.gate.decide import STATUSES
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.notes import attach
from edikt_git.git import notes
from edikt_git.git.revisions import Span
from edikt_git.history.review import Review
from edikt_git.model import (
    COSTLY,
    Case,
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
from edikt_git.policy import policy_at
from edikt_git.policy.config import Config

NO_NOTES = "This clone has no notes, so it holds no recorded evidence. Run `edikt-git sync` to fetch them."
NEW_SIGNERS = (
    "The signers changed in this range. Those at its start count; audit what follows the change apart."
)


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
    if ladder.reach.signed and span.base:
        case = _under_first_signers(review, case)
    evidence = review.settle(case.demands, each)
    if bisect:
        evidence = list(map(Bisection(review).trace, evidence))
    verdict = review.flag_altered(review.decide(case, evidence))
    rulings, notices = list(verdict.rulings), [] if store.tip else [NO_NOTES]
    edited = dict(review.walk.edited)
    for noted in store.verdicts():
        if noted.commit in review.walk.commits:
            rulings += [ruling for rule in noted.rules for ruling in _as_noted(review, noted.commit, rule)]
            edited[noted.commit] = [*edited.get(noted.commit, ()), *(edit[0] for edit in noted.edits)]
    notices += [f"{c[:10]} edited the policy: {', '.join(sorted(set(e)))}" for c, e in edited.items() if e]
    problems = (*verdict.problems, *store.damage())
    if ladder.reach.rerun:
        keep_results(ladder, evidence, span.tip)
    return replace(verdict, rulings=tuple(rulings), problems=problems, notices=(*verdict.notices, *notices))


def keep_results(ladder: Ladder, evidence: Iterable[Evidence], tip: str) -> None:
    """Hang the results that no note has yet on the commits that they prove, so that `sync` shares them."""
    by_commit: dict[str, dict[str, Record]] = {}
    for piece in evidence:
        commit = piece.commit if piece.commit and piece.status != "regressed" else tip
        by_commit.setdefault(commit, {}).update((record.id, record) for record in piece.records)
    noted = ladder.ledger.store.is_noted
    attach(ladder.repo, {c: [r for r in found.values() if not noted(r)] for c, found in by_commit.items()})


def _under_first_signers(review: Review, case: Case) -> Case:
    """Else one commit of the range could enrol the key that signs for the next."""
    walk = review.walk
    trust = policy_at(review.repo, walk.span.base, walk.config).trust
    demands = tuple(replace(demand, terms=replace(demand.terms, trust=trust)) for demand in case.demands)
    return replace(case, demands=demands, notices=(NEW_SIGNERS,) if trust != walk.final.trust else ())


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
        review.walk.content(commit),
        Terms(()),
    )
    detail = f"{'; '.join(reasons)} (as noted on {commit[:10]})"
    yield Ruling(subject, status, evidence=(Evidence(demand, status, "evidence", detail, commit=commit),))
