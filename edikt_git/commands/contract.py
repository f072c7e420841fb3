"""`contract`: the verbs of the verification contract."""

import os
import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from edikt_git import files
from edikt_git.commands import Output
from edikt_git.contract import delegation, run_file, run_report
from edikt_git.contract.clean import clean
from edikt_git.contract.state import AWAITING, Run, verb_of
from edikt_git.documents import load_json, read_file
from edikt_git.errors import REFUSED, USAGE, EdiktError
from edikt_git.evidence.ledger import Ledger
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import from_root
from edikt_git.kinds import kind_of
from edikt_git.model import ARTIFACT, Outcome
from edikt_git.phrases import some
from edikt_git.policy.config import CONTRACTS
from edikt_git.policy.contract import PROFILES, SURFACES, Contract
from edikt_git.report.anonymize import Privacy, anonymized
from edikt_git.report.terminal import Json, as_json, watcher

DECISIONS: dict[str, Outcome] = {
    "approved": "pass", "approve": "pass", "yes": "pass", "ok": "pass",
    "rejected": "fail", "reject": "fail", "no": "fail",
}  # fmt: skip
PROGRAM_NAME = re.compile(
    r"(?i)(ai|assistant|ci|llm|model|automation|codex|copilot|claude[-_ ]code|(.*[-_ ])?(bot|agent))"
    r"([-_ ]?\d+)?|.*\[bot\].*"
)
NEXT = {
    "CLARIFYING": "Ask a person to settle that in the contract.",
    "PLANNED": "Do the work, then run `edikt-git contract verify`.",
    "VERIFYING": "When the work is done, run `edikt-git contract verify` on the whole contract.",
    "AWAITING_HUMAN_APPROVAL": "A person reviews it, then runs `edikt-git contract approve approved`.",
    "AWAITING_AUTHORIZATION": "A person runs `edikt-git contract authorize approved`.",
    "BLOCKED": "Fix that, then run `edikt-git contract verify`.",
    "STALE": "The content or the contract has changed. Run `edikt-git contract verify`.",
    "COMPLETE": "That holds for this contract and this content alone.",
}
# `report.privacy: anonymized` keeps only our own words, numbers and hashes.
PRIVACY = Privacy(
    public={
        "type", "runId", "state", "from", "to", "at", "status", "decision", "assurance", "sha256", "record",
        "key", "contractHash", "inputHash", "outputHash", "sourceHash", "sourceRevision", "autonomy",
    },
    own_words={*PROFILES, *SURFACES},
    dropped={"stdout", "stderr", "tail", "detail"},
    keyed_by_name={"metrics"},
    other_series="text",
)  # fmt: skip


class Options(Struct, frozen=True):
    words: list[str]
    by: str
    reason: str
    allow_dirty: bool
    delegate: str | None
    packet: str | None


def run(
    repo: Repo,
    verb: str,
    words: list[str],
    config: str | None,
    by: str,
    reason: str,
    allow_dirty: bool,
    delegate: str | None,
    packet: str | None,
    periodic: bool,
) -> Output:
    verb = "verify" if verb == "run" else verb
    options = Options(words, by, reason, allow_dirty, delegate, packet)
    decision, word = _read_words(verb, options)
    places = (from_root(repo, config),) if config else CONTRACTS
    if not (path := next((place for place in places if os.path.isfile(os.path.join(repo.root, place))), "")):
        question = f"there is no {' or '.join(places)}; a person must write or authorize the contract"
        return Output(
            {"state": "CLARIFYING", "questions": [question]}, lambda: [f"CLARIFYING: {question}"], REFUSED
        )
    contract = Contract(read_file(os.path.join(repo.root, path), path), path)
    if verb == "clean":
        return _clean(repo, contract, periodic)
    part = delegation.accept(contract, load_json(read_file(packet), packet), packet) if packet else None
    if delegate is not None and not contract.questions:
        return Output(
            lines=as_json(msgspec.to_builtins(delegation.delegate(contract, part, delegate))).splitlines
        )

    acting = verb != "status" and not contract.questions
    if acting:
        run_file.prepare(repo, contract)
    current = Run(repo, contract, part)
    current = _act(current, verb, decision, word, options) if acting else current
    state, report = current.state, run_report.describe(current)
    shared = anonymized(report, PRIVACY) if contract.file.report.privacy == "anonymized" else report
    if acting and state != "CLARIFYING":
        run_file.save(repo, contract, shared)
    stuck = state in ("BLOCKED", "CLARIFYING", "STALE") and not (acting and verb == "baseline")
    refused = state != "COMPLETE" if verb == "status" else stuck
    return Output(shared, lambda: _lines(report, current), REFUSED if refused else 0)


def _read_words(verb: str, options: Options) -> tuple[Outcome | None, str]:
    """The decision, and the run's id or the baseline's file, in either order."""
    decisions = {DECISIONS[word.lower()] for word in options.words if word.lower() in DECISIONS}
    rest = [word for word in options.words if word.lower() not in (*DECISIONS, "replace")]
    decision, baseline = next(iter(decisions), None), verb == "baseline"
    for wrong, cause in (
        (decisions and verb not in (*AWAITING, "plan", "baseline"), f"contract {verb} takes no decision"),
        (
            len(decisions) > 1 or (verb in AWAITING and not decision),
            f"contract {verb} takes approved or rejected",
        ),
        (len(rest) > (baseline or verb in AWAITING), f"contract {verb} does not take {' '.join(rest)}"),
        (baseline and not (rest and options.reason.strip()), "contract baseline takes a FILE and --reason"),
        (baseline and decision == "fail", "a rejected baseline replaces nothing"),
        (options.delegate is not None and verb != "plan", "--delegate goes with contract plan"),
        (options.delegate is not None and decision, "decide on the plan first, then --delegate"),
        (options.packet and (decision or baseline), "a packet cannot approve anything"),
    ):
        if wrong:
            raise EdiktError(cause, USAGE)
    return "pass" if baseline else decision, "".join(rest)


