"""`audit`: the claims in history."""

import gc
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.checks.fixed import SKIPS
from edikt_git.documents import read_file
from edikt_git.errors import USAGE, EdiktError
from edikt_git.evidence.records import NotedRuling, decode
from edikt_git.evidence.store import Store
from edikt_git.gate.advice import NEW_SIGNERS, NO_COMMITS
from edikt_git.gate.decide import STATUSES
from edikt_git.gate.modes import AUDIT, AUDIT_RERUN, Flags, Scope
from edikt_git.git import notes, revisions
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Check, Demand, Evidence, Need, Record, Rule, Ruling, Status, Terms, Verdict
from edikt_git.policy.config import Config
from edikt_git.report import Output, table
from edikt_git.report.anonymize import anonymized
from edikt_git.report.data import describe

NO_NOTES = "This clone has no notes, so it holds no recorded evidence. Run `edikt-git sync` to fetch them."
OWN_WORDS = (NO_NOTES, NO_COMMITS, NEW_SIGNERS, "no evidence", "it has no check", *SKIPS.values())


def run(
    repo: Repo, flags: Flags, range: str | None, config: str | None, rerun: bool, anonymize: bool
) -> Output:
    gc.set_threshold(100_000)  # Nearly all that an audit makes lives to its end.
    chosen = revisions.since_last_tag(repo) if range is None else revisions.parse(repo, range)
    if flags.each and flags.bisect:
        raise EdiktError("--bisect starts from a failure at the tip, so it does not go with --each", USAGE)
    rerun = rerun or flags.each or flags.bisect
    scope = Scope(chosen, config=_config(config) if config else None)
    verdict = gate.verdict(repo, scope, AUDIT_RERUN if rerun else AUDIT, flags)
    report = describe(_with_notes(repo, verdict), chosen.name)
    gate.record(repo, verdict, results=rerun)
    report = anonymized(report, OWN_WORDS) if anonymize else report
    return Output(report, lambda: table.terminal(report), verdict.exit_code)


def _config(path: str) -> Config:
    from edikt_git.policy.config_reader import parse

    return parse(read_file(path), path)


def _with_notes(repo: Repo, verdict: Verdict) -> Verdict:
    """With what only the notes tell: waived rules, policy edits and damaged lines."""
    store, rulings, edited = (
        Store(repo),
        list(verdict.rulings),
        {commit: [edit.name for edit in edits] for commit, edits in verdict.edited.items()},
    )
    for noted in store.verdicts():
        if noted.commit in verdict.commits:
            rulings += [ruling for rule in noted.rules for ruling in _as_noted(repo, noted.commit, rule)]
            edited[noted.commit] = [*edited.get(noted.commit, ()), *(edit[0] for edit in noted.edits)]
    notices = [*verdict.notices, *([] if store.tip else [NO_NOTES])]
    notices += [f"{c[:10]} edited the policy: {', '.join(sorted(set(e)))}" for c, e in edited.items() if e]
    problems = (*verdict.problems, *store.damage())
    return replace(verdict, rulings=tuple(rulings), problems=problems, notices=tuple(notices))


def _as_noted(repo: Repo, commit: str, rule: NotedRuling) -> Iterator[Ruling]:
    """A rule that was waived or needed the contract, as its note tells it. An audit does not run rules."""
    contract = any(check.id.startswith("contract") for check in rule.checks)
    if rule.status != "overridden" and not rule.allowed and not contract:
        return
    reasons = [f"allowed at {file}:{line}: {reason}" for file, line, reason in rule.allowed]
    used = {id for check in rule.checks for id in check.records}
    for line in notes.read(repo, commit):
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
        Change(repo.tree(commit), (), ((),), commit),
        Terms(()),
    )
    detail = f"{'; '.join(reasons)} (as noted on {commit[:10]})"
    yield Ruling(subject, status, evidence=(Evidence(demand, status, "evidence", detail, commit=commit),))
