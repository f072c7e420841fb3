"""What every report for people says, and in which order: a summary, what needs a person, the features."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from edikt_git.model import FLAGGED, PASSING
from edikt_git.phrases import count, some
from edikt_git.report import text
from edikt_git.report.terminal import Json
from edikt_git.report.text import STRENGTHS, counted, totals

TRACES = {"found": "found", "unknown": "not known", "doubtful": "doubtful", "missing": "missing"}
EXCEPTIONS = {"waiver": "waiver", "approval": "approval", "policy-edit": "policy edit", "flaky": "flaky pass"}
FEW = 10  # More claims than this with no check are a fact about the project, and are only counted.


class State(NamedTuple):
    mark: str
    heading: str = ""  # Only where it needs a person.


# Worst first. A claim is in the first that fits.
STATES = {
    "failed": State("✗", "Failed"),
    "missing": State("✗", "Work missing"),
    "lacking": State("✗", "No fresh evidence"),
    "doubtful": State("?", "Doubtful"),
    "unchecked": State("-", "No check"),
    "waived": State("!"),
    "holds": State("✓"),
    "aside": State("-"),
}


class Group(NamedTuple):
    """Claims of one file and commit that need a person for the same reasons."""

    place: str
    claims: list[Json]
    reasons: tuple[str, ...]


def standing(claim: Json) -> str:
    return "no check" if unchecked(claim) else text.standing(claim)


def trace(claim: Json) -> str:
    return claim["trace"]["verdict"] if claim["trace"] and claim["status"] != "withdrawn" else ""


def unchecked(claim: Json) -> bool:
    unmet = {check["type"] for check in claim["checks"] if check["status"] not in PASSING}
    return claim["status"] == "unproven" and unmet == {"none"}


def state(claim: Json) -> str:
    status = claim["status"]
    failed = {check["type"] for check in claim["checks"] if check["status"] in ("failed", "regressed")}
    if status in ("failed", "regressed") and (failed != {"trace"} or trace(claim) != "missing"):
        return "failed"
    if trace(claim) == "missing":
        return "missing"
    if status not in PASSING and not unchecked(claim):
        return "lacking"
    if trace(claim) == "doubtful" or (claim["altered"] and status != "withdrawn"):
        return "doubtful"
    return {"unproven": "unchecked", "overridden": "waived", "proven": "holds"}.get(status, "aside")


def trace_reasons(claim: Json) -> list[str]:
    """An anonymous report keeps only their codes."""
    return [reason["text"] or reason["code"] for reason in claim["trace"]["reasons"]] if trace(claim) else []


def check_words(claim: Json, check: Json) -> str:
    if check["type"] in ("skip", "none"):
        return str(check["detail"] or check["status"])
    if check["status"] != "proven" or check["rung"] == "person":
        return f"{check['id']}: {check['detail'] or check['status'].replace('proven', 'met')}"
    elsewhere = f" at {check['commit'][:10]}" if check["commit"] not in (None, claim["commit"]) else ""
    return f"{check['id']} ✓{elsewhere}{', flaky' * check['flaky']}"


def alterations(claim: Json) -> list[str]:
    return [f"{e['name']} was altered: {e['old']} → {e['new'] or '(removed)'}" for e in claim["altered"]]


def evidence(claim: Json) -> str:
    """How it is known, on one line."""
    parts = list(dict.fromkeys(check_words(claim, check) for check in claim["checks"]))
    parts += [f"pinned by {some(claim['pinned_by'])}"] if claim["pinned_by"] else []
    parts += [f"work in {some(claim['trace']['files'])}"] if trace(claim) and claim["trace"]["files"] else []
    return "; ".join(parts + alterations(claim))


def faults(claim: Json, common: str) -> tuple[str, ...]:
    """Why it needs a person. Checks of the `common` type fail so many claims that they go without saying."""
    traced = trace_reasons(claim) if trace(claim) in FLAGGED else []
    unmet = [
        check_words(claim, check)
        for check in claim["checks"]
        if check["status"] not in PASSING and check["posture"] != "shadow"
        if check["type"] != common and not (traced and check["type"] == "trace")
    ]
    return (*unmet, *traced, *alterations(claim))


def short_id(item: Json) -> str:
    """Nothing, where the item has no id of its own and got one from its title."""
    words = re.findall(r"[^\W_]+", item["title"].lower())[:2]
    made = bool(words) and item["id"].startswith("-".join(words))
    return "" if made or item["title"].startswith(item["id"]) else str(item["id"])


def named(item: Json) -> str:
    return f"{short_id(item)} {item['title']}".strip()


def feature(claim: Json) -> str:
    return ": ".join(filter(None, [claim["project"], claim["feature"] or claim["file"]]))


def features(report: Json) -> dict[str, list[Json]]:
    """Those that need a person first, the worst of them leading; otherwise the latest first."""
    found: dict[str, list[Json]] = {}
    for claim in report["claims"]:
        found.setdefault(feature(claim), []).append(claim)
    ranks = {name: n if STATES[name].heading else len(STATES) for n, name in enumerate(STATES)}
    latest = list(found.items())[::-1]
    return dict(sorted(latest, key=lambda pair: min(ranks[state(c)] for c in pair[1])))


def worst(claims: Iterable[Json]) -> str:
    present = set(map(state, claims))
    return next(name for name in STATES if name in present)


def concerns(report: Json) -> dict[str, list[Group]]:
    """For each state that needs a person, its claims by feature, the latest feature first."""
    found: dict[str, dict[str, dict[tuple[str, str, tuple[str, ...]], list[Json]]]] = {
        name: {} for name in STATES if STATES[name].heading
    }
    if common := "none" if sum(map(unchecked, report["claims"])) > FEW else "":
        del found["unchecked"]
    for claim in report["claims"]:
        if (features := found.get(state(claim))) is not None:
            name, file = feature(claim), claim["file"]
            place = file if name in file else f"{name}, {file}"
            features.setdefault(name, {}).setdefault((place, byline(claim), faults(claim, common)), []).append(
                claim
            )
    return {
        name: [
            Group(place, claims, reasons)
            for groups in reversed(features.values())
            for (place, _, reasons), claims in sorted(groups.items(), key=lambda pair: pair[0][:2])
        ]
        for name, features in found.items()
        if features
    }


def standings(claims: Iterable[Json]) -> dict[str, int]:
    found = Counter(map(standing, counted(claims)))
    return {word: found[word] for word in STRENGTHS.values() if found[word]} | dict(found.most_common())


def traces(claims: Iterable[Json]) -> dict[str, int]:
    found = Counter(map(trace, counted(claims)))
    return {verdict: found[verdict] for verdict in TRACES if found[verdict]}


def work(claims: Iterable[Json]) -> str:
    return ", ".join(f"{number} {TRACES[verdict]}" for verdict, number in traces(claims).items())


def tally(claims: list[Json]) -> str:
    """A feature's counts. Where nothing has a check, the trace is all that there is to say."""
    words = standings(claims)
    stand = ", ".join(f"{n} {word}" for word, n in words.items()).replace("no check", "with no check")
    if not (traced := work(claims)):
        return stand
    return f"work: {traced}" if set(words) == {"no check"} else f"{stand}; work: {traced}"


