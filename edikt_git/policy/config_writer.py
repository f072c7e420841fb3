"""Adding lines to the config, and leaving every other byte of it as it is."""

import re
from contextlib import suppress

from edikt_git.documents import Map, decode, load_yaml
from edikt_git.model import EdiktError, MalformedError
from edikt_git.policy.config import CONFIG
from edikt_git.policy.config_reader import parse


class Draft:
    def __init__(self, data: bytes) -> None:
        self.data, self.config = data, parse(decode(data, CONFIG), CONFIG)

    def add(self, keys: list[str], entry: str) -> None:
        """Put `entry` first under these keys, adding any that is missing."""
        lines, ending = self.data.splitlines(keepends=True), b"\r\n" if b"\r\n" in self.data else b"\n"
        node, at, indent, missing = self._top(), len(lines), b"", list(keys)
        while missing and isinstance(node, Map) and missing[0] in node.lines:
            at, node = node.lines[missing[0]], node[missing.pop(0)]
            lines[at - 1] = re.sub(rb": *(\{ *\}|\[ *\])", b":", lines[at - 1], count=1)
            below = next((line for line in lines[at:] if line.strip()[:1] not in (b"", b"#")), b"")
            indent = _indent(below) if node else _indent(lines[at - 1]) + b"  "
        if at and not lines[at - 1].endswith((b"\n", b"\r")):
            lines[at - 1] += ending
        rows = [*(f"{key}:" for key in missing), entry]
        lines[at:at] = [
            indent + b"  " * n + row.encode(errors="replace") + ending for n, row in enumerate(rows)
        ]
        self._take(b"".join(lines), f"`{entry}` under {'.'.join(keys)}")

    def turn_on(self, key: str) -> None:
        lines, section = self.data.splitlines(keepends=True), self._top().get("git") or Map()
        if key not in section.lines:
            self.add(["git"], f"{key}: true")
        elif not getattr(self.config.git, key):
            at = section.lines[key] - 1
            lines[at] = re.sub(rb"(%s *:) *[\w\"']*" % key.encode(), rb"\1 true", lines[at], count=1)
            self._take(b"".join(lines), f"`{key}: true` under git")

    def _top(self) -> Map:
        return load_yaml(decode(self.data, CONFIG), CONFIG) or Map()

    def _take(self, data: bytes, what: str) -> None:
        with suppress(MalformedError):
            self.data, self.config = data, parse(decode(data, CONFIG), CONFIG)
            return
        raise EdiktError(
            f"{CONFIG} was left as it is, since its layout has no safe place for {what}. Add it yourself."
        )


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" "))]
