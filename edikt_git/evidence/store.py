"""Records that wait in the git directory for their commit, and those already in notes, as one store."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from time import time_ns
from typing import Any

import msgspec
from msgspec import Struct

from edikt_git import files
from edikt_git.documents import as_text
from edikt_git.errors import Problem
from edikt_git.evidence.index import Index
from edikt_git.evidence.records import NotedVerdict, decode
from edikt_git.git import notes, reach
from edikt_git.git.repo import Repo
from edikt_git.model import Record, json_line

KEPT_PER_CHECK = 100
EARLY = "early"  # A folder beside those of the checks.


class Seen(Struct, frozen=True):
    """What a run saw: a commit, and the files that differed from it. It never leaves this clone."""

    commit: str
    differing: dict[str, str] = {}


class EarlyDecision(Struct, frozen=True):
    """A decision ahead of the work, a hash of what it is about, and the branch that it was given on."""

    record: Record
    subject: str
    branch: str


class Store:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.folder = os.path.join(repo.home, "pending")
        self._pending: dict[str, list[tuple[Record, Seen]]] = {}

    @cached_property
    def tip(self) -> str:
        return notes.tip(self.repo)

    @cached_property
    def _index(self) -> Index:
        return Index(self.repo, self.tip)

    def _noted(self, sql: str, *values: object) -> list[Any]:
        return list(self._index.query(sql, *values)) if self.tip else []

    def _waiting(self, check: str) -> list[tuple[Record, Seen]]:
        """Oldest first."""
        if check not in self._pending:
            found = self._pending[check] = []
            for path in self._files(check):
                with suppress(OSError, ValueError, msgspec.DecodeError):
                    line, seen = files.read(path).splitlines()
                    if isinstance(record := decode(line), Record):
                        found.append((record, msgspec.json.decode(seen, type=Seen)))
        return self._pending[check]

    def _files(self, check: str) -> list[str]:
        folder = os.path.join(self.folder, check)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return [os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")]

    def add(self, record: Record, seen: Seen) -> None:
        waiting = self._waiting(record.check)
        path = os.path.join(self.folder, record.check, f"{time_ns():020}-{record.id}")
        files.write(path, json_line(record) + b"\n" + json_line(seen) + b"\n")
        waiting.append((record, seen))
        for old in self._files(record.check)[:-KEPT_PER_CHECK]:
            with suppress(FileNotFoundError):
                os.unlink(old)

    def add_early(self, decision: EarlyDecision) -> None:
        files.write(os.path.join(self.folder, EARLY, decision.record.id), json_line(decision))

    def early(self) -> list[EarlyDecision]:
        found = []
        for path in self._files(EARLY):
            with suppress(OSError, msgspec.DecodeError):
                found.append(msgspec.json.decode(files.read(path), type=EarlyDecision))
        return found

    def find(self, check: str, key: str) -> list[Record]:
        found = _records(self._noted("select distinct text from line where key = ?", f":{key}"))
        found += [record for record, _ in self._waiting(check) if record.key == key and record not in found]
        return [record for record in found if record.key == key and record.check == check]

    def of_check(self, check: str) -> list[Record]:
        noted = _records(self._noted("select distinct text from line where definition = ?", check))
        return noted + [record for record, _ in self._waiting(check)]

    def decisions(self) -> dict[str, tuple[Record, list[str]]]:
        """Each approval and waiver in the notes, by its id, with the commits that it is noted on."""
        found: dict[str, tuple[Record, list[str]]] = {}
        for row in self._noted("select text, note from line where key = ':' || definition order by at"):
            for record in _records([row]):
                found.setdefault(record.id, (record, []))[1].append(row[1])
        return found

    def noted_on(self, record: Record) -> set[str]:
        rows = self._noted("select text, note from line where key = ?", f":{record.key}")
        return {row[1] for row in rows if record.id.encode() in row[0] and record in _records([row])}

    def noted_in_history(self, records: Sequence[Record], commit: str) -> set[str]:
        """The ids of the records that are noted on this commit or an ancestor, and so are pushed with it."""
        places = {record.id: self.noted_on(record) for record in records}
        reached = reach.reached(self.repo, set[str]().union(*places.values()), [commit])
        return {id for id, commits in places.items() if commits & reached}

    def latest(self, check: str) -> tuple[Record, Seen] | None:
        """The last result of a check, on whatever content."""
        if waiting := self._waiting(check):
            return waiting[-1]
        rows = self._noted("select text, note from line where definition = ? order by at desc limit 1", check)
        return next(((record, Seen(rows[0][1])) for record in _records(rows)), None)

    def left_outs(self, check: str) -> set[tuple[str, ...]]:
        """Every list of left-out files that a record of this check may have used."""
        return {record.left_out for record, _ in self._waiting(check)} | self._noted_left_outs

    @cached_property
    def _noted_left_outs(self) -> set[tuple[str, ...]]:
        found = set()
        for (text,) in self._noted("select globs from left_out"):
            with suppress(msgspec.DecodeError):
                found.add(msgspec.json.decode(text, type=tuple[str, ...]))
        return found

    def verdicts(self) -> Iterator[NotedVerdict]:
        """The last verdict on each commit. One that was copied from another commit is left out."""
        last: dict[str, NotedVerdict] = {}
        for commit, text in self._noted("select note, text from line where key = 'verdict' order by at"):
            with suppress(ValueError):
                if isinstance(verdict := decode(text), NotedVerdict) and verdict.commit == commit:
                    last[commit] = max(verdict, last.get(commit, verdict), key=lambda v: v.at)
        return iter(last.values())

    def damage(self) -> list[Problem]:
        return [
            Problem(f"note of {commit[:12]}", line, f"damaged and ignored: {as_text(text)}", False)
            for commit, line, text in self._noted("select note, at, text from line where key = 'damaged'")
        ]


def _records(rows: Sequence[Any]) -> list[Record]:
    found = []
    for row in rows:
        with suppress(ValueError):
            if isinstance(record := decode(row[0]), Record):
                found.append(record)
    return found


def attach(repo: Repo, records: Mapping[str, Sequence[Record]]) -> None:
    if lines := {commit: list(map(json_line, found)) for commit, found in records.items() if found}:
        notes.append(repo, lines)


def noted_verdict(repo: Repo, commit: str) -> NotedVerdict | None:
    verdicts = []
    for line in notes.read(repo, commit):
        with suppress(ValueError):
            if isinstance(found := decode(line), NotedVerdict) and found.commit == commit:
                verdicts.append(found)
    return max(reversed(verdicts), key=lambda verdict: verdict.at, default=None)