def outcome(report: Json) -> str:
    if report["verdict"] == "allow":
        return "Allowed"
    refuted = any(claim["blocks"] and claim["status"] != "unknown" for claim in report["claims"])
    refuted |= any(finding["blocks"] and finding["status"] == "FAIL" for finding in report["findings"])
    return "Cannot tell" if report["fetch"] and not refuted else "Refused"


def trace_leads(report: Json) -> bool:
    return 2 * sum(map(unchecked, report["claims"])) > len(report["claims"]) and bool(work(report["claims"]))


def summary(report: Json) -> list[str]:
    claims, name = counted(report["claims"]), f" ({report['range']})" if report["range"] else ""
    bare, traced = sum(map(unchecked, claims)), work(claims)
    if trace_leads(report):
        others = standings(claim for claim in claims if not unchecked(claim))
        rest = "".join(f", {number} {word}" for word, number in others.items())
        return [
            f"The work behind {count(len(claims), 'claim')}{name}: {traced}.",
            f"{outcome(report)}: {bare} with no check{rest}.",
        ]
    return [
        f"{outcome(report)}{name}, {totals(report)}.",
        *[f"The work behind them: {traced}."] * bool(traced),
        *[f"{bare} of them have no check."] * (bare > FEW),
    ]


def telling_flags(report: Json) -> str:
    """Those that bear on what it says."""
    return " ".join(
        f for f in report["report"]["flags"] if f.split()[0] not in ("--format", "--json", "--jobs")
    )


