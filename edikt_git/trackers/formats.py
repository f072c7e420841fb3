"""Which files are trackers, and how each is laid out. Every commit imports this, so it reads nothing."""

from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from edikt_git.globs import escape, globs

DONE = ("done", "complete", "completed", "pass", "passed", "passing", "true", "yes", "x", "✅", "✓", "✔")
ENTRY_KEYS = ("id", "title", "status", "done", "text")
# Each reader's module and function, imported at first use, and the config keys that it understands.
READERS = {
    "checklist": ("markdown", "read_checklist", ("done",)),
    "table": ("markdown", "read_table", ENTRY_KEYS),
    "markdown": ("pages", "read_page", ENTRY_KEYS),
    "yaml": ("entries", "read_entries", (*ENTRY_KEYS, "items", "children", "scope")),
    "json": ("entries", "read_entries", (*ENTRY_KEYS, "items", "children", "scope")),
    "jsonl": ("entries", "read_entries", (*ENTRY_KEYS, "children")),
    "edikt": ("edikt", "read_edikt", ()),
}


BMAD = ("_bmad-output/implementation-artifacts", "docs/sprint-artifacts")
BACKLOG_ROOTS, BACKLOG_FOLDERS = ("backlog", ".backlog"), ("tasks", "completed", "archive/tasks")
BACKLOG = (*(f"{folder}/**/*.md" for folder in BACKLOG_FOLDERS), "archive/*.md")
RALPH = ("", "*/", "*/ralph/**/", "archive/*/", "*/archive/*/")

# A row a format: its reader, and the usual values of the keys of `Tracker`. The order is in stored records.
FORMATS: dict[str, tuple[str, dict[str, Any]]] = {
    **{reader: (reader, {}) for reader in READERS if reader != "edikt"},
    "spec-kit": ("checklist", {"paths": ("specs/*/tasks.md", "specs/*archive*/*/tasks.md")}),
    "kiro": ("checklist", {"paths": (".kiro/specs/**/tasks.md",)}),
    "openspec": ("checklist", {"paths": ("openspec/changes/**/tasks.md",)}),
    "bmad-sprint": ("yaml", {
        "paths": tuple(f"{root}/**/sprint-status.yaml" for root in BMAD), "items": ("development_status",),
    }),
    "bmad-story": ("markdown", {
        "paths": tuple(f"{root}/**/*.md" for root in BMAD), "text": ("story", "acceptance criteria"),
    }),
    "backlog": ("markdown", {"paths": tuple(f"{root}/{files}" for root in BACKLOG_ROOTS for files in BACKLOG)}),
    "taskmaster": ("json", {
        "paths": (".taskmaster/tasks/tasks.json", "tasks/tasks.json"), "items": ("tasks", "*.tasks"),
        "done": ("done", "completed"), "children": "subtasks",
    }),
    "ralph": ("json", {
        "paths": tuple(f"{folder}prd.json" for folder in RALPH), "items": ("userStories", "stories", "."),
        "status": "passes", "text": ("description", "acceptanceCriteria"), "scope": "branchName",
    }),
    "feature-list": ("json", {
        "paths": ("feature_list.json", "*/feature_list.json"), "items": ("features", "*.*.features", "."),
        "title": "description", "status": "passes", "text": ("steps",),
    }),
    "beads": ("jsonl", {
        "paths": (".beads/issues.jsonl",), "done": ("closed",), "text": ("description", "acceptance_criteria"),
    }),
    **{f"edikt-{part}": ("edikt", {}) for part in ("plan", "criteria", "prd", "spec", "sidecar")},
}  # fmt: skip

if TYPE_CHECKING:
    Format = str
else:
    Format = Literal[tuple(FORMATS)]


class Tracker(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One format at some paths. A key left empty takes the format's usual value."""

    format: Format
    paths: tuple[str, ...] = ()
    items: tuple[str, ...] = ()  # Dotted paths to the lists of entries; `*` is any key, `.` the top.
    id: str = ""
    title: str = ""
    status: str = ""
    done: tuple[str, ...] = ()
    text: tuple[str, ...] = ()  # The keys, columns or sections that say more about the work.
    children: str = ""
    scope: str = ""  # The top-level key that names the feature.

    def __post_init__(self) -> None:
        for key, value in asdict(self).items():
            if value and key not in ("format", "paths", *READERS[self.reader][2]):
                raise ValueError(f"`{key}` means nothing for the format {self.format}")
            if isinstance(value, tuple) and not all(word.strip() for word in value):
                raise ValueError(f"`{key}` holds an empty value")
        if (self.paths or not FORMATS[self.format][1]) and all(p.startswith("!") for p in self.paths):
            raise ValueError(f"a {self.format} tracker needs `paths` that say where its files are")
        if self.reader == "checklist" and any(len(mark) != 1 for mark in self.done):
            raise ValueError("`done` lists the single characters that tick a box, such as x")

    @property
    def reader(self) -> str:
        return FORMATS[self.format][0]


class Folders(Struct, frozen=True):
    """Where edikt keeps its files."""

    plans: tuple[str, ...]
    prds: str
    specs: str
    governance: tuple[str, ...]


BUILT_IN = tuple(Tracker(name, **usual) for name, (_, usual) in FORMATS.items() if usual)


class Formats:
    """The trackers of one policy. The first that matches a path reads it."""

    def __init__(self, trackers: tuple[Tracker, ...]) -> None:
        self.trackers = trackers
        self.globs = tuple(dict.fromkeys(path for tracker in trackers for path in tracker.paths))
        # One entry's `!` must not hide another entry's files.
        self.reach = globs(tuple(path for path in self.globs if not path.startswith("!")))
        self._reaching = cache(lambda top: [t for t in trackers if globs(t.paths).reaches(top)])
        self._found: dict[str, Tracker | None] = {}

    def of(self, path: str) -> Tracker | None:
        if path not in self._found:
            if not self.reach.matches(path):
                return None
            near = self._reaching(path.partition("/")[0])
            self._found[path] = next((tracker for tracker in near if _reads(tracker, path)), None)
        return self._found[path]


def _reads(tracker: Tracker, path: str) -> bool:
    verdict = tracker.format in ("edikt-plan", "edikt-criteria") and "/verdicts/" in path
    return not verdict and globs(tracker.paths).matches(path)


@cache
def formats(folders: Folders, custom: tuple[Tracker, ...]) -> Formats:
    return Formats((*map(_filled, custom), *_edikt(folders), *BUILT_IN))


def _filled(tracker: Tracker) -> Tracker:
    usual = next((known for known in BUILT_IN if known.format == tracker.format), tracker)
    return replace(usual, **{key: value for key, value in asdict(tracker).items() if value})


def _edikt(folders: Folders) -> list[Tracker]:
    plan = "[Pp][Ll][Aa][Nn]-*"
    places: list[tuple[Format, tuple[str, ...], tuple[str, ...]]] = [
        ("edikt-sidecar", folders.governance, ("*.edikt.yaml",)),
        ("edikt-plan", folders.plans, (f"{plan}.[Mm][Dd]",)),
        ("edikt-criteria", folders.plans, (f"{plan}-criteria.yaml",)),
        ("edikt-prd", (folders.prds,), ("PRD-*.md", "PRD-*.yaml")),
        ("edikt-spec", (folders.specs,), ("SPEC-*.md", "SPEC-*.yaml", "SPEC-*/spec.md", "SPEC-*/spec.yaml")),
    ]
    return [
        Tracker(name, tuple(f"{escape(root) or '.'}/**/{file}" for root in roots for file in files))
        for name, roots, files in places
        if roots
    ]
