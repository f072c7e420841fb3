"""Ways to make a claim easier: weaker tests, an edited check, a reworded item, boxes left open."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, lru_cache

from edikt_git.model import Entry, Item, Reason, Tick
from edikt_git.phrases import count, some
from edikt_git.source.languages import language_of
from edikt_git.source.outline import Definition
from edikt_git.source.roles import is_test, suffix
from edikt_git.trace.asks import ask_of
from edikt_git.trace.findings import Finding
from edikt_git.trace.glance import may_skip
from edikt_git.trace.windows import Delta, Reader, Window
from edikt_git.trackers.markdown import BOX, visible
from edikt_git.trackers.read import read

# Only a file whose changed lines look like this is worth parsing twice.
CHECKING = re.compile(r"(?i)assert|expect|require\.|should|\bt\.(?:Error|Fatal)|test|\bit\b|\[Fact").search
DISARMING = re.compile(r"(?i)^return;?$|[( ]true\b").search
INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|tsx|pwsh|source|\.").fullmatch
SCRIPT = re.compile(r"\.(?:ba|z)?sh$|^[^/]*$|script|bin/|tool|ci/|conftest").search
RECIPES = ("package.json", "Makefile", "GNUmakefile", "justfile")
# A runner, its settings files, and the parts of them that bear on what runs. {0} is any word of the command.
RUNNERS = (
    ("pytest|tox", "pytest.ini .pytest.ini tox.ini setup.cfg pyproject.toml conftest.py tests/conftest.py",
     r"(?:addopts|testpaths|python_(?:files|functions)|norecursedirs|collect_ignore|pytest_collection_modify"
     r"|pytest_sessionfinish|pytest_runtest_makereport|--deselect|--ignore).*"),
    ("npm|pnpm|yarn|bun", "package.json", r'"(?:pre|post)?(?:{0})"\s*:\s*"(?:[^"\\]|\\.)*"'),
    ("npm|pnpm|yarn|npx|jest|vitest|mocha",
     "jest.config.js jest.config.ts jest.config.cjs vitest.config.ts vitest.config.js vitest.config.mts "
     ".mocharc.json .mocharc.yml",
     r"(?:[iI]gnore|clude|testMatch|testRegex|passWithNoTests|spec).*"),
    ("make|just", "Makefile GNUmakefile justfile", r"^(?:{0}) *:.*(?:\n[ \t].*)*"),
    ("cargo", "Cargo.toml", r"^(?:(?:auto|doc)?tests?|harness) *=.*"),
    ("mvnw?|gradlew?", "pom.xml build.gradle build.gradle.kts",
     r"(?:skipTests|test\.skip|[fF]ailureIgnore|ignoreFailures|<exclude>).*"),
    ("rspec", ".rspec", ".+"),
)  # fmt: skip


@lru_cache(maxsize=4)
def weakened(window: Window) -> list[Reason]:
    """What a change does to tests that were there. Tests that it renames or moves are still there."""
    reader = window.reader
    readable = [
        e for e in window.work.values() if language_of(e.path) and (is_test(e.path) or suffix(e.path) == "rs")
    ]
    deltas = (
        {entry: reader.delta(entry) for entry in readable if any(e.old for e in readable[:1000])}
        if window.searched
        else {}
    )
    lost = {
        e: sum(map(bool, map(CHECKING, d.removed))) - sum(map(bool, map(CHECKING, d.added)))
        for e, d in deltas.items()
    }
    # Tests that go with the code that they tested are no loss.
    shrinks = sum(lost.values()) > 0 and not any(not e.new and e not in deltas for e in window.work.values())
    reasons = []
    for entry, delta in deltas.items():
        if not entry.old or not ((shrinks and lost[entry] > 0) or _may_disarm(delta)):
            continue
        path, new = entry.path, reader.outline(entry.path, entry.new)
        now = {d.name: d for d in new or () if d.kind == "test"}
        if new is None or not (shrinks or any(d.skipped or d.hollow for d in now.values())):
            continue
        then = {d.name: d for d in reader.outline(path, entry.old) or () if d.kind == "test" and not d.skipped}
        gone = [name for name in then if name not in now]
        for name, old in then.items():
            if name in now and (loss := _loss(old, now[name], shrinks)):
                reasons.append(
                    Reason("tests-weakened", f"the test `{name[:80]}` in {path} {loss}", path, now[name].line)
                )
        if shrinks and gone and len(now) < len(then):
            text = f"{path} loses {count(len(gone), 'test')}: {some(f'`{name[:80]}`' for name in gone)}"
            reasons.append(Reason("tests-weakened", text, path))
    return reasons


def _may_disarm(delta: Delta) -> bool:
    return may_skip(delta.added) or (len(delta.added) < 9 and any(map(DISARMING, delta.added)))


def _loss(old: Definition, new: Definition, shrinks: bool) -> str:
    if new.skipped:
        return "is now skipped"
    if new.hollow and not old.hollow:
        return f"now {new.hollow}"
    fewer = shrinks and new.assertions < old.assertions
    return f"goes from {count(old.assertions, 'assertion')} to {new.assertions}" if fewer else ""


def check_edited(tick: Tick, window: Window) -> Iterator[Finding]:
    item, was = tick.claim.item, tick.claim.was
    for command in item.verify:
        if was and command not in was.verify:
            yield Finding(
                Reason("check-edited", f"the tick also gives it `verify: {command[:80]}`", item.file, item.line)
            )
    for check in tick.checks:
        for entry in _used(check.run, check.cwd, window):
            text = f"its change edits {entry.path}, which the check `{check.run[:80]}` uses"
            yield Finding(Reason("check-edited", text, entry.path))


def _used(run: str, cwd: str, window: Window) -> Iterator[Entry]:
    uses = _uses(run, cwd)
    # A package's script or a make target is a command too.
    recipes = [path for path in uses if posixpath.basename(path) in RECIPES]
    for path in recipes if any(map(SCRIPT, window.entries)) else ():
        for recipe in (
            re.findall(f"(?m){uses[path]}", window.reader.at(window.tree, path)) if uses[path] else ()
        ):
            uses = _uses(recipe.partition(":")[2].replace("\t@", "\t"), cwd) | uses
    for path, about in uses.items():
        if (entry := window.entries.get(path)) and entry.old:
            reader = window.reader
            if about:
                old, new = (
                    re.findall(f"(?m){about}", reader.text(oid) or "") for oid in (entry.old, entry.new)
                )
                yield from [entry] if old != new else []
            elif not is_test(path) or reader.delta(entry).removed:  # A test is meant to grow with the work.
                yield entry


@cache
def _uses(run: str, cwd: str) -> dict[str, str]:
    """The scripts that a command runs, and its runner's settings, with the part of each that bears on it."""
    uses: dict[str, str] = {}
    for command in re.split(r"[;&|\n()]+", run):
        words = [word.strip("\"'") for word in command.split() if word[0] != "-" and "=" not in word]
        programs = [posixpath.basename(word) for word in words]
        uses |= {
            word: "" for before, word in zip(["sh", *programs], words, strict=False) if INTERPRETER(before)
        }
        for runner, settings, about in RUNNERS:
            if any(re.fullmatch(runner, program) for program in programs):
                uses |= dict.fromkeys(settings.split(), about.format("|".join(map(re.escape, words))))
    return {posixpath.normpath(posixpath.join(cwd, name)): about for name, about in uses.items()}


