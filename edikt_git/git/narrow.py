"""Narrowing a range by date and author."""

import re
from datetime import datetime

from edikt_git.errors import USAGE, EdiktError
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import listed
from edikt_git.model import Span

RELATIVE = (
    r"now|today|yesterday|\d{1,4} (second|minute|hour|day|week|month|year)s? ago"
    r"|last (week|month|year|(mon|tues|wednes|thurs|fri|satur|sun)day)"
)


def narrowed(repo: Repo, span: Span, since: str | None, until: str | None, author: str | None) -> Span:
    """Only the span's commits of those dates and that author. As for `git log`, a date is the committer's."""
    limits = [f"--since-as-filter={_date('--since', since, '00:00:00')}"] if since is not None else []
    limits += [f"--until={_date('--until', until, '23:59:59')}"] if until is not None else []
    limits += ["--fixed-strings", "--regexp-ignore-case", f"--author={author}"] if author else []
    words = [f"{name} {value}" for name, value in (("since", since), ("until", until), ("by", author)) if value]
    only = frozenset(listed(repo, *limits, *span.revs)) if limits else None
    return span._replace(only=only, name=" ".join([span.name, *words]))


def _date(flag: str, typed: str, hour: str) -> str:
    """git turns any text into some date, so only forms that it surely understands are accepted."""
    if re.fullmatch(RELATIVE, text := typed.strip().lower().replace(".", " ")):
        return (
            text if text.endswith("ago") or text == "now" else f"{text.replace('today', '0 days ago')} {hour}"
        )
    try:
        moment = datetime.fromisoformat(f"{typed} {hour}" if len(typed := typed.strip()) <= 10 else typed)
        return moment.astimezone().isoformat(timespec="seconds")
    except (ValueError, OverflowError):
        hint = f"; for a revision, give the range {typed}..HEAD" if flag == "--since" else ""
        raise EdiktError(
            f"{flag} takes a date such as 2026-03-01 or '2 weeks ago', not {typed}{hint}", USAGE
        ) from None
