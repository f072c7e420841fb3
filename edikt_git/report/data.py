"""A verdict as the public JSON, from which every other format is drawn."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

import msgspec

from edikt_git.gate import STATUSES, blocks, remedy
from edikt_git.model import PASSING, Change, Claim, Edit, Evidence, Hit, Rule, Ruling, Strength, Verdict
from edikt_git.phrases import some, stamp
from edikt_git.policy.requirements import NO_CHECK
from edikt_git.report.terminal import Json, as_json

# The likelier fault, where a criterion's command and the judge differ.
DISAGREEMENTS = {
    ("failed", "proven"): "the judge passes it and its command fails; "
    "the command is the likelier fault (a wrong path, a brittle pattern, a missing tool)",
    ("proven", "failed"): "its command passes and the judge fails it; "
    "the command is likely too lenient, so tighten it",
}  # fmt: skip


def render(report: Json) -> str:
    return as_json(report) + "\n"


def describe(verdict: Verdict, name: str = "") -> Json:
    claims = [_claim(r, r.subject.claim) for r in verdict.rulings if r.subject.claim]
    findings = [f for r in verdict.rulings if r.subject.rule for f in _findings(r, r.subject.rule)]
    statuses = Counter(claim["status"] for claim in claims)
    proven = Counter(claim["covered_by"] for claim in claims if claim["status"] == "proven")
    strengths = Counter(claim["strength"] for claim in claims)
    return {
        "verdict": "allow" if verdict.allowed else "refuse",
        "kind": remedy(verdict),
        "range": name or None,
        "totals": {status: statuses[status] for status in STATUSES if statuses[status]},
        "proven_by": {how: proven[how] for how in ("own", "shared", "person")},
        "strengths": {name: strengths[name] for name in get_args(Strength) if strengths[name]},
        "claims": claims,
        "dropped": [
            {
                "file": d.item.file,
                "id": d.item.id,
                "title": d.item.title,
                "line": d.item.line,
                "commit": d.commit,
                "why": d.why,
            }
            for d in verdict.dropped
        ],
        "findings": findings,
        "policy_edits": _edits(verdict.edits),
        "problems": [
            {"file": p.file, "line": p.line, "message": p.cause, "blocks": p.blocks, "commit": p.commit}
            for p in verdict.problems
        ],
        "notices": [*verdict.notices, *(note for r in verdict.rulings for note in disagreements(r.evidence))],
        "fetch": verdict.missing_history or None,
    }


def disagreements(evidence: Iterable[Evidence]) -> Iterator[str]:
    statuses = {e.demand.need.id: e.status for e in evidence}
    for id, status in statuses.items():
        if cause := DISAGREEMENTS.get((status, statuses.get(f"judge:{id}", ""))):
            yield f"{id}: {cause}."


def not_shown(change: Change, evidence: Iterable[Evidence]) -> Iterator[str]:
    """Where a judge's answer may be for want of a file."""
    if change.untracked and any(e.rung == "judge" and e.status != "proven" for e in evidence):
        yield f"The judge sees no untracked file. `git add` any that it needs: {some(change.untracked)}"


def _edits(edits: Iterable[Edit]) -> list[Json]:
    return [{"name": edit.name, "old": edit.old, "new": edit.new} for edit in edits]


def _claim(ruling: Ruling, claim: Claim) -> Json:
    item, passed = claim.item, [e for e in ruling.evidence if e.status == "proven"]
    subject, made_by = ruling.subject, ruling.subject.made_by
    own = any(e.demand.need.own for e in passed)
    shared = any(e.demand.check.kind != "approval" for e in passed)
    return {
        "commit": claim.commit,
        "file": item.file,
        "id": item.id,
        "title": item.title,
        "line": item.line,
        "item": item.kind,
        "status": ruling.status,
        "feature": item.scope,
        "echo": ruling.echo,
        "project": subject.terms.project or None,
        "strength": ruling.strength,
        "pinned_by": list(ruling.pinned_by),
        "pin": ruling.pin and {"status": ruling.pin.status, "detail": ruling.pin.detail},
        "trace": subject.trace and msgspec.to_builtins(subject.trace),
        "assurance": ruling.assurance,
        "blocks": ruling.blocks,
        "kind": ruling.remedy,
        "author": (made_by and made_by.author) or None,
        "date": stamp(made_by.time) if made_by and made_by.time else None,
        "covered_by": "own" if own else "shared" if shared else "person" if passed else None,
        "proven_at": next((e.commit for e in passed if e.commit != claim.commit), claim.commit)
        if ruling.status == "proven"
        else None,
        "flaky": any(e.flaky for e in passed),
        "altered": _edits(subject.altered),
        "checks": [
            _check(e)
            for e in ruling.evidence
            if e.status != "exempt" or e.demand.check.kind not in ("approval", "budget", "receipt") or e.records
        ],
    }


def _check(evidence: Evidence) -> Json:
    need, result = evidence.demand.need, evidence.result
    return {
        "id": need.id,
        "status": evidence.status,
        "rung": evidence.rung,
        "title": need.title,
        "detail": evidence.detail,
        "type": "none" if need.check == NO_CHECK else need.check.kind,
        "posture": need.posture,
        "kind": evidence.remedy,
        "assurance": evidence.assurance,
        "flaky": evidence.flaky,
        "commit": evidence.commit,
        "broke_at": evidence.broke,
        "origin": need.origin,
        "edits": _edits(evidence.demand.edits),
        "tried": evidence.tried,
        "not_run": evidence.not_run,
        "ms": round(evidence.ms, 1),
        "private": evidence.failed_in_private,
        "output": result.tail if result and evidence.status != "proven" else "",
    }


def finding_status(evidence: Evidence) -> str:
    if evidence.status in ("failed", "regressed", "overridden"):
        return "FAIL"
    if evidence.status in PASSING:
        return "PASS"
    lacking = evidence.status != "unknown" and not evidence.not_run and blocks(evidence)
    return "FAIL" if lacking else "NEEDS_REVIEW"


def _findings(ruling: Ruling, rule: Rule) -> Iterator[Json]:
    """One for each check, or for each line where a check names lines. The most severe speaks for a line."""
    seen = set()
    for evidence in sorted(ruling.evidence, key=lambda e: not blocks(e)):
        demand, check, status = evidence.demand, _check(evidence), finding_status(evidence)
        if demand.check.kind == "budget" and evidence.status == "exempt":
            continue
        nowhere = Hit(demand.paths[0], 1) if demand.paths else Hit(rule.source, rule.line)
        for hit in evidence.hits or [nowhere]:
            if (place := (demand.need.id, hit, status)) not in seen:
                seen.add(place)
                yield {
                    "rule": rule.id,
                    "topic": rule.topic,
                    "status": "PASS" if hit.waived else status,
                    "file": hit.file or None,
                    "line": hit.line,
                    "message": rule.text or _said(evidence),
                    "directive": rule.directive or None,
                    "blocks": ruling.blocks and blocks(evidence) and not hit.waived,
                    "kind": None if hit.waived else evidence.remedy,
                    "waived": hit.waived or (evidence.detail if evidence.status == "overridden" else None),
                    "check": check,
                }


def _said(evidence: Evidence) -> str:
    """For a rule with no message of its own."""
    need = evidence.demand.need
    if need.check.kind in ("forbid", "forbid_ast"):
        return f"{need.check.run} is forbidden here"
    return "other files must change with it" if need.check.kind == "also_change" else f"needs {need.id}"
