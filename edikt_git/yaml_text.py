"""Writing a value as YAML on one line, in the style that a person would."""

import json
import re
from collections.abc import Mapping

NOT_TEXT = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")  # Some YAML reader gives each a type.


def quoted(text: str) -> str:
    """Single quotes keep a command's double ones readable."""
    if '"' in text and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text, ensure_ascii=False)


def flow(value: object) -> str:
    """In flow style. Only plain lower-case words go without quotes."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"[a-z][a-z-]*( [a-z-]+)*", value) and value not in NOT_TEXT:
        return value
    return quoted(value)
