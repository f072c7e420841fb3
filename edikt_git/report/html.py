"""One self-contained page."""

from collections import Counter
from datetime import date, timedelta
from importlib.resources import files

from jinja2 import Environment

from edikt_git.gate.decide import STATUSES
from edikt_git.report.table import COVER, outcome, remarks
from edikt_git.report.terminal import Json, plain

MAX_BARS = 60


def render(report: Json) -> str:
    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=lambda v: "" if v is None else plain(v)
    )
    template = environment.from_string(files("edikt_git.report").joinpath("page.html").read_text("utf-8"))
    page = template.render(
        report=report,
        remarks=list(remarks(report)),
        cover=COVER,
        verdict=outcome(report),
        **_timeline(report["claims"]),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _timeline(claims: list[Json]) -> Json:
    """Claims by status, in equal spans of days."""
    dated = [(date.fromisoformat(claim["date"][:10]), claim["status"]) for claim in claims if claim["date"]]
    if not dated:
        return {"bars": []}
    first, last = min(dated)[0], max(dated)[0]
    days = (last - first).days // MAX_BARS + 1
    counts = [Counter[str]() for _ in range((last - first).days // days + 1)]
    for day, status in dated:
        counts[(day - first).days // days][status] += 1
    bars = [
        (first + timedelta(n * days), [(s, bar[s]) for s in STATUSES if bar[s]]) for n, bar in enumerate(counts)
    ]
    return {
        "bars": bars,
        "first": first,
        "last": last,
        "days": days,
        "tallest": max(bar.total() for bar in counts),
    }
