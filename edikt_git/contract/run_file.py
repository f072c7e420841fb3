"""The ledger of a run: `run.json` and the pointer to the latest. A report; no state is believed from it."""

import json
import os
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from edikt_git import files
from edikt_git.checks.redact import redact
from edikt_git.git.repo import Repo
from edikt_git.model import ARTIFACT, PASSING, EdiktError, Evidence, Record
from edikt_git.policy.contract import ORIGIN, SURFACES, Contract

if TYPE_CHECKING:
    from edikt_git.contract.state import Run

Json = dict[str, Any]
SIGN_OFFS = {
    "plan": "contractApproval",
    "approve": "humanApproval",
    "authorize": "authorization",
    "baseline": "baseline",
}
# What `report.privacy: anonymized` keeps: our own words, numbers and hashes.
PUBLIC = {
    "type", "runId", "state", "from", "to", "at", "status", "decision", "assurance", "sha256", "record", "key",
    "contractHash", "inputHash", "outputHash", "sourceHash", "sourceRevision", "autonomy",
}  # fmt: skip


def folder(repo: Repo, contract: Contract) -> str:
    path = os.path.join(repo.root, contract.state_dir)
    if not os.path.realpath(path).startswith(os.path.realpath(repo.root) + os.sep):
        raise EdiktError(f"{contract.path}: stateDir leads out of the repository")
    return path


def prepare(repo: Repo, contract: Contract) -> None:
    """The state folder ignores itself, so that a run does not change the content that it is about."""
    if not os.path.exists(ignore := os.path.join(folder(repo, contract), ".gitignore")):
        files.write(ignore, b"*\n!*baseline*\n")


def latest(repo: Repo, contract: Contract) -> Json:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        id = json.loads(files.read(os.path.join(folder(repo, contract), "latest.json")))["runId"]
        found = re.fullmatch(r"\w+", id) and json.loads(
            files.read(os.path.join(folder(repo, contract), "runs", id, "run.json"))
        )
        if isinstance(found, dict) and all(
            isinstance(e, dict) for key in ("checks", "transitions") for e in found[key]
        ):
            return found
    return {}


def save(repo: Repo, contract: Contract, report: Json) -> None:
    path = f"runs/{report['runId']}/run.json"
    for name, value in ((path, report), ("latest.json", {"runId": report["runId"], "path": path})):
        files.write(os.path.join(folder(repo, contract), name), json.dumps(value, indent=2).encode() + b"\n")


def _stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def describe(run: "Run", state: str) -> Json:
    contract, file, earlier = run.contract, run.contract.file, run.earlier
    same = earlier.get("runId") == run.id
    transitions = (
        list(earlier["transitions"]) if same or earlier.get("state") in ("PLANNED", "VERIFYING") else []
    )
    ran = any(e.result for e in run.checks)
    for step in ("VERIFYING", state) if ran else (state,):
        if (last := transitions[-1].get("to") if transitions else None) != step:
            transitions.append({"from": last, "to": step, "at": _stamp(time.time())})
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
        "state": state,
        "provisional": run.provisional,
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
        "transitions": transitions,
        "sourceRevision": earlier.get("sourceRevision") if same else next(iter(run.sides.change.parents), None),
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
    return report if file.report.privacy != "anonymized" else anonymous(report)


def _check(evidence: Evidence, captured: dict[str, Json]) -> Json:
    record, result = next(iter(evidence.records), None), evidence.result
    status = (
        "passed"
        if evidence.status == "proven"
        else {"verify": "not run", "ask": "pending-human-review"}.get(evidence.remedy or "", "failed")
    )
    output = {
        key: captured.get(record.id if record else "", {}).get(key) for key in ("exitCode", "stdout", "stderr")
    }
    if result:
        output = {"exitCode": result.exit_code, "stdout": result.stdout, "stderr": result.stderr}
    return {
        "status": status,
        "detail": evidence.detail,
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
        "at": _stamp(record.at),
        "assurance": evidence.assurance,
    } | record.facts


def anonymous(report: Json) -> Json:
    """Each other text becomes a number, the same one wherever it recurs."""
    names: dict[str, str] = {}

    def hide(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {
                hide(name, "") if key == "metrics" else name: hide(inner, name) for name, inner in value.items()
            }
        if isinstance(value, list):
            return [hide(inner, key) for inner in value]
        return (
            names.setdefault(value, f"text-{len(names) + 1}")
            if value and isinstance(value, str) and key not in PUBLIC
            else value
        )

    return dict(hide(report, ""))
