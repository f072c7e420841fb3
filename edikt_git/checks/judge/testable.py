"""Why a criterion cannot be tested, as far as that shows without a model."""

import re

from edikt_git.runner.exit_status import cannot_fail

VAGUE = re.compile(
    r"\b(?:(?:works?|behaves?|functions?|performs?) (?:well|fine|nicely|properly|correctly|as expected)"
    r"|(?:looks?|feels?|seems?) (?:good|right|nice|fine|great|better|fast|natural|snappy)"
    r"|(?:good|fast|quick) enough|user[- ]friendly|easy to (?:use|read|understand)|high[- ]quality"
    r"|is (?:intuitive|elegant|performant|robust|maintainable))(?![\w-])",
    re.I,
)
# A number, a name from the code or a stated condition makes a statement testable.
CONCRETE = re.compile(
    r"""[\d`"“_/:=]|\w\(|\b(?:when|if|given|returns?|exits?|raises?|prints?|pass(?:es)?|rejects?)\b""", re.I
)


def objection(statement: str, command: str) -> str:
    """Why the criterion cannot be tested, or an empty string if it may be testable."""
    if not command.strip():
        return "it has no verify: command; add one that fails until the criterion is met"
    if cannot_fail(command):
        return "its verify: command cannot fail; write one that fails until the criterion is met"
    if (vague := VAGUE.search(" ".join(statement.split()))) and not CONCRETE.search(statement):
        return f'"{vague[0].lower()}" is vague; say what can be observed'
    return ""