def _act(run: Run, verb: str, decision: Outcome | None, word: str, options: Options) -> Run:
    if verb == "plan" and decision != "fail" and run.uncommitted and not options.allow_dirty:
        cause = f"there are uncommitted changes ({some(run.uncommitted)}); commit them, or pass --allow-dirty"
        raise EdiktError(cause, REFUSED)
    if decision:
        run = _decide(run, verb, decision, word, options)
    if verb == "verify" and not run.waiting("plan"):
        return run.verified(watcher(run.repo.cleanup))
    run.stage = {"plan": "PLANNED", "start": "VERIFYING"}.get(verb, run.stage)
    return run


def _decide(run: Run, verb: str, decision: Outcome, word: str, options: Options) -> Run:
    by = options.by.strip() or Ledger(run.repo).user
    if PROGRAM_NAME.fullmatch(by):
        raise EdiktError(f"this decision must be a person's, and {by} names a program", REFUSED)
    if verb == "baseline":
        return _replace_baseline(run, word, by, options.reason)
    if verb in AWAITING and word not in ("", run.id):
        raise EdiktError(f"{word} is not the current run, which is {run.id} and {run.state}", REFUSED)
    if verb in AWAITING and not run.is_ready_for(verb):
        raise EdiktError(
            f"run {run.id} is {run.state}, so there is nothing to {verb} yet. {_next(run)}", REFUSED
        )
    if decision == "fail" and verb not in map(verb_of, run.evidence):
        raise EdiktError(f"this contract does not wait for `contract {verb}`, so nothing was rejected", REFUSED)
    return run.decided(verb, decision, by, options.reason)


def _replace_baseline(run: Run, source: str, by: str, reason: str) -> Run:
    contract = run.contract
    if not contract.baseline:
        raise EdiktError(f"{contract.path} requires no measurement, so it has no baseline", REFUSED)
    target = run_file.located(run.repo, contract, contract.baseline)
    earlier = files.read(target) if os.path.exists(target) else None
    files.rewrite(target, files.read(source))
    try:
        # The approval is bound to the file as git will store it, after any conversion of line ends.
        if not run.repo.lookup((run := run.again()).change.tree, contract.baseline):
            raise EdiktError(f"git ignores {contract.baseline}, and a baseline must be committed", REFUSED)
        return run.decided("baseline", "pass", by, reason)
    except BaseException:
        if earlier is None:
            os.unlink(target)
        else:
            files.rewrite(target, earlier)
        raise


def _clean(repo: Repo, contract: Contract, periodic: bool) -> Output:
    removed, kept = clean(repo, contract)
    lines = [f"Removed {path}." for path in removed] + [f"Kept {path}: {why}." for path, why in kept.items()]
    code = REFUSED if kept and not periodic else 0
    return Output({"removed": removed, "kept": kept}, lambda: lines or ["Nothing to remove."], code)


def _lines(report: Json, run: Run) -> Iterator[str]:
    provisional = " (provisional)" if report["provisional"] else ""
    yield f"{report['state']}  run {report['runId']}{provisional}"
    yield from (f"  ? {question}" for question in report["questions"])
    if not report["questions"]:
        yield from (line for check in report["checks"] for line in _check_lines(check))
        yield from (f"  outcome {outcome['id']}: {outcome['status']}" for outcome in report["outcomes"])
        yield from (f"  exemption: {exemption}" for exemption in report["exemptions"])
    for piece in run.evidence:
        if kind_of(piece.demand.check).rung != "command" and piece.status in ("proven", "failed"):
            name = piece.demand.need.id.partition("/")[2]
            yield f"  {'✓' if piece.status == 'proven' else '✗'} {name}   {piece.detail}"
    for record in (r for e in run.checks for r in e.records) if run.state == AWAITING["approve"] else ():
        where = " (in the private checkout, where the check ran)" if "private" in record.facts else ""
        names = (name.removeprefix(ARTIFACT) for name in record.facts if name.startswith(ARTIFACT))
        yield from (f"  to review: {name}{where}" for name in names)
    yield _next(run)


def _check_lines(check: Json) -> Iterator[str]:
    mark = {"passed": "✓", "failed": "✗"}.get(check["status"], "-")
    notes = [check.get("detail") or check["status"]]
    if check.get("flaky"):
        notes.append("flaky")
    if not check["blocking"] and check["status"] != "not applicable":
        notes.append("not blocking")
    yield f"  {mark} {check['id']}   {'; '.join(map(str, notes))}"
    if mark == "✗" and check.get("tail"):
        yield from (f"      | {line}" for line in str(check["tail"]).splitlines())


def _next(run: Run) -> str:
    if run.waiting("plan"):
        return "A person approves the plan with `edikt-git contract plan approved`."
    if run.waiting("baseline"):
        return (
            f"{run.contract.baseline} is missing, or is not the baseline that was agreed. "
            "A person replaces it with `edikt-git contract baseline FILE --reason R`."
        )
    if run.written and run.state == "STALE":
        return (
            f"The checks wrote {some(run.written)}. Have git ignore that, then run `edikt-git contract verify`."
        )
    return NEXT[run.state]
