"""Taking secrets out of captured output."""

import os
import re

MARK = "[REDACTED]"
SHORTEST = 8  # A shorter value, such as "true", would be taken out of ordinary text.
SECRET_NAME = r"(?:secret|token|pass(?:wd|word|phrase)|(?:api|access|private|secret)[_-]?key|credentials?)"
KNOWN_FORMATS = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z)",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|npm_|pypi-|hf_|AIza)[\w-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
LABELLED = (
    rf"(?i)({SECRET_NAME}[\"']?[ \t]{{0,3}}[=:][ \t]{{0,3}}(?P<quote>[\"'])?)"
    r"(?(quote)(?:(?!(?P=quote)).){4,}|[^\s\"',;]{4,})",
    r"(?i)(\b(?:bearer|authorization: basic) )[\w.~+/=-]{8,}",
    r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)",
)


def redact(text: str) -> str:
    if not text:
        return text
    named = (
        value for name, value in os.environ.items() if re.search(rf"(?i){SECRET_NAME}|_(key|pass|pwd)$", name)
    )
    for value in sorted((value for value in named if len(value) >= SHORTEST), key=len, reverse=True):
        text = text.replace(value, MARK)
        # Captured output is cut at a fixed length, which may fall inside the value.
        if (cut := text.rfind(value[:SHORTEST])) >= 0 and value.startswith(text[cut:]):
            text = text[:cut] + MARK
    text = re.sub("|".join(KNOWN_FORMATS), MARK, text)
    for pattern in LABELLED:
        text = re.sub(pattern, rf"\1{MARK}", text)
    return text
