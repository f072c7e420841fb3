"""`contract`: the verbs of the verification contract."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from hashlib import sha256

import msgspec

from edikt_git import files
from edikt_git.cli.common import emit, from_root, read_file
from edikt_git.contract import delegation, run_file
from edikt_git.contract.clean import clean
from edikt_git.contract.state import AWAITING, Run
from edikt_git.documents import load_json
from edikt_git.gate.ladder import Reach
from edikt_git.git.repo import Repo
from edikt_git.model import REFUSED, USAGE, EdiktError, Outcome, fingerprint
from edikt_git.policy.config import CONTRACT
from edikt_git.policy.contract import Contract, baseline_need
from edikt_git.report.progress import watcher
from edikt_git.report.terminal import Json, as_json

DECISIONS: dict[str, Outcome] = {
    "approved": "pass", "approve": "pass", "yes": "pass", "ok": "pass",
    "rejected": "fail", "reject": "fail", "no": "fail",
}  # fmt: skip
MACHINE = re.compile(
    r"(?i)(bot|agent|ai|assistant|ci|llm|model|automation|codex|copilot)([-_ ]?\d+)?|.*[-_\[]bot\]?"
)
NEXT = {
    "CLARIFYING": "Ask a person to settle that.",
    "PLANNED": "Do the work, then run `edikt-git contract verify`.",
    "VERIFYING": "Run `edikt-git contract verify` on the whole contract.",
    "AWAITING_HUMAN_APPROVAL": "A person reviews it, then runs `edikt-git contract approve approved`.",
    "AWAITING_AUTHORIZATION": "A person runs `edikt-git contract authorize approved`.",
    "BLOCKED": "Fix that, then run `edikt-git contract verify`.",
    "STALE": "The content or the contract has changed. Run `edikt-git contract verify`.",
    "COMPLETE": "That holds for this contract and this content alone.",
}
APPROVE_PLAN = "A person approves the plan with `edikt-git contract plan approved`."


def run(repo: Repo, options: Namespace) -> int:
    verb = "verify" if options.verb == "run" else options.verb
    path = from_root(repo, options.config) if options.config else CONTRACT
    if not os.path.isfile(os.path.join(repo.root, path)):
        question = f"there is no {path}; a person must write or authorize the contract"
        emit(
            options.format,
            {"state": "CLARIFYING", "questions": [question]},
            lambda: [f"CLARIFYING: {question}"],
        )
        return REFUSED
    contract = Contract(read_file(os.path.join(repo.root, path), path), path)
    decision, rest = _words(verb, options)
    if verb == "clean":
        return _clean(repo, contract, options)
    packet = delegation.whole(contract)
    if options.packet:
        packet = delegation.accept(
            contract, load_json(read_file(options.packet), options.packet), options.packet
        )
    if options.delegate is not None and not contract.questions:
        print(as_json(msgspec.to_builtins(delegation.delegate(contract, packet, options.delegate))))
        return 0

    run_file.prepare(repo, contract)
    derive = partial(Run, repo, contract, narrow=partial(delegation.narrow, packet) if options.packet else None)
    current = ran = derive()
    if contract.questions:
        pass
    elif verb == "plan":
        if current.sides.change.entries and not options.allow_dirty:
            raise EdiktError("there are uncommitted changes; commit them, or pass --allow-dirty", REFUSED)
        current.decide(verb, decision, options.by, options.reason) if decision else None
    elif verb == "verify" and not current.waiting("plan"):
        jobs = contract.file.verification.max_concurrency
        ran = derive(Reach(everything=True, thorough=True, jobs=jobs, watch=watcher(repo.cleanup)))
    elif verb in AWAITING and decision:
        if current.state != AWAITING[verb] or rest not in ([], [current.id]):
            stands = f"run {current.id} is {current.state}"
            raise EdiktError(
                f"{rest[0] if rest else 'it'} does not wait for that: {stands}. {NEXT[current.state]}", REFUSED
            )
        current.decide(verb, decision, options.by, options.reason)
    elif verb == "baseline":
        _baseline(current, rest[0], options)

    current = current if verb in ("status", "start") else derive().with_output_of(ran)
    state = current.state
    if state in ("STALE", "PLANNED", "VERIFYING") and not current.waiting("plan"):
        state = {"plan": "PLANNED", "start": "VERIFYING"}.get(verb, state)
    report = run_file.describe(current, state)
    if verb != "status" and not contract.questions and state != "CLARIFYING":
        run_file.save(repo, contract, report)
    emit(options.format, report, lambda: _lines(report, current))
    stuck = state != "COMPLETE" if verb == "status" else state in ("BLOCKED", "CLARIFYING", "STALE")
    return REFUSED if stuck and not (verb == "baseline" and state != "CLARIFYING") else 0


def _words(verb: str, options: Namespace) -> tuple[Outcome | None, list[str]]:
    """The decision and the other words, in either order."""
    decisions = {DECISIONS[word.lower()] for word in options.words if word.lower() in DECISIONS}
    rest = [word for word in options.words if word.lower() not in (*DECISIONS, "replace")]
    decision = next(iter(decisions), None)
    for wrong, cause in (
        (
            len(decisions) > 1 or (verb in AWAITING and not decision),
            f"contract {verb} takes approved or rejected",
        ),
        (len(rest) > (verb in (*AWAITING, "baseline")), f"contract {verb} does not take {' '.join(rest)}"),
        (decision and verb not in (*AWAITING, "plan", "baseline"), f"contract {verb} takes no decision"),
        (
            verb == "baseline" and not (rest and options.reason.strip()),
            "contract baseline takes a FILE and --reason",
        ),
        (verb == "baseline" and decision == "fail", "a rejected baseline replaces nothing"),
        (options.delegate is not None and verb != "plan", "--delegate goes with contract plan"),
        (options.packet and (decision or verb == "baseline"), "a packet cannot approve anything"),
    ):
        if wrong:
            raise EdiktError(cause, USAGE)
    if MACHINE.fullmatch(options.by.strip()):
        raise EdiktError(f"--by {options.by}: this decision must be a person's", REFUSED)
    return decision, rest


def _baseline(run: Run, source: str, options: Namespace) -> None:
    contract, data = run.contract, files.read(source)
    if not contract.baseline:
        raise EdiktError(f"{contract.path} requires no measurement, so it has no baseline", REFUSED)
    digest = sha256(data).hexdigest()
    need, trust = baseline_need(digest), run.sides.terms(run.sides.new).trust
    binding = fingerprint(need.check.definition, [])
    run.ladder.people.give(
        "approval", binding, trust, need.id, options.reason, by=options.by, facts={"sha256": digest}
    )
    files.write(os.path.join(run.repo.root, contract.baseline), data)


def _clean(repo: Repo, contract: Contract, options: Namespace) -> int:
    removed, kept = clean(repo, contract)
    lines = [f"Removed {path}." for path in removed] + [f"Kept {path}: {why}." for path, why in kept.items()]
    emit(options.format, {"removed": removed, "kept": kept}, lambda: lines or ["Nothing to remove."])
    return REFUSED if kept and not options.periodic else 0


def _lines(report: Json, run: Run) -> Iterator[str]:
    yield f"{report['state']}  run {report['runId']}" + " (provisional)" * report["provisional"]
    yield from (f"  ? {question}" for question in report["questions"])
    for check in report["checks"] if not report["questions"] else ():
        mark = {"passed": "✓", "failed": "✗"}.get(check["status"], "-")
        notes = [check.get("detail") or check["status"], *["flaky"] * check.get("flaky", False)]
        yield f"  {mark} {check['id']}   {'; '.join(notes + ['not blocking'] * (not check['blocking']))}"
        output = f"{check.get('stdout') or ''}{check.get('stderr') or ''}" if mark == "✗" else ""
        yield from (f"      | {line}" for line in output.splitlines()[-15:])
    yield from (f"  outcome {outcome['id']}: {outcome['status']}" for outcome in report["outcomes"])
    yield from (f"  exemption: {exemption}" for exemption in report["exemptions"])
    if report["state"] == "BLOCKED":
        yield from (f"  ✗ {cause}" for cause in report["blockers"] if cause.startswith("contract/"))
    if run.waiting("baseline"):
        yield "Only a person replaces the baseline, with `edikt-git contract baseline FILE --reason R`."
    yield APPROVE_PLAN if run.waiting("plan") else NEXT[report["state"]]
