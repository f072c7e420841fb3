"""One self-contained page."""

from base64 import b64encode
from collections import Counter
from datetime import date, timedelta
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, StrictUndefined

from edikt_git.phrases import count
from edikt_git.report import outline
from edikt_git.report.outline import Group
from edikt_git.report.terminal import Json, plain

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
    "traced": "a shared check is green, and the work was found",
    "approved": "a person's word",
    "only green": "nothing ties the passing checks to the item",
    "no check": "nothing could be run for it",
    "overridden": "a person waived its checks",
    "exempt": "no check is asked of it",
    "withdrawn": "reopened, or taken back",
    "taken back": "a later commit reverts its work",
    "unproven": "its check has no result",
    "stale": "its check ran on other content",
    "unknown": "its check could not tell",
    "failed": "a check fails, or its work is missing",
    "regressed": "its check passed once, and now fails",
    "found": "what the item names was made or changed for it",
    "not known": "nothing for or against",
    "doubtful": "worth a look, and often innocent",
    "missing": "hard to explain away",
}


def render(report: Json) -> str:
    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined, finalize=_text
    )
    environment.filters |= {"counted": count, "tones": _tones, "tone": _tone}
    source, style, script = (
        files("edikt_git.report").joinpath(f"page.{part}").read_text("utf-8") for part in ("html", "css", "js")
    )
    claims = report["claims"]
    authors = {name: n for n, name in enumerate(sorted({claim["author"] or "" for claim in claims}))}
    options = {
        "verdict": [(tone, TONES[tone]) for tone in reversed(_tones(claims))],
        "strength": [(word, word) for word in outline.standings(claims)],
        "work": [(verdict, outline.TRACES[verdict]) for verdict in outline.traces(claims)],
        "author": [(n, name) for name, n in authors.items()],
    }
    page = environment.from_string(source).render(
        o=outline,
        report=report,
        about=report.get("report", {}),
        exceptions=report.get("exceptions", ()),
        tones=TONES,
        meanings=MEANINGS,
        label=_label,
        places=_places,
        how_many=_how_many,
        authors=authors,
        options=options,
        chart=_timeline(claims),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    # CSS and scripts do not read character references, so they go in afterwards.
    page = page.encode("ascii", "xmlcharrefreplace").decode().replace("<style>", f"<style>\n{style}")
    return page.replace("<script>", f"<script>{script}") + "\n"


def _places(groups: list[Group]) -> list[list[Group]]:
    return [list(same) for _, same in groupby(groups, lambda group: (group.place, group.claims[0]["commit"]))]


def _how_many(entry: object) -> int:
    """The claims or lines in a list, however they are grouped."""
    if isinstance(entry, Group):
        return len(entry.claims)
    return sum(map(_how_many, entry)) if isinstance(entry, list) else 1


def _label(claim: Json) -> str:
    """The one word that says most."""
    tone = _tone(claim)
    return {"found": "work found", "missing": "work missing", "doubtful": tone}.get(tone) or outline.standing(
        claim
    )


def _text(value: object) -> object:
    return "" if value is None else value if hasattr(value, "__html__") else plain(value)


def _tone(claim: Json) -> str:
    state = outline.state(claim)
    if state == "unchecked" and outline.trace(claim) == "found":
        return "found"
    return state if state in TONES else "quiet"


def _tones(claims: list[Json]) -> dict[str, int]:
    found = Counter(map(_tone, claims))
    return {tone: found[tone] for tone in TONES if found[tone]}


def _timeline(claims: list[Json]) -> Json | None:
    """The claims in equal spans of days."""
    dated = [(date.fromisoformat(claim["date"][:10]), claim) for claim in claims if claim["date"]]
    if not dated:
        return None
    first, last = min(day for day, _ in dated), max(day for day, _ in dated)
    days = (last - first).days // MAX_BARS + 1
    spans: list[list[Json]] = [[] for _ in range((last - first).days // days + 1)]
    for day, claim in dated:
        spans[(day - first).days // days].append(claim)
    bars = [(first + timedelta(n * days), _tones(span)) for n, span in enumerate(spans)]
    return {"bars": bars, "first": first, "last": last, "days": days, "tallest": max(map(len, spans))}
