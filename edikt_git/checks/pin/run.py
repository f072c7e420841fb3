"""A knock-out that a policy requires, or that a person asked for."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from edikt_git.checks import Context
from edikt_git.checks.pin.pieces import piece_of
from edikt_git.checks.pin.stored import find, range_end, stored_as, with_tests
from edikt_git.checks.pin.trials import Trials
from edikt_git.errors import EdiktError
from edikt_git.evidence.digest import digest
from edikt_git.model import Change, Demand, Evidence, Result

NO_CODE = Result("unknown", "cannot tell: its work has no source code to knock out")


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    """Look at the claim's own content, also in a range."""
    subject = demand.subject
    if subject.trace and subject.trace.verdict == "missing":
        cause = f"its work is missing: {subject.trace.reasons[0].text}"
        return Evidence(demand, "failed", "structure", cause, "fix")
    if (found := find(demand, context)) and found.records:
        return found
    try:
        if subject.tick and not any(
            piece_of(subject, context, end) for end in ("", range_end(demand, context))
        ):
            return Evidence(demand, "exempt", "structure", "no test needed: it changes no source code")
    except EdiktError as error:
        return Evidence(demand, "unknown", "structure", f"cannot tell: {error}", "fix")
    return found or Evidence(demand, "unproven", "evidence", "no evidence", "verify")


def run(demands: Sequence[Demand], at: Change, context: Context) -> Iterator[tuple[Demand, Evidence]]:
    """Try each knock-out at its claim's commit and, if that pins nothing, at the end of the range."""
    trials = Trials(context)

    def tried(ends: dict[Demand, str]) -> dict[Demand, Result]:
        pieces = {demand: piece_of(demand.subject, context, end) for demand, end in ends.items()}
        return trials.results({demand: piece for demand, piece in pieces.items() if piece})

    own = tried(dict.fromkeys(demands, ""))
    unpinned = (demand for demand in demands if demand not in own or own[demand].outcome != "pass")
    later = tried({demand: end for demand in unpinned if (end := range_end(demand, context))})
    for demand in demands:
        is_later = demand in later and (demand not in own or later[demand].outcome == "pass")
        asked, result = stored_as(demand, is_later), (later if is_later else own).get(demand, NO_CODE)
        if is_later:
            left_out = asked.left_out_in(demand.change.tree)  # As the record will have it.
            seen = digest(context.repo, context.trees[-1], asked.check.inputs, left_out)
            result = replace(result, facts=result.facts | {"later": seen})
        yield demand, with_tests(context.keep(demand, demand.change, result, asked))
