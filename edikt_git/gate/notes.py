"""Keeping verdicts and the records behind them as notes, and receipts as files."""

from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from edikt_git.evidence import receipts
from edikt_git.evidence.decisions import may_be_noted
from edikt_git.evidence.keys import edit_binding, result_key
from edikt_git.evidence.records import MAX_LINE, NotedVerdict
from edikt_git.evidence.store import Store, attach, noted_verdict
from edikt_git.gate.noted import as_noted
from edikt_git.git import notes
from edikt_git.git.repo import Repo
from edikt_git.kinds import kind_of
from edikt_git.model import PASSING, Change, Evidence, Record, Ruling, Verdict, json_line
from edikt_git.policy import policy_of
from edikt_git.policy.claim_needs import receipt_need


def keep_results(repo: Repo, verdict: Verdict) -> None:
    """Note each record on the commit that it proves, so that `sync` shares it.

    A record may be noted already, but on a commit that was rewritten and will never be pushed.
    """
    by_commit = _results(repo, verdict.all_evidence, verdict.tip)
    for commit, record in _unnoted_decisions(Store(repo), verdict):
        by_commit.setdefault(commit, []).append(record)
    attach(repo, by_commit)


def _results(repo: Repo, evidence: Iterable[Evidence], tip: Change) -> dict[str, list[Record]]:
    """Each result, by the commit whose content it saw. It may name tests that an earlier commit lacks."""
    found: dict[str, dict[str, Record]] = {}
    for piece in evidence:
        for record in piece.records:
            if record.type == "result" and (commit := _seen_on(repo, piece, record, tip)):
                found.setdefault(commit, {})[record.id] = record
    return {commit: list(records.values()) for commit, records in found.items()}


def _seen_on(repo: Repo, piece: Evidence, record: Record, tip: Change) -> str | None:
    """The commit whose content a run saw. None for uncommitted content, whose result stays pending."""
    if piece.commit and piece.status != "regressed" and "later" not in record.facts:
        return piece.commit
    if tip.commit or not piece.demand.change.commit:
        return tip.commit
    head = tip.parents[0]
    same_inputs = record.key == result_key(repo, piece.demand, repo.tree(head), record.left_out)
    return head if same_inputs else None


def _unnoted_decisions(store: Store, verdict: Verdict) -> Iterator[tuple[str, Record]]:
    """The approvals and waivers that the judged history lacks, each with the last commit that needs it."""
    last_use = {
        record.id: (piece.demand.change.commit, record)
        for piece in verdict.evidence
        for record in piece.records
        if record.type != "result" and piece.demand.change.commit
    }
    head = verdict.tip.commit or verdict.tip.parents[0]
    noted = store.noted_in_history([record for _, record in last_use.values()], head)
    for commit, record in last_use.values():
        if record.id not in noted and may_be_noted(store, record, commit, commit):
            yield commit, record


def _by_commit(verdict: Verdict) -> dict[str, Verdict]:
    """Each claim's ruling belongs on its commit, and the rest on the tip."""
    tip, rulings = verdict.tip.commit or "", dict[str, list[Ruling]]()
    for ruling in verdict.rulings:
        if (subject := ruling.subject).binding:
            rulings.setdefault((subject.claim and subject.claim.commit) or tip, []).append(ruling)
    verdicts = {commit: Verdict(tuple(found), tip=verdict.tip) for commit, found in rulings.items()}
    verdicts[tip] = Verdict(tuple(rulings.get(tip, ())), verdict.problems, verdict.edits, tip=verdict.tip)
    return verdicts


def keep_rulings(repo: Repo, verdicts: Iterable[Verdict]) -> None:
    """Note each verdict on its commit, unless the same one is there already."""
    additions, store, used = dict[str, list[bytes]](), Store(repo), set[str]()
    parts = [pair for whole in verdicts for pair in _by_commit(whole).items()]
    last_use = {record.id: commit for commit, part in parts for e in part.evidence for record in e.records}
    for commit, verdict in parts:
        new = as_noted(verdict, commit, partial(_reused, store, used, commit))
        if not new:
            continue
        for seen_on, results in _results(repo, verdict.all_evidence, verdict.tip).items():
            additions.setdefault(seen_on, []).extend(map(json_line, results))
            used.update(result.id for result in results)
        decisions = [record for e in verdict.evidence for record in e.records if record.type != "result"]
        decisions = [r for r in decisions if may_be_noted(store, r, commit, last_use[r.id])]
        for binding in map(edit_binding, verdict.edits):
            decisions += store.find(binding, binding)
        used.update(record.id for record in decisions)
        lines = additions.setdefault(commit, [])
        lines += map(json_line, decisions)
        earlier = noted_verdict(repo, commit)
        if not earlier:
            lines.append(_line(new))
            continue
        # A later look may span several commits, so of the rules it adds only the waivers.
        rules = {r.id: r for r in earlier.rules} | {r.id: r for r in new.rules if r.status == "overridden"}
        new = replace(new, claims=new.claims or earlier.claims, rules=[*rules.values()], edits=earlier.edits)
        if _outline(new) != _outline(earlier):
            lines.append(_line(new))
    if additions:
        notes.append(repo, additions)


def _reused(store: Store, used: set[str], commit: str, record: Record) -> bool:
    return record.id in used or bool(store.noted_on(record) - {commit})


def _outline(verdict: NotedVerdict) -> list[str]:
    return [verdict.verdict, *(ruling.status for ruling in verdict.claims + verdict.rules)]


def _line(verdict: NotedVerdict) -> bytes:
    """A verdict within a line's limit. Checks are dropped first, then claims. Records have their own lines."""
    while len(line := json_line(verdict)) > MAX_LINE:
        claims = [replace(claim, checks=[]) for claim in verdict.claims]
        halved = replace(
            verdict,
            claims=claims[: len(claims) // 2],
            rules=verdict.rules[: len(verdict.rules) // 2],
            edits=verdict.edits[: len(verdict.edits) // 2],
        )
        verdict = halved if claims == verdict.claims else replace(verdict, claims=claims)
    return line


def write_receipts(repo: Repo, verdict: Verdict, how: str) -> str:
    """Write a receipt for the proven claims that have none. Returns its path, if one was written."""
    if not (policy := policy_of(repo, verdict.tip)).git.receipts:
        return ""
    wanted = {}
    for ruling in verdict.claims:
        evidence = [e for e in ruling.evidence if not kind_of(e.demand.check).reads]
        counted = [e for e in evidence if e.demand.need.posture == "block"] or evidence
        receipt = receipt_need([e.demand.need for e in evidence if not e.demand.edits])
        if receipt and all(e.status in PASSING for e in counted):
            wanted[next(iter(ruling.subject.at_tip), ruling.subject.item)] = receipt.check.globs
    return receipts.write_missing(policy, how, wanted)[0]
