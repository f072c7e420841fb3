"""Taking secrets out of captured output."""

import os
import re

MARK = "[REDACTED]"
NAME = r"(?:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)"
SHAPES = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,30}-----)?",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|npm_|pypi-|hf_|AIza)[\w-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
AFTER = (
    rf"(?i)({NAME}[\"']?[ \t]{{0,3}}[=:][ \t]{{0,3}}[\"']?)[^\s\"',;]{{4,}}",
    r"(?i)(\b(?:bearer|authorization: basic) )[\w.~+/=-]{8,}",
    r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)",
)


def redact(text: str) -> str:
    if not text:
        return text
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search(rf"(?i){NAME}|_key$", name):
            text = text.replace(value, MARK)
    text = re.sub("|".join(SHAPES), MARK, text)
    for pattern in AFTER:
        text = re.sub(pattern, rf"\1{MARK}", text)
    return text
