"""What a proven claim's proof shows."""

from collections.abc import Mapping

from msgspec.structs import replace

from edikt_git.gate.ladder import Ladder
from edikt_git.kinds import kind_of
from edikt_git.model import Claim, Demand, Evidence, Ruling, Strength, Verdict
from edikt_git.policy.requirements import is_proof, pinned_need

NO_SUITE = "--pin needs a check with junit: among those that claims require."


def rated(verdict: Verdict, ladder: Ladder) -> Verdict:
    """Each claim with its trace and, if it is proven, its strength."""
    traces, proven = ladder.context.traces, [r for r in verdict.rulings if r.status == "proven"]
    unasked = [demand for ruling in proven if (demand := _unasked(ruling))]
    pins = _pins(unasked, ladder) if unasked else {}
    rulings = (
        _rated(replace(r, trace=traces.get(r.subject), pin=pins.get(r.subject)))
        if isinstance(r.subject, Claim)
        else r
        for r in verdict.rulings
    )
    claims = [r for r in proven if isinstance(r.subject, Claim)]
    idle = ladder.flags.pin and claims and not any(e.demand.need.suites for r in claims for e in r.evidence)
    return replace(verdict, rulings=tuple(rulings), notices=verdict.notices + (NO_SUITE,) * bool(idle))


def _unasked(ruling: Ruling) -> Demand | None:
    """The knock-out that a claim could have, where nothing requires one."""
    demands = [piece.demand for piece in ruling.evidence if piece.demand.need.suites and not piece.demand.edits]
    if not demands or any(kind_of(demand.check).traced for demand in demands):
        return None
    return replace(demands[0], need=pinned_need(demands[0].need.suites, "shadow"))


def _pins(demands: list[Demand], ladder: Ladder) -> Mapping[object, Evidence]:
    from edikt_git.checks import pin as pinned

    context = ladder.context
    if not context.pin:
        stored = (pinned.stored(demand, context) for demand in demands)
        return {piece.demand.subject: piece for piece in stored if piece and piece.records}
    found = {demand: pinned.look(demand, demand.change, context) for demand in demands}
    due = [d for d, e in found.items() if e.remedy == "verify" or (e.records and _again(e, ladder))]
    found |= pinned.run(due, due[0].change, context) if due else ()
    return {demand.subject: piece for demand, piece in found.items()}


def _again(piece: Evidence, ladder: Ladder) -> bool:
    return ladder.flags.force or (ladder.flags.sign and not all(record.sig for record in piece.records))


def _rated(ruling: Ruling) -> Ruling:
    if ruling.status != "proven":
        return ruling
    pins = [e for e in (*ruling.evidence, ruling.pin) if e and kind_of(e.demand.check).traced]
    missing = ruling.trace and ruling.trace.verdict == "missing"
    tests = () if missing else next((e.tests for e in pins if e.tests), ())
    return replace(ruling, strength="pinned" if tests else _strength(ruling), pinned_by=tests)


def _strength(ruling: Ruling) -> Strength:
    passed = [piece for piece in ruling.evidence if piece.status == "proven"]
    checks = [piece for piece in passed if piece.rung != "person" and is_proof(piece.demand.check)]
    if any(piece.demand.older or piece.tests for piece in checks):
        return "checked"
    if checks and ruling.trace and ruling.trace.verdict == "found":
        return "traced"
    return "approved" if any(piece.rung == "person" for piece in passed) else "green"
