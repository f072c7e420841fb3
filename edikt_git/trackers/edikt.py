"""edikt's own files: plans, criteria, PRDs, SPECs and governance sidecars."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from msgspec.structs import replace

from edikt_git.documents import load_yaml
from edikt_git.errors import MalformedError
from edikt_git.model import Item
from edikt_git.trackers.entries import checks, fields, key_line, maps, scalar, status_of
from edikt_git.trackers.formats import Tracker
from edikt_git.trackers.markdown import Wording, box_item, boxes, cells, rows, visible
from edikt_git.trackers.table import DONE
from edikt_git.trackers.words import dropped_as, feature, is_done, status_words

CRITERION = re.compile(r"(?<![^\W_])S?AC-(?:[A-Z]++-){0,8}+\d[^\W_]*+(?:[.-][^\W_]++)*+", re.I)
PHASE = re.compile(r"[\s*_`\[]*+(?:phase\s*+|p)?(\d++[a-z]?(?:\.\d++)?)(?![^\W_])[\s*_`.:)–—-]*+(.*)", re.I)
HEADING = re.compile(r"\s*+(#{1,6})\s*+(.*)")
RESULT = re.compile(r"[\s>-]*+[*_]{2}(result|status)[*_]*+:[*_]*+(.*)", re.I)
CELL_BOX = re.compile(r"(?:- )?\[([ xX])\]")
PHASE_DONE = (*DONE, "finished", "shipped", "white_check_mark")
TITLE_COLUMNS = ("title", "name", "theme", "task", "description")
LATER_WITNESS = "a witness counts only in the phase's first row; move it there"
STATES = {
    "in-progress": ("in progress", "inprogress", "wip", "started", "doing", "active", "running", "ongoing"),
    "pending": ("pending", "not started", "todo", "to do"),
}


def read_edikt(text: str, path: str, tracker: Tracker) -> list[Item]:
    scope = feature(path)
    if tracker.format == "edikt-sidecar":
        return list(_passes(load_yaml(text, path), path, scope)) if "passes" in text else []
    if tracker.format == "edikt-criteria":
        phases = _list(_top(text, path), "phases", path)
        entries = [entry for phase in phases for entry in _list(phase, "criteria", path)]
        return list(_entries(entries, path, scope.removesuffix("-criteria"), "criterion", DONE))
    if path.lower().endswith((".yaml", ".yml")):
        return _product(_top(text, path), path, scope, tracker.format == "edikt-prd")
    lines = visible(text)
    items = [*_boxes(lines, path, scope), *_criteria_rows(lines, path, scope)]
    if tracker.format == "edikt-plan":
        return sorted([*_phases(lines, path, scope), *items], key=lambda item: item.line)
    return [item for item in items if item.kind == "criterion"]


def _boxes(lines: list[str], path: str, scope: str) -> Iterator[Item]:
    for line, done, wording in boxes(lines):
        item, words = box_item(path, scope, line, done, wording), " ".join(wording.title)
        if found := CRITERION.search(words):
            leading = not words[: found.start()].strip("*_`[( ")
            title = words[found.end() :].lstrip("*_`]).:–—- ") if leading else words
            item = replace(item, kind="criterion", id=_criterion_id(found[0]), title=title)
        yield item


def _criterion_id(written: str) -> str:
    prefix, _, rest = written.partition("-")
    return f"{prefix.upper()}-{rest}"


def _criteria_rows(lines: list[str], path: str, scope: str) -> Iterator[Item]:
    for n, line in enumerate(lines, 1):
        row = line.lstrip().startswith("|")
        if row and (box := CELL_BOX.search(line)) and (found := CRITERION.search(line)):
            wording = Wording()
            words = (wording.take(cell).strip("*_`: ") for cell in cells(line.replace(box[0], "", 1)))
            title = next(filter(None, [cell.removeprefix(found[0]).lstrip("*: ") for cell in words]), "")
            yield Item(
                path, _criterion_id(found[0]), title, n, box[1] != " ", "criterion", scope,
                verify=tuple(wording.verify), witness=tuple(wording.witness),
            )  # fmt: skip


def _phases(lines: list[str], path: str, scope: str) -> list[Item]:
    """A plan's phases. One that is in two tables, or also has a `**Result:**` line, is done if either is."""
    titles, results = _sections(lines)
    phases: dict[tuple[str, int], Item] = {}
    repeats: Counter[tuple[str, ...]] = Counter()
    for line, row in [*rows(lines, "phase", "status"), *results]:
        wording = Wording()
        row = {name: wording.cell(cell, name == "status") for name, cell in row.items()}
        label, status = row.get("phase", ""), row.get("status", "")
        numbered = PHASE.match(label) or PHASE.match(row.get("#", ""))
        if not numbered and not status_words(label):
            continue
        id = numbered[1].lower() if numbered else ""
        named = numbered[2].partition("](")[0] if numbered and numbered.string == label else label
        title = next(filter(None, [named, *map(row.get, TITLE_COLUMNS)]), titles.get(id, "")).strip("*_ ")
        done = is_done(status, PHASE_DONE)
        item = Item(
            path, id, title, line, done, "phase", scope, "done" if done else _state(status),
            verify=tuple(wording.verify), witness=tuple(wording.witness),
        )  # fmt: skip
        repeats[id or title, *row] += 1  # Rows of one table that share a number are separate items.
        key = id or title, repeats[id or title, *row]
        phases[key] = _with_later_row(phases[key], item) if key in phases else item
    return list(phases.values())


