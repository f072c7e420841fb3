"""What a GSD plan's `<verify>` holds: commands to run, and words that are shown but not run."""

import re
from collections.abc import Iterator

Found = tuple[str, str]  # The text, and the reason for not running it. The reason is empty for a command.

NOTE = "the plan has a note in place of a command"
SENTENCE = "the plan's <verify> is not just a command; one in <automated> is run"
OTHER_FOLDER = "the plan's command changes to an absolute path, where other content may be; make it relative"

FENCED = re.compile(r"(?s)```\w*+\n(.*)\n[ \t]*+```").fullmatch
PASSING_LINE = re.compile(r"\s*+(?:(?:[-*]|\d++\.)\s++)?`([^`]++)` passes\.?\s*+").fullmatch
CHANGES_FOLDER = re.compile(r"\b(?:cd|pushd)\s++(?:-\S++\s++)?[\"']?(?:[/~]|[A-Za-z]:|\$\{?HOME\b)").search
WORD_END = r"(?=[\s:;,(—–]|\.?$|\. )"
NOTE_STARTS = re.compile(
    rf"(?i:missing|none|n/a|manual(?:ly|-only)?|tbd|todo|no|see|same){WORD_END}"
    r"|(?i:run|check|verify)(?::|\s++(?!-))"  # As a verb. A program of that name takes an option.
    r"|(?:[A-Z][a-z]*+|[A-Z]{2,}+)(?::|,|\.?$|\s++(?:[a-z]++[.,:]?(?:\s|$)|[`(—–]|- ))"  # `Open the page`
    r"|[-*`<]|\d++[.)]\s|[^\0-\x7f]"  # A list, markup, or another script.
).match
# Without <automated>, a sentence may start as a command does: `curl localhost returns 200`.
STARTS_AS_COMMAND = re.compile(r"[a-z]|\.{0,2}/|[A-Z][A-Z0-9_]*+=|! |\[\[? ").match
SHELL_SIGN = re.compile(
    r"&&|\s\|\s|\s--?[a-z]|^\./|^(?:npm|npx|pnpm|yarn|bun|cargo|go|make|pytest|python3?|uv)(?: |$)"
).search
QUOTED = re.compile(r"\"[^\"]*+\"|'[^']*+'")
PROSE = re.compile(
    r"(?i)[`\n]|[^\0-\x7f]|\s[-=]?->?\s|\s\(|[a-z]\.$|\s(?:a|an|and|are|is|no|or|the|to|with|without|should|must"
    r"|pass|passes|succeeds|works|returns|shows|prints|outputs|contains|exists|exits|compiles|completes|runs"
    r"|starts|lists|finds|matches|reports|has|clean|green)(?![^\s,.:])"
).search


def in_automated(written: str) -> Iterator[Found]:
    """The text of `<automated>` is a command, unless it is clearly a note such as `MISSING: no test yet`."""
    if fenced := FENCED(written):
        yield _command(fenced[1].strip())
    elif NOTE_STARTS(written):
        yield from _passing_lines(written, NOTE)
    elif written:
        yield _command(written)


def in_bare_verify(written: str) -> Iterator[Found]:
    """A `<verify>` without `<automated>` is usually a sentence, so it is run only if clearly a command."""
    unquoted = QUOTED.sub("''", written)
    if fenced := FENCED(written):
        yield _command(fenced[1].strip())
    elif STARTS_AS_COMMAND(written) and SHELL_SIGN(unquoted) and not (PROSE(unquoted) or NOTE_STARTS(written)):
        yield _command(written)
    elif written:
        yield from _passing_lines(written, SENTENCE)


def _passing_lines(written: str, why_not: str) -> Iterator[Found]:
    """The command of each line like "`npm test` passes", then the other lines, which are not run."""
    others = []
    for line in written.split("\n"):
        if passing := PASSING_LINE(line):
            yield _command(passing[1].strip())
        else:
            others += line.split()
    if others:
        yield " ".join(others), why_not


def _command(command: str) -> Found:
    return command, OTHER_FOLDER if CHANGES_FOLDER(command) else ""


# Stored approvals depend on which commands their key holds, so these two patterns can never change.
KEYED = re.compile(r"(?!(?:none|n/a|manual\w*|tbd|todo|no|see|same|verify|check|run)\b)[a-z./!(\[]|[A-Z_]++=")
NOT_KEYED = re.compile(r"\bcd\s++[\"']?(?:[/~]|[A-Za-z]:)")


def is_keyed(automated: str) -> bool:
    return bool(KEYED.match(automated)) and not NOT_KEYED.search(automated)
