"""`edikt: allow RULE REASON`, which waives a line from a comment and never from a string."""

import re
from functools import cached_property

from edikt_git.policy import syntax

MARK = r"edikt:\s*allow\s+([\w.:/-]+)"
ALLOW = rf"(?:#|//|/\*|--|;|%|^\s*\*)\s*{MARK}\s+(\w.*)"
# An apostrophe within a word opens nothing.
QUOTED = r"""\\.|"(?:\\.|[^"\\])*+"|`[^`]*+`|(?<!\w)[a-zA-Z]??'(?:\\.|[^'\\])*+'"""
STRING = r"string|heredoc|nowdoc|quote|regex|jsx_text"


class Allowances:
    """Those of one file. `data` is what its parser may read: nothing, where the file is too large for it."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data

    def reason(self, rule: str, number: int, line: str) -> str:
        if "edikt:" not in line:
            return ""
        if re.search(STRING, kind := self._kinds.get((rule, number), "")):
            return ""
        for found in re.finditer(ALLOW if kind == "comment" else f"{QUOTED}|{ALLOW}", line):
            if found[1] == rule:
                return found[2].strip().removesuffix("*/").removesuffix("-->").strip()[:200]
        return ""

    @cached_property
    def _kinds(self) -> dict[tuple[str, int], str]:
        """What holds each mark, by rule and line. Only a parser knows a string of several lines."""
        source = self.data.decode("utf-8-sig", "ignore")
        language, kinds = syntax.language_of(self.path, source), dict[tuple[str, int], str]()
        for kind, first, text in syntax.holders(MARK, syntax.parse(source, language)) if language else ():
            for number, line in enumerate(text.split("\n"), first):
                for rule in re.findall(MARK, line):
                    kinds[rule, number] = "comment" if "comment" in kind else kind
        return kinds
