"""What a code host shows beside the lines: SARIF, and GitHub's workflow commands."""

import os
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from edikt_git import __version__
from edikt_git.model import FLAGGED, PASSING
from edikt_git.policy.config import CONFIG
from edikt_git.report import outline
from edikt_git.report.terminal import Json, as_json, plain


class Annotation(NamedTuple):
    rule: str
    level: str
    file: str | None
    line: int
    message: str
    waived: str | None = None


def _annotations(report: Json) -> Iterator[Annotation]:
    for claim in report["claims"]:
        said, trace = f"{claim['id']} is marked done", outline.trace(claim)
        checks = [check for check in claim["checks"] if check["type"] != "trace" or trace != "missing"]
        unmet = any(check["status"] not in PASSING for check in checks) and claim["status"] not in PASSING
        if unmet or claim["status"] == "overridden" or claim["flaky"]:
            word = outline.standing(claim)
            verb = "has" if word in ("failed", "regressed") else "is"
            stands = "has no check" if outline.unchecked(claim) else f"{verb} {word}"
            message = f"{said}, and {stands}" + f": {outline.evidence(claim)}" * (not outline.unchecked(claim))
            level = "error" if claim["blocks"] else "warning"
            yield Annotation("claim", level, claim["file"], claim["line"], message)
        if trace in FLAGGED:
            refuses = claim["blocks"] and checks != claim["checks"]
            level = "error" if refuses else "warning" if trace == "missing" else "note"
            message = f"{said}, and its work is {trace}: {'; '.join(outline.trace_reasons(claim))}"
            yield Annotation(f"trace-{trace}", level, claim["file"], claim["line"], message)
    for finding in report["findings"]:
        check = finding["check"]
        if (finding["status"] != "PASS" or finding["waived"]) and check["posture"] != "shadow":
            level = "error" if finding["blocks"] else "warning" if finding["status"] == "FAIL" else "note"
            message = ": ".join(filter(None, [finding["message"], check["detail"]]))
            yield Annotation(
                finding["rule"], level, finding["file"], finding["line"], message, finding["waived"]
            )
    for problem in report["problems"]:
        level = "error" if problem["blocks"] else "warning"
        yield Annotation("unreadable", level, problem["file"], problem["line"], problem["message"])
    if report["fetch"]:
        yield Annotation("history", "error", None, 1, f"History is missing. Run `{report['fetch']}`.")


def render(report: Json) -> str:
    return as_json(_sarif(report)) + "\n"


def _sarif(report: Json) -> Json:
    """GitHub rejects the whole file for a result with no location, so such a one is laid on the config."""
    results, notifications = [], []
    for found in _annotations(report):
        # In a SARIF message, brackets make links and braces make placeholders.
        text = plain(found.message).translate(str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}))
        result: Json = {"ruleId": found.rule, "level": found.level, "message": {"text": text}}
        if found.rule == "history" and not found.file:
            notifications.append({"level": found.level, "message": result["message"]})
            continue
        place = {
            "artifactLocation": {"uri": quote(os.fsencode(found.file or CONFIG))},
            "region": {"startLine": max(found.line, 1) if found.file else 1},
        }
        result["locations"] = [{"physicalLocation": place}]
        if found.waived:
            result["suppressions"] = [{"kind": "external", "justification": found.waived}]
        results.append(result)
    rules = [{"id": id} for id in dict.fromkeys(result["ruleId"] for result in results)]
    driver = {"name": "edikt-git", "version": __version__, "rules": rules}
    invocation = {"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "results": results}],
    }


def workflow_commands(report: Json) -> Iterator[str]:
    return map(workflow_command, _annotations(report))


def workflow_command(found: Annotation) -> str:
    def value(text: str) -> str:
        return plain(text).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")

    place = f",file={value(found.file)},line={found.line}" if found.file else ""
    level = "notice" if found.level == "note" else found.level
    return f"::{level} title={value(found.rule)}{place}::{plain(found.message).replace('%', '%25')}"
