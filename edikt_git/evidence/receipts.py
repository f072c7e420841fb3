"""Committed proof that an item was verified, for CI that has neither history nor notes."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from edikt_git import files
from edikt_git.git.repo import Repo
from edikt_git.globs import globs
from edikt_git.model import Item, MalformedError, fingerprint, json_line
from edikt_git.policy.config import RECEIPTS
from edikt_git.trackers.identity import match


class Entry(Struct, omit_defaults=True):
    file: str
    id: str
    title: str
    kind: str = "task"
    scope: str = ""
    checks: list[str] = []


class Receipt(Struct):
    v: int
    type: str
    how: str = ""
    items: list[Entry] = []


def write(repo: Repo, how: str, items: Mapping[Item, Sequence[str]]) -> str:
    """Named by its content, so that it is written once and two branches never conflict over it."""
    entries = [
        Entry(i.file, i.id, i.title, i.kind, i.scope, sorted(set(checks))) for i, checks in items.items()
    ]
    receipt = Receipt(1, "receipt", how, entries)
    path = f"{RECEIPTS}/{fingerprint(receipt)[:20]}.json"
    if not os.path.exists(os.path.join(repo.root, path)):
        files.write(os.path.join(repo.root, path), msgspec.json.format(json_line(receipt), indent=2) + b"\n")
    return path


def held(repo: Repo, tree: str, items: Sequence[Item]) -> dict[Item, set[str]]:
    """For each of a tree's items that has a receipt, the definitions of the checks that it names."""
    named: dict[Item, set[str]] = defaultdict(set)
    for path, oid in repo.files(tree, globs((f"{RECEIPTS}/*.json",))).items():
        try:
            text = repo.document(oid, path)
            if msgspec.json.decode(text, type=Version).v == 1:
                for entry in msgspec.json.decode(text, type=Receipt).items:
                    fields = msgspec.structs.asdict(entry) | {"line": 0, "done": True}
                    named[msgspec.convert(fields, Item)].update(entry.checks)
        except (msgspec.DecodeError, RecursionError) as error:
            raise MalformedError(path, 1, f"not a receipt: {error}") from None
    bare = [replace(item, text="") for item in items]
    found = {
        item: named[old] for item, (old, _) in zip(items, _in_order(list(named), bare), strict=True) if old
    }
    return found


class Version(Struct):
    v: int


def _in_order(before: list[Item], after: list[Item]) -> list[tuple[Item | None, Item]]:
    earlier = {id(new): old for old, new in match(before, after)}
    return [(earlier[id(item)], item) for item in after]
