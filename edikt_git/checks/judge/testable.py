"""Why a criterion cannot be tested, as far as that shows without a model."""

import re

MAX_COMMAND = 10_000
HARMLESS = {"true", ":", "echo", "printf", "pwd", "date", "sleep"}
# Commands that can end the script, or change what a failure does. With one, the last command is not all.
STEERING = {"exit", "return", "exec", "set", "shopt", "trap", "eval", "source", ".", "kill"}
COMPOUND = {"if", "for", "while", "until", "case", "select", "function", "{"}
TOKEN = re.compile(
    r"""[ \t\r]+|\\\n|\#[^\n]*"""
    r"""|(&&|\|\||[;|\n]|(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[<>]&|&>|[^\s;|&()'"\\`])++|.)""",
    re.S,
)
VAGUE = re.compile(
    r"\b(?:(?:works?|behaves?|functions?|performs?) (?:well|fine|nicely|properly|correctly|as expected)"
    r"|(?:looks?|feels?|seems?) (?:good|right|nice|fine|great|better|fast|natural|snappy)"
    r"|(?:good|fast|quick) enough|user[- ]friendly|easy to (?:use|read|understand)|high[- ]quality"
    r"|is (?:intuitive|elegant|performant|robust|maintainable))(?![\w-])",
    re.I,
)
# A number, a name from the code or a stated condition gives a test something to hold on to.
CONCRETE = re.compile(
    r"""[\d`"“_/:=]|\w\(|\b(?:when|if|given|returns?|exits?|raises?|prints?|pass(?:es)?|rejects?)\b""", re.I
)


def objection(statement: str, command: str) -> str:
    """Why the criterion cannot be tested, or nothing. In doubt, nothing."""
    if not command.strip():
        return "it has no verify: command; add one that fails until the criterion is met"
    if len(command) <= MAX_COMMAND and _cannot_fail(command):
        return "its verify: command cannot fail; write one that fails until the criterion is met"
    if (vague := VAGUE.search(" ".join(statement.split()))) and not CONCRETE.search(statement):
        return f'"{vague[0].lower()}" is vague; say what can be observed'
    return ""


def _cannot_fail(command: str) -> bool:
    """Reads only plain lists and pipelines."""
    steps: list[tuple[str, list[str]]] = [(";", [])]
    for token in filter(None, TOKEN.findall(command)):
        if token in ("(", ")", "&", "`", "'", '"') or "<<" in token or re.search(r"\$\{\w+:?\?", token):
            return False
        if token not in ("&&", "||", "|", ";", "\n"):
            steps[-1][1].append(token)
        elif steps[-1][1]:
            steps.append((token, []))
    steps = [(joint, words) for joint, words in steps if words]
    for _, words in steps:
        name = next((word for word in words if "=" not in word), "")
        if name in COMPOUND or (name in STEERING and words != ["exit", "0"]):
            return False
    sure = before = True
    link = ";"
    for joint, words in steps:
        if joint != "|":  # A pipeline's status is that of its last command.
            before, link, negated = sure, joint, words[0] == "!"
        passes = not negated and _succeeds(words, piped=joint == "|")
        sure = before and passes if link == "&&" else before or passes if link == "||" else passes
    return sure


def _succeeds(words: list[str], piped: bool) -> bool:
    name = words[0].removeprefix("/usr").removeprefix("/bin/")
    if any(re.match(r"[\d&]?[<>](?!&\d|/dev/null|$)", word) for word in words) or (
        {"<", ">"} & set(words) and "/dev/null" not in words
    ):
        return False
    if piped and name in ("cat", "head", "tail", "wc"):
        return all(word.startswith("-") or word.isdigit() for word in words[1:])
    return name in HARMLESS or words == ["exit", "0"] or (piped and name == "tee")
