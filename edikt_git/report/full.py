"""The JSON of a verdict that is kept or sent on: with what it covers, and its exceptions."""

from collections.abc import Sequence

import msgspec

from edikt_git import __version__
from edikt_git.git import notes
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import forge
from edikt_git.model import Span, Verdict
from edikt_git.phrases import stamp
from edikt_git.report.data import describe
from edikt_git.report.exceptions import exceptions
from edikt_git.report.terminal import Json


def in_full(repo: Repo, verdict: Verdict, span: Span | None, flags: Sequence[str], audit: bool = False) -> Json:
    about = {
        "from": (span and span.base) or None,
        "to": verdict.tip.commit,
        "notes": notes.tip(repo) or None,
        "version": __version__,
        "date": stamp(),
        "flags": list(flags),
        "forge": forge(repo),
    }
    excepted = msgspec.to_builtins(exceptions(repo, verdict, from_notes=audit))
    return describe(verdict, span.name if span else "") | {"report": about, "exceptions": excepted}
