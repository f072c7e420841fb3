"""A verdict for the person or agent who is committing: what was refused, why, and what to do next."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from edikt_git.model import FLAGGED, PASSING, Status, Strength
from edikt_git.phrases import count, some
from edikt_git.report.terminal import Json, plain

SHOWN = 5  # Claims of one group, and lines of one rule.
PASSED = "passed: "
MARKS = {"proven": "✓", "exempt": "-", "withdrawn": "-", "overridden": "!", "unknown": "?"}
STRENGTHS = {name: name for name in get_args(Strength)} | {"green": "only green"}
TAKEN_BACK = "taken back"
VERBS = {"superseded": "superseded", "document": "shipped", "requirement": "shipped"}


def render(report: Json, advice: Iterable[str], action: str = "", everything: bool = False) -> list[str]:
    """`action` is what a hook guards, such as commit. A hook with nothing to say prints nothing."""
    lines = body(report, everything, action)
    if report["verdict"] == "refuse":
        return [
            f"edikt-git: {action} refused, {_causes(report)}".replace("  ", " "),
            *lines,
            "",
            *advice,
        ]
    if action and not lines and not report["totals"]:
        return []
    claims = f", {totals(report)}" if report["claims"] else ""
    return [f"edikt-git: {action} allowed{claims}".replace("  ", " "), *filter(None, lines)]


def body(report: Json, everything: bool, action: str = "") -> list[str]:
    claims = [c for c in report["claims"] if everything or _remarkable(c)]
    findings = list(_findings(report["findings"], everything))
    sections = [list(_problems(report)), *_claims(claims, everything), findings, list(_remarks(report, action))]
    return [line for section in sections if section for line in ["", *section]]


def totals(report: Json) -> str:
    """A proven claim counts by its strength, since a bare "proven" would say more than we know."""
    words = Counter(map(standing, counted(report["claims"])))
    listed = [
        f"{words[word]} {word}" for word in (*STRENGTHS.values(), TAKEN_BACK, *get_args(Status)) if words[word]
    ]
    return f"{count(words.total(), 'claim')}: {', '.join(listed)}" if listed else "no claims"


def counted(claims: Iterable[Json]) -> list[Json]:
    return [claim for claim in claims if not claim["echo"]]


def standing(claim: Json) -> str:
    if claim["status"] != "proven":
        return str(claim["status"])
    # Its checks may pass, but reverted work does not hold.
    undone = claim["trace"] and any(reason["code"] == "undone" for reason in claim["trace"]["reasons"])
    return TAKEN_BACK if undone else STRENGTHS[claim["strength"]]


def _remarkable(claim: Json) -> bool:
    warned = any(c["status"] not in PASSING and c["posture"] != "shadow" for c in claim["checks"])
    return warned or _flagged(claim) or bool(claim["flaky"]) or claim["status"] == "overridden"


def _flagged(claim: Json) -> bool:
    return bool(claim["trace"]) and claim["trace"]["verdict"] in FLAGGED and claim["status"] != "withdrawn"


def _trace_lines(claim: Json, everything: bool) -> Iterator[str]:
    trace = claim["trace"]
    if _flagged(claim):
        refuses = any(check["type"] == "trace" and check["status"] not in PASSING for check in claim["checks"])
        mark = "✗" if refuses else "!"
        yield from (
            f"    {mark} work {trace['verdict']}: {reason['text']}" for reason in trace["reasons"][:SHOWN]
        )
    elif everything and trace and trace["verdict"] == "found":
        yield f"    ✓ work found in {some(trace['files'])}"
    if claim["pinned_by"]:
        yield f"    ✓ pinned by {some(claim['pinned_by'])}"


def _causes(report: Json) -> str:
    claims = [claim for claim in report["claims"] if claim["blocks"]]
    idle = [c for c in claims if any(check["type"] == "trace" and check["kind"] for check in c["checks"])]
    claims = [claim for claim in claims if not any(c["type"] == "trace" and c["kind"] for c in claim["checks"])]
    claims = [c for c in claims if any(check["kind"] and not check["not_run"] for check in c["checks"])]
    failing = sum(claim["status"] in ("failed", "regressed") for claim in claims)
    unmet = {check["type"] for claim in claims for check in claim["checks"] if check["kind"]}
    lacking = "a receipt" if unmet == {"receipt"} else "fresh evidence"
    rules = len(
        {
            finding["rule"]
            for finding in report["findings"]
            if finding["blocks"] and not finding["check"]["not_run"]
        }
    )
    files = len({problem["file"] for problem in report["problems"] if problem["blocks"]})
    causes = [
        files and f"{count(files, 'file')} cannot be read",
        idle and f"{count(len(idle), 'claim')} whose work is missing",
        failing and f"{count(failing, 'claim')} with a failed check",
        len(claims) - failing and f"{count(len(claims) - failing, 'claim')} without {lacking}",
        rules and f"{count(rules, 'rule')} not met",
        report["fetch"] and "history is missing",
    ]
    return ", ".join(cause for cause in causes if cause)


def _problems(report: Json) -> Iterator[str]:
    for problem in report["problems"]:
        where = f" (in {problem['commit'][:10]})" if problem["commit"] else ""
        label = "" if problem["blocks"] else "warning: "
        yield f"  {label}{problem['file']}:{problem['line']}: {problem['message']}{where}"


def _claims(claims: list[Json], everything: bool) -> Iterator[list[str]]:
    """Claims that stand on the same checks share one block."""
    groups: dict[tuple[str, ...], list[Json]] = {}
    for claim in claims:
        # The trace's own lines say why it refuses.
        checks = (
            c
            for c in claim["checks"]
            if c["posture"] != "shadow" and (c["type"], c["status"]) != ("trace", "failed")
        )
        lines = [*(line for check in checks for line in check_lines(check)), *_trace_lines(claim, everything)]
        groups.setdefault(tuple(lines), []).append(claim)
    for shared, group in groups.items():
        more = [f"  and {len(group) - SHOWN} more, in {some(dict.fromkeys(c['file'] for c in group[SHOWN:]))}"]
        yield [*map(_heading, group[:SHOWN]), *(more if group[SHOWN:] else []), *shared]


def _heading(claim: Json) -> str:
    name = f"phase {claim['id']}" if claim["item"] == "phase" else claim["id"]
    title = f' "{plain(claim["title"], 70)}"' if claim["title"] else ""
    commit = f"{claim['commit'][:10]} " if claim["commit"] else ""
    return f"  {commit}{claim['file']}:{claim['line']}  {name}{title} → {VERBS.get(claim['item'], 'done')}"


def check_lines(check: Json) -> Iterator[str]:
    mark = "-" if check["not_run"] else MARKS.get(check["status"], "✗" if check["posture"] == "block" else "!")
    name = "" if check["type"] == "none" else f"{check['id']}  {plain(check['title'], 70)}".strip()
    yield f"    {mark} " + "   ".join(filter(None, [name, _detail(check)]))
    yield from _background(check)


def _detail(check: Json) -> str:
    return "flaky: it also failed on this content" if check["flaky"] else str(check["detail"])


def _background(check: Json) -> Iterator[str]:
    for edit in check["edits"] if check["status"] not in PASSING else ():
        yield f"      {edit['name']} was edited, and still counts as it was"
        yield f"        old: {edit['old'] or '(absent)'}"
        yield f"        new: {edit['new'] or '(absent)'}"
    yield from (f"      | {line}" for line in check["output"].splitlines())


def _findings(findings: list[Json], everything: bool) -> Iterator[str]:
    by_check: dict[tuple[str, str, str], list[Json]] = {}
    for finding in findings:
        check = finding["check"]
        quiet = check["posture"] == "shadow" or check["not_run"]
        quiet |= finding["status"] == "PASS" and not finding["waived"] and not check["flaky"]
        if (everything or not quiet) and not _undecidable(finding):
            by_check.setdefault((finding["rule"], check["id"], finding["status"]), []).append(finding)
    for group in by_check.values():
        check = group[0]["check"]
        for finding in group[: SHOWN * 4]:
            label = (
                ""
                if finding["blocks"]
                else "waived: "
                if finding["waived"]
                else PASSED
                if finding["status"] == "PASS"
                else "warning: "
            )
            names = ", ".join(filter(None, [finding["rule"], finding["directive"]]))
            place = f"{finding['file']}:{finding['line']}: " if finding["file"] and label != PASSED else ""
            reason = f": {finding['waived']}" if finding["waived"] and not check["detail"] else ""
            yield f"  {label}{place}{plain(finding['message'], 200)} ({names}){reason}"
        if more := group[SHOWN * 4 :]:
            yield f"  and {count(len(more), 'more line')}"
        yield from check_lines(check) if _detail(check) else _background(check)


def _undecidable(finding: Json) -> bool:
    return bool(finding["check"]["type"] == "review" and finding["check"]["posture"] != "block")


def _remarks(report: Json, action: str) -> Iterator[str]:
    topics: dict[str, list[str]] = {}
    for finding in filter(_undecidable, report["findings"]):
        topics.setdefault(finding["topic"], []).append(finding["rule"])
    for topic, rules in topics.items():
        yield f"  NEEDS_REVIEW {topic}: {count(len(rules), 'directive')} not judged ({some(rules, 2)})"
    if report["policy_edits"] and report["verdict"] == "allow":
        yield f"  policy edited: {some({edit['name']: None for edit in report['policy_edits']})}"
        if any(edit["old"] for edit in report["policy_edits"]) and not report["range"] and action != "push":
            yield "  (until that is pushed, the commits that go with it must meet the old policy too)"
    for gone in report["dropped"][:SHOWN]:
        name = f'{gone["file"]}#{gone["id"]} "{plain(gone["title"], 70)}"'
        yield f"  dropped while open: {name} ({gone['why']})"
    if more := report["dropped"][SHOWN:]:
        files = some({gone["file"]: None for gone in more})
        yield f"  and {count(len(more), 'more open item')}, in {files}"
    yield from (f"  {notice}" for notice in report["notices"])


def explain(report: Json) -> Iterator[str]:
    """Each demand: where it came from, the rungs tried, the one that decided, and the time taken."""
    demands = [(f"{c['file']}#{c['id']}", check) for c in report["claims"] for check in c["checks"]]
    demands += {(f["rule"], id(f["check"])): (f["rule"], f["check"]) for f in report["findings"]}.values()
    yield from (
        "",
        "Demands:" if demands else "No claim and no rule is in scope, so the structure rung allows it.",
    )
    for subject, check in demands:
        source = check["origin"] or (
            "the last resort of a claim with no check" if check["type"] == "none" else "require:"
        )
        decided = (
            "no rung decided"
            if check["status"] in ("unproven", "stale", "unknown")
            else f"decided by {check['rung']}"
        )
        status = "passed" if check["status"] == "proven" else check["status"]
        yield f"  {subject}  {check['id']}: {status} ({check['posture']})"
        yield f"    from {source}{', in the earlier policy' if check['edits'] else ''}"
        yield f"    tried {' → '.join(check['tried']) or 'structure'}; {decided}; {check['ms']:g} ms"
