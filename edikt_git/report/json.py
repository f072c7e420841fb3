"""A report as the public JSON."""

from edikt_git.report.schema import Report
from edikt_git.report.terminal import as_json


def render(report: Report) -> str:
    return as_json(report) + "\n"
