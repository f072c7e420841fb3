"""An audit as a table for the terminal."""

from collections.abc import Iterator

from edikt_git.model import PASSING
from edikt_git.report.terminal import Json, plain
from edikt_git.report.text import totals

HEADINGS = ("Status", "Commit", "Date", "Author", "Assurance", "Item", "Title", "Evidence")
COVER = {
    "own": "by their own criteria",
    "shared": "only by a shared check",
    "person": "only by a person's approval",
}


def outcome(report: Json) -> str:
    if report["verdict"] == "allow":
        return "Allowed"
    refuted = any(claim["blocks"] and claim["status"] != "unknown" for claim in report["claims"])
    refuted |= any(finding["blocks"] and finding["status"] == "FAIL" for finding in report["findings"])
    return "Cannot tell" if report["fetch"] and not refuted else "Refused"


def summary(report: Json) -> list[str]:
    proven = [f"{number} {COVER[how]}" for how, number in report["proven_by"].items() if number]
    return [
        f"{outcome(report)}{f' ({name})' if (name := report['range']) else ''}, {totals(report)}.",
        *([f"Proven: {', '.join(proven)}."] if proven else []),
    ]


def evidence(claim: Json) -> str:
    parts = []
    for check in claim["checks"]:
        elsewhere = f" at {check['commit'][:10]}" if check["commit"] not in (None, claim["commit"]) else ""
        if check["type"] in ("skip", "none") or check["status"] != "proven" or check["rung"] == "person":
            name = "" if check["type"] in ("skip", "none") else f"{check['id']}: "
            parts.append(name + (check["detail"] or check["status"]))
        else:
            parts.append(f"{check['id']} ✓{elsewhere}" + " FLAKY" * check["flaky"])
    parts += [
        f"ALTERED {edit['name']}: {edit['old']} → {edit['new'] or '(removed)'}" for edit in claim["altered"]
    ]
    return "; ".join(parts)


def rows_of(report: Json) -> list[tuple[str, ...]]:
    return [
        (
            c["status"],
            (c["commit"] or "staged")[:10],
            (c["date"] or "")[:10],
            c["author"] or "",
            c["assurance"] or "",
            f"{c['file']}#{c['id']}",
            c["title"],
            evidence(c),
        )
        for c in report["claims"]
    ]


def remarks(report: Json) -> Iterator[str]:
    for finding in report["findings"]:
        check = finding["check"]
        if finding["status"] != "PASS" or finding["waived"] or check["flaky"] or check["type"] == "skip":
            place = f"{finding['file']}:{finding['line']}: " if finding["file"] else ""
            words = "" if check["type"] == "skip" else finding["message"]
            said = "; ".join(
                filter(None, [words, finding["waived"] or check["detail"], "flaky" * check["flaky"]])
            )
            yield f"{finding['status']} {place}{said} ({finding['rule']})"
    for edit in report["policy_edits"]:
        yield f"Policy edit, {edit['name']}: {edit['old'] or '(absent)'} → {edit['new'] or '(absent)'}"
    for problem in report["problems"]:
        where = f" (in {problem['commit'][:10]})" if problem["commit"] else ""
        yield f"{problem['file']}:{problem['line']}: {problem['message']}{where}"
    yield from report["notices"]
    if report["fetch"]:
        yield f"This shallow clone cannot tell what else was claimed. Run `{report['fetch']}`."


def terminal(report: Json) -> Iterator[str]:
    """Each claim takes two lines, so that the table fits a terminal."""
    rows = [tuple(plain(cell, 24 if n == 3 else 0) for n, cell in enumerate(row)) for row in rows_of(report)]
    widths = [max(len(row[n]) for row in [HEADINGS, *rows]) for n in range(5)]
    for row in [HEADINGS, *rows] if rows else ():
        mark = " " if row is HEADINGS else "!" if row[0] == "overridden" else "✓" if row[0] in PASSING else "✗"
        yield "  ".join([mark, *map(str.ljust, row, widths), row[5]])
        if row is not HEADINGS:
            yield f"     {plain(row[6], 70)}  [{row[7]}]"
    yield from [""] * bool(rows) + [*remarks(report), *summary(report)]
    yield from _advice([check for claim in report["claims"] if claim["blocks"] for check in claim["checks"]])


def _advice(checks: list[Json]) -> Iterator[str]:
    if any(check["kind"] == "verify" for check in checks):
        yield "`edikt-git sync` fetches the evidence of others, and `--rerun` runs the checks here."
    if any(check["type"] == "none" for check in checks):
        yield "To try a check on claims that had none, require it in a config and add `--config FILE --rerun`."
    if any(check["status"] == "regressed" and not check["broke_at"] for check in checks):
        yield "`--bisect` finds the commit that broke a regressed claim."
