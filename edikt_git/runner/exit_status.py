"""Whether a shell command always exits 0, as far as that can be read from its text."""

import re
from typing import NamedTuple

MAX_COMMAND = 10_000
ALWAYS_SUCCEED = {"true", ":", "echo", "printf", "pwd", "date", "sleep"}
# These can end the script or change what a failure does, so that the last command no longer decides.
CONTROL = {"exit", "return", "exec", "set", "shopt", "trap", "eval", "source", ".", "kill"}
COMPOUND = {"if", "for", "while", "until", "case", "select", "function", "{"}
TOKEN = re.compile(
    r"""[ \t\r]+|\\\n|\#[^\n]*"""
    r"""|(&&|\|\||[;|\n]|(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[<>]&|&>|[^\s;|&()'"\\`])++|.)""",
    re.S,
)


class Step(NamedTuple):
    """A simple command, and the operator before it."""

    operator: str
    words: list[str]


def cannot_fail(command: str) -> bool:
    """False in any doubt: only plain lists and pipelines are read."""
    if len(command) > MAX_COMMAND or (steps := _steps(command)) is None:
        return False
    always = always_before = True  # Up to this step, and up to the start of its pipeline.
    joined_by, negated = ";", False
    for operator, words in steps:
        name = next((word for word in words if "=" not in word), "")
        if name in COMPOUND or (name in CONTROL and words != ["exit", "0"]):
            return False
        if operator != "|":  # A pipeline's status is that of its last command.
            always_before, joined_by, negated = always, operator, words[0] == "!"
        always = not negated and _succeeds(words, piped=operator == "|")
        if joined_by == "&&":
            always = always_before and always
        elif joined_by == "||":
            always = always_before or always
    return always


def _steps(command: str) -> list[Step] | None:
    """None for a subshell, a background job, a here-document, an open quote or `${NAME:?}`."""
    steps = [Step(";", [])]
    for token in filter(None, TOKEN.findall(command)):
        if token in ("(", ")", "&", "`", "'", '"') or "<<" in token or re.search(r"\$\{\w+:?\?", token):
            return None
        if token not in ("&&", "||", "|", ";", "\n"):
            steps[-1].words.append(token)
        elif steps[-1].words:
            steps.append(Step(token, []))
    return [step for step in steps if step.words]


def _succeeds(words: list[str], piped: bool) -> bool:
    name = words[0].removeprefix("/usr").removeprefix("/bin/")
    redirects = any(re.match(r"[\d&]?[<>](?!&\d|/dev/null|$)", word) for word in words)
    if redirects or ({"<", ">"} & set(words) and "/dev/null" not in words):  # Opening a file can fail.
        return False
    if piped and name in ("cat", "head", "tail", "wc"):
        return all(word.startswith("-") or word.isdigit() for word in words[1:])
    return name in ALWAYS_SUCCEED or words == ["exit", "0"] or (piped and name == "tee")
