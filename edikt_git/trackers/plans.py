"""Conductor's tracks and Superpowers' plans: lists of boxes with a little more to them."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from edikt_git.model import Item
from edikt_git.trackers.formats import Tracker
from edikt_git.trackers.markdown import BULLET, Wording, box_item, boxes, read_checklist, visible
from edikt_git.trackers.words import feature

LABEL = re.compile(r"[*_]*+(?:sub-?)?(?:task|track)[*_]*+ ?:[*_]*+\s*+", re.I)
HASH = r"`?[0-9a-f]{7,40}+`?"
COMMIT_ID = re.compile(rf" (?:[-–—] )?(?:[(\[](?:\w++: ?)?{HASH}[)\]]|(?=`?[a-f]*+\d){HASH}(?=[*_ ]*+$))", re.I)

HEADING = re.compile(r" {0,3}(#{1,6})\s++(.*)")
TASK = re.compile(r"[*_]*+task\s++(\d++[a-z]?(?:\.\d++)*+)[*_:.)\s–—-]*+(.*)", re.I)
FILE = re.compile(r"[*_]*+(create|modify|test|delete)[*_]*+:[*_]*+\s*+`([^`]++)`(.*)", re.I)
SAYS = {"create": "Create", "modify": "Modify", "test": "Write tests in", "delete": "Delete"}
RUN = re.compile(r"[*_]*+run[*_]*+:[*_]*+\s*+`([^`]++)`", re.I)
EXPECTED = re.compile(r"[*_]*+expected[*_]*+:(.*)", re.I)
PASSES = re.compile(r"\bpass(?:es|ed|ing)?\b", re.I).search
FAILS = re.compile(r"(?<!\b0 )(?<!\bno )\b(?:fail|error)|\b(?:not|except)\b", re.I).search


def read_conductor(text: str, path: str, tracker: Tracker) -> list[Item]:
    """A plan goes by its track's folder. The commit id that a tick adds is no part of a title."""
    *_, folder, name = f"/{path}".split("/")
    scope = "tracks" if name.lower() == "tracks.md" else folder
    items = []
    for item in read_checklist(text, path, tracker):
        title = COMMIT_ID.sub("", item.title)
        title = title[label.end() :].rstrip("*_ ") if (label := LABEL.match(title)) else title
        items.append(replace(item, title=title, scope=scope))
    return items


def read_superpowers(text: str, path: str, tracker: Tracker) -> list[Item]:
    """A task is done when all of its steps are. A box outside any task is an item of its own."""
    lines, scope, items = visible(text), feature(path), []
    for start, end, id, title in list(_tasks(lines)):
        if steps := boxes(lines[start:end]):
            words = [BULLET.sub("", line.strip(), count=1) for line in lines[start:end] if line.strip()]
            heading = Wording()
            title, own = heading.take(title).strip("*_# "), [heading, *(wording for *_, wording in steps)]
            verify = dict.fromkeys([*(check for w in own for check in w.verify), *_commands(words)])
            items.append(
                Item(
                    path, id, title, start, all(done for _, done, _ in steps), scope=scope,
                    text="\n".join(_files(words)), verify=tuple(verify),
                    witness=tuple(check for w in own for check in w.witness),
                )
            )  # fmt: skip
            lines[start:end] = [""] * (end - start)
    return sorted([*items, *(box_item(path, scope, *box) for box in boxes(lines))], key=lambda item: item.line)


def _tasks(lines: list[str]) -> Iterator[tuple[int, int, str, str]]:
    """The lines below each task's heading, with its number and title."""
    start, level, id, title = 0, 0, "", ""
    for n, line in enumerate([*lines, "# End"]):
        if (heading := HEADING.match(line)) and ((task := TASK.match(heading[2])) or len(heading[1]) <= level):
            if level:
                yield start, n, id, title
            start, level, id, title = (n + 1, len(heading[1]), task[1], task[2]) if task else (0, 0, "", "")


def _files(words: list[str]) -> Iterator[str]:
    for found in filter(None, map(FILE.match, words)):
        verb = found[1].lower()
        if verb != "test" or "exist" not in found[3].lower():
            yield f"{SAYS[verb]} `{re.sub(r':[-–0-9, ]+$', '', found[2])}`."


def _commands(words: list[str]) -> Iterator[str]:
    """Only those that are to pass: a test is first run to see it fail."""
    for line, below in zip(words, [*words[1:], ""], strict=True):
        if (run := RUN.match(line)) and (expected := EXPECTED.search(line, run.end()) or EXPECTED.match(below)):
            yield from [run[1].strip()] if PASSES(expected[1]) and not FAILS(expected[1]) else []
