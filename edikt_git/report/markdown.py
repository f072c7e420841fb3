"""A report as Markdown."""

import re

from edikt_git.report.table import HEADINGS, remarks, rows_of, summary
from edikt_git.report.terminal import Json, plain


def _literal(text: str) -> str:
    """So that Markdown shows it as typed, and no host links it or notifies a name in it."""
    text = re.sub(r"([\\`*_\[\]|~$])", r"\\\1", plain(text).replace("&", "&amp;"))
    return re.sub(r"(@|:(?=//)|(?<=www))", "\\1&#8203;", text.replace("<", "&lt;").replace(">", "&gt;"))


def render(report: Json) -> str:
    lines = ["## Claims", "", " ".join(map(_literal, summary(report))), ""]
    if rows := rows_of(report):
        lines += [
            f"| {' | '.join(row)} |"
            for row in [HEADINGS, ["---"] * len(HEADINGS), *(map(_literal, row) for row in rows)]
        ]
        lines.append("")
    return "\n".join(lines + [f"- {_literal(remark)}" for remark in remarks(report)]).rstrip() + "\n"
