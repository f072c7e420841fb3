"""Committed proof that an item was verified, for CI that has neither history nor notes."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from edikt_git import files
from edikt_git.errors import MalformedError
from edikt_git.evidence.records import VERSION, Envelope
from edikt_git.git.repo import Repo
from edikt_git.globs import globs
from edikt_git.model import Item, ItemKind, fingerprint, json_line
from edikt_git.policy import Policy
from edikt_git.policy.config import RECEIPTS
from edikt_git.trackers.formats import Formats
from edikt_git.trackers.identity import match
from edikt_git.trackers.read import read_tree


class Entry(Struct, omit_defaults=True):
    file: str
    id: str
    title: str
    kind: ItemKind = "task"
    scope: str = ""
    checks: list[str] = []


class Receipt(Struct):
    v: int
    type: str
    how: str = ""
    items: list[Entry] = []


def write(repo: Repo, how: str, items: Mapping[Item, Sequence[str]]) -> str:
    """The file is named by its content, so that two branches never conflict over it."""
    entries = [
        Entry(i.file, i.id, i.title, i.kind, i.scope, sorted(set(checks))) for i, checks in items.items()
    ]
    receipt = Receipt(VERSION, "receipt", how, entries)
    path = f"{RECEIPTS}/{fingerprint(receipt)[:20]}.json"
    if not os.path.exists(os.path.join(repo.root, path)):
        files.write(os.path.join(repo.root, path), msgspec.json.format(json_line(receipt), indent=2) + b"\n")
    return path


def write_missing(policy: Policy, how: str, wanted: Mapping[Item, Sequence[str]]) -> tuple[str, int]:
    """One receipt for those of the items that lack one for their checks. Returns its path, and how many."""
    have = held(policy.repo, policy.formats, policy.tree)
    missing = {item: checks for item, checks in wanted.items() if item not in have or set(checks) - have[item]}
    return write(policy.repo, how, missing) if missing else "", len(missing)


@lru_cache(maxsize=2)
def held(repo: Repo, formats: Formats, tree: str) -> dict[Item, set[str]]:
    """For each of a tree's items that has a receipt, the definitions of the checks that it names."""
    items, _ = read_tree(repo, formats, tree)
    entries = [
        entry
        for path, oid in repo.files(tree, globs((f"{RECEIPTS}/*.json",))).items()
        for entry in _entries(repo.document(oid, path), path)
    ]
    # An item's receipts from before and after a move are one, but namesakes in two living files are not.
    living = {item.file for item in items}
    homes = {_name(e): e.file for e in sorted(entries, key=lambda e: e.file in living)}
    named: dict[Item, set[str]] = defaultdict(set)
    for e in entries:
        file = e.file if e.file in living else homes[_name(e)]
        named[Item(file, e.id, e.title, 0, True, e.kind, e.scope)].update(e.checks)
    pairs = match(list(named), [replace(item, text="") for item in items])
    return {item: named[old] for item, (old, _) in zip(items, pairs, strict=True) if old}


def _entries(text: str, path: str) -> list[Entry]:
    try:
        known = msgspec.json.decode(text, type=Envelope).v == VERSION
        return msgspec.json.decode(text, type=Receipt).items if known else []
    except (msgspec.DecodeError, RecursionError) as error:
        cause = f"not a receipt ({error}); restore it, or delete it and verify its items again"
        raise MalformedError(path, 1, cause) from None


def _name(entry: Entry) -> tuple[str, ...]:
    return entry.kind, entry.scope, entry.id, entry.title, posixpath.basename(entry.file)
