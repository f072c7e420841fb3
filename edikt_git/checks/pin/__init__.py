"""Whether a test fails without an item's work. This half finds stored answers, and loads little."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from edikt_git.checks import Context
from edikt_git.errors import EdiktError
from edikt_git.evidence.digest import digest, digests
from edikt_git.model import Change, Check, Claim, Demand, Evidence, Need, Result, fingerprint
from edikt_git.policy import policy_of
from edikt_git.trackers.claims import compare

NO_CODE = Result("unknown", "cannot tell: its work has no source code to knock out")


def stored_form(demand: Demand, later: bool = False) -> Demand:
    """What is stored. It is bound to the item, since what we take for its work may get more exact."""
    assert isinstance(demand.subject, Claim)
    item, suites = demand.subject.item, demand.need.suites
    check = Check(
        "knockout",
        fingerprint([(suite.definition, suite.pin) for suite in suites]),
        inputs=suites[0].inputs if len({suite.inputs for suite in suites}) == 1 else (),
        text=fingerprint(item.file, item.kind, item.scope, item.id, item.title, item.text, later),
    )
    return replace(demand, need=Need("pinned", check, origin="pinned"))


def _claims(demand: Demand, context: Context) -> list[Claim]:
    """All of its change, whichever of them are being judged."""
    if (key := ("claims", change := demand.change)) not in context.memo:
        found = compare(context.repo, policy_of(context.repo, change).formats, change).claims
        traced = (claim for claim in context.traces if change.commit and claim.commit == change.commit)
        context.memo[key] = list({claim.item.name: claim for claim in (*found, *traced)}.values())
    claims: list[Claim] = context.memo[key]
    return claims


def _beside(demand: Demand, context: Context) -> str:
    """Which items were ticked with it, since they decide what counts as its own work."""
    assert isinstance(demand.subject, Claim)
    return fingerprint(
        sorted({claim.item.name for claim in _claims(demand, context)} - {demand.subject.item.name})
    )


def stored(demand: Demand, context: Context) -> Evidence | None:
    own = _stored(demand, stored_form(demand), context)
    if (own and own.status == "proven") or not _end(demand, context):
        return own
    later = _stored(demand, stored_form(demand, later=True), context)
    return later if later and later.status == "proven" else own


def _stored(demand: Demand, asked: Demand, context: Context) -> Evidence | None:
    if context.rerun or not (latest := context.ledger.store.latest(asked.check.definition)):
        return None
    ledger, asked = context.ledger, replace(asked, binding=_beside(demand, context))
    if not (found := ledger.stored(asked, demand.change)):
        seen = digest(context.repo, demand.change.tree, asked.check.inputs, latest[0].left_out)
        if latest[0].facts.get("digest") == seen:
            return Evidence(demand, "stale", "evidence", "stale: other items are ticked with it now", "verify")
        found = ledger.missing(asked, demand.change)
    for record in (record for record in found.records if "later" in record.facts):
        if record.facts["later"] not in digests(
            context.repo, context.trees, asked.check.inputs, record.left_out
        ):
            return None
    return _as_asked(found, demand)


def _as_asked(found: Evidence, demand: Demand) -> Evidence:
    facts = found.records[0].facts if found.records and found.status == "proven" else {}
    tests = tuple(str(facts["by"]).split("\n")) if "by" in facts and "together" not in facts else ()
    together = "a test fails only where its work is knocked out with that of the items ticked beside it"
    return replace(found, demand=demand, tests=tests, detail=together if "together" in facts else found.detail)


def _end(demand: Demand, context: Context) -> str:
    """The last content of a range, where that may still bring what a claim lacks: its test, or its work."""
    required = demand.need.posture != "shadow"
    return context.trees[-1] if required and context.trees and context.trees[-1] != demand.change.tree else ""


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    """On the claim's own content, wherever in a range it is asked."""
    assert isinstance(demand.subject, Claim)
    if (trace := context.traces.get(demand.subject)) and trace.verdict == "missing":
        return Evidence(demand, "failed", "structure", f"its work is missing: {trace.reasons[0].text}", "fix")
    if (found := stored(demand, context)) and found.records:
        return found
    from edikt_git.checks.pin.pieces import piece_of

    claims, ends = _claims(demand, context), ("", _end(demand, context))
    try:
        if demand.tick and not any(piece_of(demand, claims, context, end) for end in ends):
            return Evidence(demand, "exempt", "structure", "not asked: its work has no source code")
    except EdiktError as error:
        return Evidence(demand, "unknown", "structure", f"cannot tell: {error}", "fix")
    return found or Evidence(demand, "unproven", "evidence", "no evidence", "verify")


def run(demands: Sequence[Demand], at: Change, context: Context) -> Iterator[tuple[Demand, Evidence]]:
    from edikt_git.checks.pin.pieces import piece_of
    from edikt_git.checks.pin.runs import Pinning

    pinning = Pinning(context)

    def tried(ends: dict[Demand, str]) -> dict[Demand, Result]:
        pieces = {d: piece_of(d, _claims(d, context), context, end) for d, end in ends.items()}
        return pinning.results({demand: piece for demand, piece in pieces.items() if piece})

    own = tried(dict.fromkeys(demands, ""))
    unpinned = (demand for demand in demands if demand not in own or own[demand].outcome != "pass")
    later = tried({demand: end for demand in unpinned if (end := _end(demand, context))})
    for demand in demands:
        late = demand in later and (demand not in own or later[demand].outcome == "pass")
        asked = replace(stored_form(demand, late), binding=_beside(demand, context))
        result = (later if late else own).get(demand, NO_CODE)
        if late:
            left_out = asked.left_out_in(demand.change.tree)  # As the record will have it.
            seen = digest(context.repo, context.trees[-1], asked.check.inputs, left_out)
            result = replace(result, facts=result.facts | {"later": seen})
        yield demand, _as_asked(context.keep(asked, demand.change, result), demand)
