"""Finding records by key, whichever commit they hang on. A cache of the notes ref, safe to delete."""

import os
import sqlite3
from contextlib import suppress
from typing import Any

from edikt_git.evidence.records import decode
from edikt_git.git import notes
from edikt_git.git.diffs import diff, prefetch
from edikt_git.git.repo import Repo
from edikt_git.model import Record, json_line

SCHEMA = """
create table if not exists tip (id text);
create table if not exists line (note text, definition text, key text, at integer, text blob);
create table if not exists left_out (globs blob primary key);
create index if not exists by_note on line (note);
create index if not exists by_key on line (key);
create index if not exists by_definition on line (definition, at);
"""
VERDICT, DAMAGED = "verdict", "damaged"


class Index:
    def __init__(self, repo: Repo, tip: str) -> None:
        self.repo, self.tip = repo, tip
        self.path = os.path.join(repo.home, "index", "notes-1.sqlite")
        self.db: sqlite3.Connection | None = None

    def query(self, sql: str, *values: object) -> list[Any]:
        """A damaged file is built again. If that fails too, the index is built in memory."""
        for _ in range(2):
            try:
                self.db = self.db or self._open(self.path)
                return self.db.execute(sql, values).fetchall()
            except (sqlite3.DatabaseError, OSError) as error:
                self.db = None
                if getattr(error, "sqlite_errorname", "") != "SQLITE_BUSY":
                    with suppress(OSError):
                        os.unlink(self.path)
        self.db = self._open(":memory:")
        return self.db.execute(sql, values).fetchall()

    def _open(self, place: str) -> sqlite3.Connection:
        if place == self.path:
            os.makedirs(os.path.dirname(place), exist_ok=True)
        db = sqlite3.connect(place, timeout=60)
        self.repo.cleanup.callback(db.close)
        db.executescript(SCHEMA)
        if db.execute("select id from tip").fetchone() != (self.tip,):
            with db:
                db.execute("begin immediate")
                self._catch_up(db)
        return db

    def _catch_up(self, db: sqlite3.Connection) -> None:
        (old,) = db.execute("select id from tip").fetchone() or ("",)
        self.tip = notes.tip(self.repo)  # Another process may have indexed a newer one meanwhile.
        if not (old := self.repo.resolve(old) or "" if old else ""):
            db.execute("delete from line")
            prefetch(self.repo, (entry.new for entry in diff(self.repo, "", self.tip)))
        left_outs = set()
        for commit, lines in notes.changed(self.repo, old, self.tip):
            rows: list[tuple[str, str, str, int, bytes]] = []
            for number, line in enumerate(lines, 1):
                try:
                    found = decode(line)
                except ValueError as error:
                    rows.append((commit, "", DAMAGED, number, str(error).encode(errors="replace")))
                    continue
                if isinstance(found, Record):
                    rows.append((commit, found.check, f":{found.key}", min(abs(found.at), 1 << 62), line))
                    left_outs.add(found.left_out)
                elif found:
                    rows.append((commit, "", VERDICT, number, line))
            db.execute("delete from line where note = ?", [commit])
            db.executemany("insert into line values (?, ?, ?, ?, ?)", rows)
        db.executemany("insert or ignore into left_out values (?)", [[json_line(globs)] for globs in left_outs])
        db.execute("delete from tip")
        db.execute("insert into tip values (?)", [self.tip])
