"""Note lines: making and reading them, and which of several stands."""

import os
import re
import time
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from edikt_git.errors import EdiktError
from edikt_git.globs import globs
from edikt_git.model import Record, json_line

VERSION = 1
MAX_LINE = 1 << 20
RECORDS = ("result", "approval", "waiver")
SEVERITY = ("pass", "review", "unknown", "fail")


class Envelope(Struct):
    v: int
    type: str


class NotedCheck(Struct, omit_defaults=True):
    id: str
    status: str
    rung: str
    posture: str = "block"
    records: list[str] = []
    ms: int = 0

    # A note does not say what kind a check is, so these two recognise it by its other fields.
    @property
    def is_of_contract(self) -> bool:
        """The config may not give a check this name, nor one with `:` or `/`."""
        return re.match(r"contract($|[:/])", self.id) is not None

    @property
    def is_undecided(self) -> bool:
        """A directive that nothing checks."""
        return (self.id, self.rung, self.status) == ("review", "structure", "unknown")


class NotedRuling(Struct, omit_defaults=True):
    """A claim (with `file`) or a rule."""

    id: str
    status: str
    checks: list[NotedCheck]
    file: str = ""
    topic: str | None = None
    allowed: list[tuple[str, int, str]] = []  # File, line and reason of each `edikt: allow`.


class NotedVerdict(Struct, omit_defaults=True):
    v: int
    type: str
    commit: str
    verdict: str
    at: int = 0
    claims: list[NotedRuling] = []
    rules: list[NotedRuling] = []
    edits: list[tuple[str, str, str]] = []  # Name, and the hashes of both definitions.


_envelope, _record, _verdict = (msgspec.json.Decoder(shape) for shape in (Envelope, Record, NotedVerdict))


def decode(line: bytes) -> Record | NotedVerdict | None:
    """None for a type or version that we do not know. A damaged line raises ValueError."""
    if len(line) > MAX_LINE:
        raise ValueError("longer than the limit of 1 MB")
    try:
        envelope: Any = _envelope.decode(line)
        known: Any = _record if envelope.type in RECORDS else _verdict if envelope.type == "verdict" else None
        found: Record | NotedVerdict | None = known.decode(line) if known and envelope.v == VERSION else None
        if isinstance(found, Record):
            globs(found.left_out)  # Every lookup tries each record's list, so a bad one must not get in.
    except (msgspec.DecodeError, RecursionError, EdiktError) as error:
        raise ValueError(str(error)) from None
    return found


def new_record(**fields: Any) -> Record:
    record = Record(v=VERSION, id=os.urandom(8).hex(), at=int(time.time()), **fields)
    return msgspec.json.decode(json_line(record), type=Record)  # As it will read back, for signing.


def standing(records: Sequence[Record]) -> Record | None:
    """The result that stands among those for one key: a failure that nothing supersedes wins."""
    superseded = {old for record in records for old in record.supersedes}
    current = [record for record in records if record.id not in superseded]
    return max(current, key=lambda r: (SEVERITY.index(r.outcome), bool(r.sig), r.at, r.id), default=None)