def _with_later_row(phase: Item, row: Item) -> Item:
    """Stored approvals hash only the first row's checks, so those of a later row must stay out of the key."""
    if row.done and not phase.done:
        phase = replace(phase, line=row.line, done=True, state="done")
    if added := tuple(command for command in row.verify if command not in phase.verify):
        keyed = phase.verify if phase.keyed_verify is None else phase.keyed_verify
        phase = replace(phase, verify=phase.verify + added, keyed_verify=keyed)
    if unasked := tuple((witness, LATER_WITNESS) for witness in row.witness if witness not in phase.witness):
        phase = replace(phase, not_run=phase.not_run + unasked)
    return phase


def _sections(lines: list[str]) -> tuple[dict[str, str], list[tuple[int, dict[str, str]]]]:
    """The title in each `## Phase N` heading, and each `**Result:**` under one as if it were a row."""
    titles: dict[str, str] = {}
    results, phase, level = [], "", 0
    for n, line in enumerate(lines, 1):
        if heading := HEADING.match(line):
            words = Wording().take(heading[2])
            if words.lstrip("*_ ").lower().startswith("phase") and (found := PHASE.match(words)):
                phase, level = found[1].lower(), len(heading[1])
                titles.setdefault(phase, found[2].rstrip("# "))
            elif len(heading[1]) <= level:
                phase = ""
        elif phase and (result := RESULT.match(line)):
            results.append((n, {"phase": phase, "status": result[2]}))
    return titles, results


def _state(status: str) -> str:
    known = (state for state, words in STATES.items() if is_done(status, words))
    return next(known, dropped_as(status) or status_words(status).partition(" ")[0] or "pending")


def _top(text: str, path: str) -> Any:
    document = load_yaml(text, path)
    if document is not None and not isinstance(document, dict):
        raise MalformedError(path, 1, "must be `key: value` lines at the top")
    return document


def _list(node: object, key: str, path: str) -> list[Any]:
    if not isinstance(found := fields(node).get(key) or [], list):
        raise MalformedError(path, key_line(node, key), f"`{key}` must be a list")
    return found


def _entries(
    nodes: list[Any], path: str, scope: str, kind: Literal["criterion", "requirement"], done: tuple[str, ...]
) -> Iterator[Item]:
    for node in nodes:
        if "status" in (entry := fields(node)):
            line = key_line(node, "status")
            steps = ", ".join(f"{k} {scalar(entry[k])}" for k in ("given", "when", "then") if entry.get(k))
            title = scalar(entry.get("text")) or scalar(entry.get("statement")) or steps
            finished = is_done(status_of(entry, "status", path, line), done)
            yield Item(
                path, scalar(entry.get("id")), " ".join(title.split()), line, finished, kind, scope,
                witness=checks(entry, "witness", path, line),
            )  # fmt: skip


def _product(document: object, path: str, scope: str, prd: bool) -> list[Item]:
    top, line = fields(document), key_line(document, "status")
    named = re.match(r"(?:PRD|SPEC)-\d+", scope)
    id, title = scalar(top.get("id")) or (named[0] if named else scope), scalar(top.get("title"))
    status, items = status_of(top, "status", path, line), []
    if status:
        whole = Item(path, id, title, line, is_done(status, ("shipped",)), "document", scope)
        items.append(replace(whole, witness=checks(top, "witness", path, line)))
        if prd:
            items.append(replace(whole, done=is_done(status, ("superseded",)), kind="superseded"))
    return [
        *items,
        *_entries(_list(document, "requirements", path), path, scope, "requirement", ("shipped",)),
        *_entries(_list(document, "acceptance_criteria", path), path, scope, "criterion", ("shipped",)),
    ]


def _passes(document: object, path: str, scope: str) -> Iterator[Item]:
    for node in maps(document):
        if "passes" in node:
            line = key_line(node, "passes")
            title = scalar(node.get("text")) or scalar(node.get("title")) or scope
            yield Item(
                path, scalar(node.get("id")), " ".join(title.split()), line,
                is_done(status_of(node, "passes", path, line), DONE), scope=scope,
                verify=checks(node, "verify", path, line), witness=checks(node, "witness", path, line),
            )  # fmt: skip
