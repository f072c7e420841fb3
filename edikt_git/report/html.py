"""One self-contained page."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from edikt_git.phrases import count
from edikt_git.report import sections, summary, wording
from edikt_git.report.schema import Claim, Report
from edikt_git.report.sections import ClaimGroup
from edikt_git.report.terminal import plain

MAX_BARS = 60
# The chart's colours, from the bottom of a bar up.
TONES = {
    "holds": "holds",
    "found": "no check, work found",
    "quiet": "nothing for or against",
    "waived": "waived",
    "doubtful": "doubtful",
    "lacking": "no fresh evidence",
    "missing": "work missing",
    "failed": "failed",
}
MEANINGS = {
    "pinned": "a test fails without the item's work",
    "checked": "a check that is about the item passed",
    "traced": "a shared check passed, and the work was found",
    "approved": "a person approved it",
    "weakly checked": "checks pass, but nothing ties them to the item",
    "no check": "nothing could be run for it",
    "overridden": "a person waived its checks",
    "exempt": "no check is required for it",
    "withdrawn": "reopened, or taken back",
    "taken back": "a later commit reverts its work",
    "unproven": "its check has no result",
    "stale": "its check ran on other content",
    "unknown": "its check could not tell",
    "failed": "a check fails, or its work is missing",
    "regressed": "its check passed once, and now fails",
    "found": "what the item names was made or changed for it",
    "not known": "nothing shows whether the work was done",
    "doubtful": "worth a look, though often fine",
    "missing": "the work that the item asks for was not found",
}


class Chart(NamedTuple):
    """The claims in equal spans of days."""

    bars: list[tuple[date, dict[str, int]]]  # Each span's first day, and its claims by tone.
    first: date
    last: date
    days: int  # In one span.
    tallest: int


def render(report: Report) -> str:
    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined, finalize=_text
    )
    environment.filters |= {"counted": count, "tones": _tones, "tone": _tone}
    source, style, script = (
        files("edikt_git.report").joinpath(f"page.{part}").read_text("utf-8") for part in ("html", "css", "js")
    )
    claims = report.claims
    authors = {name: n for n, name in enumerate(sorted({claim.author or "" for claim in claims}))}
    options = {
        "verdict": [(tone, TONES[tone]) for tone in reversed(_tones(claims))],
        "strength": [(word, word) for word in wording.standings(claims)],
        "work": [(verdict, summary.TRACES[verdict]) for verdict in summary.traces(claims)],
        "author": [(n, name) for name, n in authors.items()],
    }
    page = environment.from_string(source).render(
        report=report,
        sections=sections,
        summary=summary,
        wording=wording,
        tones=TONES,
        meanings=MEANINGS,
        label=_label,
        by_place=_by_place,
        how_many=_how_many,
        authors=authors,
        options=options,
        chart=_chart(claims),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    # CSS and scripts do not read character references, so they go in afterwards.
    page = page.encode("ascii", "xmlcharrefreplace").decode().replace("<style>", f"<style>\n{style}")
    return page.replace("<script>", f"<script>{script}") + "\n"


def _by_place(groups: Sequence[ClaimGroup]) -> list[list[ClaimGroup]]:
    places: list[list[ClaimGroup]] = []
    for group in groups:
        if group.is_first:
            places.append([])
        places[-1].append(group)
    return places


def _how_many(entries: Sequence[object]) -> int:
    """As `sections.size`, but an entry may also be the list of one place's groups."""
    return sum(sections.size(entry if isinstance(entry, list) else [entry]) for entry in entries)


def _label(claim: Claim) -> str:
    """What the trace says, where that decides the claim's colour. Otherwise how its checks stand."""
    of_trace = {"found": "work found", "missing": "work missing", "doubtful": "doubtful"}
    return of_trace.get(_tone(claim)) or wording.standing(claim)


def _text(value: object) -> object:
    if value is None:
        return ""
    return value if hasattr(value, "__html__") else plain(value)


def _tone(claim: Claim) -> str:
    state = sections.state(claim)
    if state == "unchecked" and claim.work == "found":
        return "found"
    return state if state in TONES else "quiet"


def _tones(claims: Sequence[Claim]) -> dict[str, int]:
    found = Counter(map(_tone, claims))
    return {tone: found[tone] for tone in TONES if found[tone]}


def _chart(claims: Sequence[Claim]) -> Chart | None:
    dated = [(date.fromisoformat(claim.date[:10]), claim) for claim in claims if claim.date]
    if not dated:
        return None
    first, last = min(day for day, _ in dated), max(day for day, _ in dated)
    days = (last - first).days // MAX_BARS + 1
    spans: list[list[Claim]] = [[] for _ in range((last - first).days // days + 1)]
    for day, claim in dated:
        spans[(day - first).days // days].append(claim)
    bars = [(first + timedelta(n * days), _tones(span)) for n, span in enumerate(spans)]
    return Chart(bars, first, last, days, max(map(len, spans)))
