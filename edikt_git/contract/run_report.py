"""What `run.json` says of a run."""

from edikt_git.contract.run_file import Json, saved
from edikt_git.contract.state import Run
from edikt_git.model import ARTIFACT, PASSING, Evidence, Record
from edikt_git.phrases import stamp
from edikt_git.policy.contract import ORIGIN, SURFACES
from edikt_git.runner.redact import redact

SIGN_OFFS = {
    "plan": "contractApproval",
    "approve": "humanApproval",
    "authorize": "authorization",
    "baseline": "baseline",
}


def _transitions(run: Run, earlier: Json) -> list[Json]:
    """The work changes the content and so the run's id. The new run keeps the planned run's steps."""
    planned = run.latest if run.latest.get("state") in ("PLANNED", "VERIFYING") else {}
    steps = list((earlier or planned).get("transitions", ()))
    ran = any(e.result for e in run.checks)
    for state in ["VERIFYING", run.state] if ran else [run.state]:
        if (last := steps[-1].get("to") if steps else None) != state:
            steps.append({"from": last, "to": state, "at": stamp()})
    return steps


def describe(run: Run) -> Json:
    contract, file = run.contract, run.contract.file
    earlier = saved(run.repo, contract, run.id)
    evidence = {e.demand.need.id.removeprefix(f"{ORIGIN}:"): e for e in run.checks}
    captured = {str(check.get("record")): check for check in earlier.get("checks", ())}
    checks = [
        {
            "id": c.id,
            "category": c.category,
            "command": redact(c.command),
            "required": c.required,
            "blocking": contract.blocking(c),
        }
        | (
            _check(evidence[c.id], captured)
            if c.id in evidence
            else {"status": "not applicable" if contract.skipped(c) else "not run"}
        )
        for c in file.checks
    ]
    by_id = {check["id"]: check for check in checks}
    facts = [
        (name, fact) for e in run.checks for record in e.records[:1] for name, fact in record.facts.items()
    ]
    report = {
        "type": "verification-run",
        "schemaVersion": 1,
        "runId": run.id,
        "project": file.project,
        "state": run.state,
        "provisional": bool(run.packet),
        "questions": contract.questions,
        "profile": contract.profile,
        "profilePolicy": {
            "requiresExemptions": contract.profile in ("poc", "custom"),
            **dict.fromkeys(
                ("requiresAllSurfaces", "requiresMeasurement", "requiresTracking"),
                contract.profile == "enterprise",
            ),
        },
        "autonomy": file.autonomy,
        "applicability": {
            name: {"required": (s := contract.surface(name)).required, "reason": s.reason} for name in SURFACES
        },
        "exemptions": list(file.exemptions),
        "checks": checks,
        "outcomes": [
            {
                "id": o.id,
                "statement": o.statement,
                "checks": list(o.checks),
                "status": _outcome([by_id[id] for id in o.checks if id in by_id]),
            }
            for o in file.contract.outcomes
        ],
        "evidenceReferences": [
            {"record": e.records[0].id, "key": e.records[0].key} for e in run.checks if e.records
        ]
        + [
            {"path": name.removeprefix(ARTIFACT), "sha256": fact}
            for name, fact in facts
            if name.startswith(ARTIFACT)
        ],
        "metrics": {name.removeprefix("metric:"): fact for name, fact in facts if name.startswith("metric:")},
        "transitions": _transitions(run, earlier),
        "sourceRevision": earlier.get("sourceRevision") or next(iter(run.change.parents), None),
        "sourceHash": run.source,
        "contractHash": contract.hash,
        "inputHash": run.input_hash,
        "outputHash": run.output_hash,
        "blockers": [
            f"{e.demand.need.id}: {e.detail}"
            for e in run.evidence
            if e.status not in PASSING and e.demand.need.posture == "block" and not contract.questions
        ],
    }
    for e in run.evidence:
        if e.rung == "person" and e.records:
            report[SIGN_OFFS.get(e.demand.check.run, "humanApproval")] = _decision(e.records[-1], e)
    return report


def _check(evidence: Evidence, captured: dict[str, Json]) -> Json:
    record, result = next(iter(evidence.records), None), evidence.result
    status = (
        "passed"
        if evidence.status == "proven"
        else {"verify": "not run", "ask": "pending-human-review"}.get(evidence.remedy or "", "failed")
    )
    # A record holds no output, and not why it failed: those come from the ledger of the run that made it.
    earlier = captured.get(record.id, {}) if record else {}
    output = {key: earlier.get(key) for key in ("exitCode", "stdout", "stderr", "tail")}
    detail = evidence.detail
    if result:
        tail = result.tail if status == "failed" else ""
        output = {"exitCode": result.exit_code, "stdout": result.stdout, "stderr": result.stderr, "tail": tail}
    elif record and record.outcome == "fail" and evidence.remedy == "fix":
        detail = earlier.get("detail") or detail
    return {
        "status": status,
        "detail": detail,
        "flaky": evidence.flaky,
        "record": record and record.id,
        "durationMs": record and record.ms,
    } | output


def _outcome(checks: list[Json]) -> str:
    statuses = {check["status"] for check in checks}
    if statuses == {"not applicable"}:
        return "not applicable"
    statuses.discard("not applicable")
    if statuses == {"passed"}:
        return "validated"
    if any(check["status"] == "failed" and (check["blocking"] or "passed" not in statuses) for check in checks):
        return "blocked"
    return "partially validated" if statuses & {"passed", "pending-human-review"} else "not analyzed"


def _decision(record: Record, evidence: Evidence) -> Json:
    decision = "approved" if record.outcome == "pass" else "rejected"
    return {
        "decision": decision,
        "by": record.by,
        "reason": record.reason,
        "at": stamp(record.at),
        "assurance": evidence.assurance,
    } | record.facts