def coverage(report: Json) -> list[str]:
    """Enough to make the same report again."""
    if not (about := report.get("report")):
        return []
    start = f"after {about['from'][:10]}" if about["from"] else "from the start"
    notes = f"the notes at {about['notes'][:10]}" if about["notes"] else "no notes"
    flags = f" with {given}" if (given := telling_flags(report)) else ""
    made = f"edikt-git {about['version']}{flags}, {about['date'][:10]}"
    covered = f"history {start} to {about['to'][:10]}" if about["to"] else "what is not committed yet"
    return [f"Covers {covered}, and {notes} ({made})."]


def broken(report: Json) -> list[str]:
    """Rules that are not met, and files that cannot be read."""
    lines = [_finding(finding) for finding in report["findings"] if finding["blocks"]]
    return lines + [_problem(problem) for problem in report["problems"] if problem["blocks"]]


def _finding(finding: Json) -> str:
    check, place = finding["check"], f"{finding['file']}:{finding['line']}: " if finding["file"] else ""
    words = "" if check["type"] == "skip" else finding["message"]
    said = "; ".join(filter(None, [words, finding["waived"] or check["detail"], "flaky" * check["flaky"]]))
    return f"{finding['status']} {place}{said} ({finding['rule']})"


def _problem(problem: Json) -> str:
    where = f" (in {problem['commit'][:10]})" if problem["commit"] else ""
    return f"{problem['file']}:{problem['line']}: {problem['message']}{where}"


def qualities(entry: Json) -> list[str]:
    """What a reader should weigh in an exception. Anyone can put any name on one that is not signed."""
    personal = entry["type"] in ("waiver", "approval")
    said = {
        "signed" if entry["signed"] else "self-declared": personal,
        "the author's own": personal and entry["self"],
        "lapsed": entry["lapsed"],
    }
    return [word for word, holds in said.items() if holds]


def exception(entry: Json) -> str:
    who = f" by {entry['who']}" if entry["who"] else ""
    how = f" ({', '.join(words)})" if (words := qualities(entry)) else ""
    why = f": {entry['why']}" if entry["why"] else ""
    return f"{EXCEPTIONS[entry['type']]} of {entry['target']}{who}{how}{why}"


def dropped(report: Json) -> list[Group]:
    """Open items that left, by file and commit, the latest first."""
    found: dict[tuple[str, str, str], list[Json]] = {}
    for item in report.get("dropped", ()):
        found.setdefault((item["file"], item["commit"], item["why"]), []).append(item)
    return [Group(file, items, (why,)) for (file, _, why), items in reversed(found.items())]


def remarks(report: Json) -> Iterator[str]:
    """What refuses nothing, and is not among the exceptions."""
    if report["fetch"]:
        yield f"This shallow clone cannot tell what else was claimed. Run `{report['fetch']}`."
    yield from report["notices"]
    listed = "exceptions" in report
    for finding in report["findings"]:
        excepted = finding["waived"] or finding["check"]["flaky"] or finding["check"]["id"] == "note"
        odd = finding["status"] != "PASS" or finding["check"]["type"] == "skip"
        if not finding["blocks"] and (not listed if excepted else odd):
            yield _finding(finding)
    for edit in () if listed else report["policy_edits"]:
        yield f"Policy edit, {edit['name']}: {edit['old'] or '(absent)'} → {edit['new'] or '(absent)'}"
    yield from (_problem(problem) for problem in report["problems"] if not problem["blocks"])


def wants_all(report: Json) -> bool:
    return "--all" in report.get("report", {}).get("flags", ())


def byline(claim: Json) -> str:
    return " ".join(
        filter(None, [(claim["commit"] or "staged")[:10], (claim["date"] or "")[:10], claim["author"]])
    )