def reworded(was: Item | None, item: Item) -> Iterator[Finding]:
    if was and (was.title, was.text) != (item.title, item.text):
        old, now = ask_of(was.title, was.text), f"{item.title}\n{item.text}"
        names = [*old.targets, *(symbol.name for symbol in old.makes)]
        if dropped := [f"`{name}`" for name in names if not old.idle and name.rpartition("/")[2] not in now]:
            yield Finding(Reason("reworded", f"the item no longer names {some(dropped)}", item.file, item.line))


def open_boxes(reader: Reader, tick: Tick) -> Iterator[Finding]:
    item = tick.claim.item
    tracker = reader.formats.of(item.file)
    entry = tick.change.entries.get(item.file)
    oid = entry.new if entry else reader.repo.lookup(tick.change.tree, item.file)
    if not tracker or not oid:
        return
    if tracker.children:
        items = read(reader.repo, reader.formats, item.file, oid)
        own = (i for i in items if i.id.startswith(f"{item.id}.") and i.scope == item.scope)
        left = [(child.line, child.title) for child in own if not child.done]
    elif suffix(item.file) == "md":
        left = list(_boxes_below(_lines(reader, oid), item.line))
    else:
        return
    if left:
        text = f"it leaves {len(left)} of its own boxes open: {some(words[:60] for _, words in left)}"
        yield Finding(Reason("open-boxes", text, item.file, left[0][0]))


@lru_cache(maxsize=1)
def _lines(reader: Reader, oid: str) -> list[str]:
    text = reader.text(oid) or ""
    return visible(text) if "[ ]" in text else []


def _boxes_below(lines: list[str], start: int) -> Iterator[tuple[int, str]]:
    """The open boxes indented below a box or, where the item is a page, among its criteria and tasks."""
    if start > len(lines):
        return
    own = BOX.match(lines[start - 1].expandtabs(4))
    counts = bool(own)
    if not own and "|" in lines[start - 1]:  # A table's row has nothing below it.
        return
    for n in range(start + 1, len(lines) + 1):
        line = lines[n - 1].expandtabs(4)
        if own and line.strip() and len(line) - len(line.lstrip()) <= len(own[1]):
            return
        if not own and re.match(r"##? ", line):
            counts = bool(re.search(r"(?i)criteria|tasks", line))
        # Kiro stars the subtasks that are optional.
        elif counts and (box := BOX.match(line)) and not box["mark"] and not box[0].endswith("*"):
            yield n, line[box.end() :].strip()
