"""The witness rung. git is asked each time; records hold only what it cannot be asked later."""

from msgspec.structs import replace

from edikt_git.checks.witness import ask, parse
from edikt_git.errors import USAGE, EdiktError
from edikt_git.evidence.ledger import Ledger
from edikt_git.evidence.records import new_record
from edikt_git.gate.ladder import Reach, answered
from edikt_git.git.diffs import committed
from edikt_git.model import Change, Claim, Demand, Evidence, Result, fingerprint


def witness(ledger: Ledger, reach: Reach, demand: Demand, at: Change) -> Evidence:
    try:
        return _witness(ledger, reach, demand, at)
    except EdiktError as error:
        if error.code != USAGE:
            raise
        return answered(demand, "witness", Result("unknown", str(error)), at)


def _witness(ledger: Ledger, reach: Reach, demand: Demand, at: Change) -> Evidence:
    repo, check, trust = ledger.repo, demand.check, demand.terms.trust
    kind, argument = parse(check.run)
    item = demand.subject.item if isinstance(demand.subject, Claim) else None
    history = bool(demand.change.commit)
    if kind == "clean" and history and reach.rerun:
        return Evidence(demand, "exempt", "witness", "skipped: a rerun uses only what is committed")
    key = fingerprint(check.definition, demand.binding, [demand.change.entries[p].new for p in demand.paths])
    records = (
        ledger.trusted(ledger.store.find(check.definition, key), trust) if history and not reach.rerun else []
    )
    for record in sorted(records, key=lambda record: record.at, reverse=True):
        pin = str(record.facts.get("ref", ""))
        pin = pin if repo.resolve(pin) else str(record.facts.get("landed", pin))  # Squashed, then deleted.
        result = (
            ask(repo, check.run, at, item, pin) if pin else Result("pass", "the author's disk held the commit")
        )
        if result.outcome == "pass" and bool(pin) != (kind == "clean"):
            found = answered(demand, "witness", result, at)
            return replace(found, records=(record,), assurance=ledger.assurance(record, trust))
    if kind == "clean" and history:
        if not reach.author:
            return Evidence(demand, "unproven", "witness", "no record of the author's disk", "verify")
        at = committed(repo, repo.commit("HEAD"))
    result = ask(repo, check.run, at, item)
    evidence = answered(demand, "witness", result, at)
    if result.facts.get("paths") == 0:
        return replace(evidence, status="exempt", detail=f"skipped: {result.detail}", assurance=None)
    moving = not str(result.facts.get("ref", argument)).startswith(argument)
    if history and reach.author and result.outcome == "pass" and (kind == "clean" or moving):
        record = new_record(
            type="result", check=check.definition, key=key, outcome="pass", name=kind, facts=result.facts
        )
        return replace(evidence, records=(ledger.add(record, trust),))
    return evidence
