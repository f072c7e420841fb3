"""`evaluate`: the judge on one phase's criteria."""

import os
from argparse import Namespace
from collections.abc import Iterator

from edikt_git import files
from edikt_git.checks.judge import point_id, questions
from edikt_git.checks.judge.protocol import read_reply, request
from edikt_git.cli.output import emit, reach, read_file
from edikt_git.errors import REFUSED, USAGE, EdiktError
from edikt_git.gate.claims import Claims
from edikt_git.gate.demands import NOT_JUDGED
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.policies import Policies
from edikt_git.gate.targets import plan_items
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk_change
from edikt_git.model import Demand, Evidence, fingerprint
from edikt_git.phrases import stamp
from edikt_git.policy.requirements import HOST_AGENT, judged_needs, own_needs
from edikt_git.report import edikt_files
from edikt_git.report.data import disagreements
from edikt_git.report.terminal import Json, as_json, plain, say

STATUSES = {"PASS": "met", "FAIL": "unmet", "BLOCKED": "blocked"}
MARKS = {"PASS": "✓", "FAIL": "✗", "BLOCKED": "?"}
STATIC_ONLY = "no fault that shows without a model"


def run(repo: Repo, options: Namespace) -> int:
    policies = Policies(repo, disk_change(repo))
    policy, claims = policies.new, Claims(policies)
    item, hosted = (
        plan_items(policy, options.plan, options.phase)[0],
        policy.config.evaluator.mode == HOST_AGENT,
    )
    policy.must_parse()
    if options.verdict and not hosted:
        raise EdiktError(
            "--verdict is for `evaluator.mode: subagent`; here the configured judge answers", USAGE
        )
    own = own_needs(policy, item)
    demands = claims.of(claims.as_claim(item), policy, own + judged_needs(policy, own, "judge"), "")
    demands = claims.preflight(policy, item) if options.preflight else demands
    if not (asked := [demand for demand in demands if demand.check.kind in ("judge", "preflight")]):
        raise EdiktError(f"phase {item.id} of {item.file} has no criteria to judge")

    ladder = Ladder(repo, reach(repo, options, policy, everything=True, thorough=True))
    name = (
        f"evaluate/{os.path.basename(item.file)[:-3]}-{'preflight' if options.preflight else 'phase'}-{item.id}"
    )
    answered = _through_host(ladder, asked, name, options) if hosted else {}
    if answered is None:
        return 0
    evidence = [*ladder.settle([demand for demand in demands if demand not in answered]), *answered.values()]
    by_id = {piece.demand.need.id: piece for piece in evidence}
    unjudged = not policy.judge and not hosted
    rows = [(by_id[d.need.id], *_outcome(by_id[d.need.id], options.preflight, unjudged)) for d in asked]
    report = _report(repo, rows, by_id, hosted)
    if options.preflight:  # edikt takes a phase's verdict file to mean that the phase ended.
        path = edikt_files.save(repo, name, report, stamp())
    else:
        path = edikt_files.write_evaluation(repo, item.file, item.id, report)

    def lines() -> Iterator[str]:
        for piece, outcome, detail in rows:
            title = plain(piece.demand.need.title, 70)
            yield f"  {MARKS[outcome]} {outcome} {point_id(piece.demand)}  {title}   {detail}"
        yield from (*disagreements(evidence), *[NOT_JUDGED] * unjudged, f"{report['verdict']}: {path}")

    emit(options.format, report, lines)
    return 0 if report["verdict"] == "PASS" else REFUSED


def _through_host(
    ladder: Ladder, asked: list[Demand], name: str, options: Namespace
) -> dict[Demand, Evidence] | None:
    """Take the host agent's answer, or else print the request and give None."""
    repo, change = ladder.repo, asked[0].change
    known = [ladder.look(demand) for demand in asked]
    fresh = options.force or options.verdict
    if not (open_ := [e.demand for e in known if e.remedy == "verify" or (fresh and e.rung == "evidence")]):
        return {}
    ((_, question),) = questions(repo, open_, change)
    key = fingerprint([ladder.ledger.key(d, change.tree, d.terms.left_out) for d in asked]).encode()
    if not options.verdict:
        files.write_state(repo.root, f"{name}.asked", key)
        print(as_json(request(question, files.write_state(repo.root, f"{name}.diff", question.diff))))
        say(["Save the answer outside the work tree, and run this again with `--verdict FILE`."], error=True)
        return None
    path = os.path.join(repo.root, files.STATE, f"{name}.asked")
    if not os.path.exists(path) or files.read(path) != key:
        raise EdiktError("no request was made for this content; run it without --verdict first", REFUSED)
    reply = read_reply(question, read_file(options.verdict))
    waiting = [e.demand for e in known if e.demand in open_ and (e.remedy == "verify" or options.force)]
    return {demand: ladder.runner.keep(demand, change, reply[point_id(demand)]) for demand in waiting}


def _outcome(evidence: Evidence, preflight: bool, unjudged: bool) -> tuple[str, str]:
    if preflight and unjudged and evidence.rung != "structure":
        return "PASS", STATIC_ONLY
    if evidence.status == "proven":
        return "PASS", evidence.detail or "judged before, on this content"
    return "FAIL" if evidence.status == "failed" and not preflight else "BLOCKED", evidence.detail


def _report(
    repo: Repo, rows: list[tuple[Evidence, str, str]], by_id: dict[str, Evidence], hosted: bool
) -> Json:
    """edikt's verdict file. A failed command fails the phase, whatever the judge says."""
    criteria, findings = [], []
    for piece, outcome, detail in rows:
        command = by_id.get(id := point_id(piece.demand))
        ran = command and command.demand.check.kind == "command" and command.status in ("proven", "failed")
        criterion = {
            "id": id,
            "status": STATUSES["FAIL" if command and command.status == "failed" else outcome],
            "evidence_type": "test_run" if ran else "file_read",
            "evidence": edikt_files.words(repo, piece) or detail,
        }
        criteria.append(criterion | ({"notes": f"its command: {command.status}"} if command and ran else {}))
        if criterion["status"] != "met":
            cause = detail if outcome != "PASS" else "its command fails"
            findings.append({"rule": id, "severity": "critical", "description": cause})
    statuses = {criterion["status"] for criterion in criteria}
    return {
        "verdict": next(verdict for verdict in ("FAIL", "BLOCKED", "PASS") if STATUSES[verdict] in statuses),
        "criteria": criteria,
        "meta": {"evaluator_mode": "interactive" if hosted else "headless"},
        "evaluator_output": {
            "agent": "edikt-git",
            "severity": "critical" if findings else "info",
            "findings": findings,
        },
    }
