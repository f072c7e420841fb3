"""What a proven claim's proof shows."""

from collections.abc import Mapping

from msgspec.structs import replace

from edikt_git.model import Claim, Ruling, Strength, Trace, Verdict
from edikt_git.policy.requirements import is_proof


def rated(verdict: Verdict, traces: Mapping[Claim, Trace]) -> Verdict:
    """Each claim with its trace and, if it is proven, its strength."""
    rulings = (_rated(r, traces.get(r.subject)) if isinstance(r.subject, Claim) else r for r in verdict.rulings)
    return replace(verdict, rulings=tuple(rulings))


def _rated(ruling: Ruling, trace: Trace | None) -> Ruling:
    return replace(
        ruling, trace=trace, strength=_strength(ruling, trace) if ruling.status == "proven" else None
    )


def _strength(ruling: Ruling, trace: Trace | None) -> Strength:
    passed = [piece for piece in ruling.evidence if piece.status == "proven"]
    checks = [piece.demand for piece in passed if piece.rung != "person" and is_proof(piece.demand.check)]
    if any(demand.older for demand in checks):
        return "checked"
    if checks and trace and trace.verdict == "found":
        return "traced"
    return "approved" if any(piece.rung == "person" for piece in passed) else "green"
