"""The checks that edikt's criteria, PRD and SPEC files give to items."""

import posixpath
from functools import lru_cache
from typing import Any, NamedTuple

from edikt_git.documents import Map, load_yaml
from edikt_git.errors import MalformedError
from edikt_git.git.repo import Repo
from edikt_git.model import Item

SUFFIX = "-criteria.yaml"


class Criterion(NamedTuple):
    id: str
    statement: str
    command: str
    group: str  # Its phase, or the requirement it tests.
    informational: bool = False
    retired: bool = False


def source_of(repo: Repo, tree: str, item: Item, plan_folders: tuple[str, ...]) -> str | None:
    """The YAML file that holds the item's criteria, if the tree has one."""
    folder, name = posixpath.split(item.file)
    stem, suffix = posixpath.splitext(name)
    if suffix.lower() != ".md":
        wanted, places = [name], [folder]
    elif stem.lower().startswith("plan-"):  # An archived plan may leave its criteria behind.
        wanted, places = [stem + SUFFIX, f"{stem}-criteria.yml"], [folder, *plan_folders]
    else:
        wanted, places = [f"{stem}.yaml", f"{stem}.yml"], [folder]
    for place in places:
        if oid := repo.lookup(tree, place) if place not in ("", ".") else tree:
            for found in repo.entries(oid):
                if found.lower() in map(str.lower, wanted):
                    return posixpath.normpath(posixpath.join(place, found))
    return None


def label(source: str) -> str:
    """A name for the file that survives archiving."""
    folder, name = posixpath.split(source)
    stem = posixpath.splitext(name)[0].removesuffix("-criteria")
    return posixpath.basename(folder) if stem == "spec" else stem


def same(id: str) -> str:
    return id.strip().lower().lstrip("0") or "0"


def select(criteria: tuple[Criterion, ...], item: Item) -> list[Criterion]:
    if item.kind in ("document", "superseded"):
        return [criterion for criterion in criteria if not criterion.retired]
    wanted = same(item.id)
    named = [c for c in criteria if same(c.id) == wanted and item.kind != "phase"]
    grouped = [c for c in criteria if c.group and same(c.group) == wanted and not c.retired]
    return named + grouped


@lru_cache(maxsize=256)
def read(repo: Repo, path: str, oid: str) -> tuple[Criterion, ...]:
    top = load_yaml(repo.document(oid, path), path)
    if not isinstance(top, Map):
        raise MalformedError(path, 1, "expected a mapping, with phases: or requirements:")
    found = []
    for phase in entries(top, "phases", path):
        group = text(phase, path, "id", "phase")
        if not group:
            raise MalformedError(path, phase.line, "a phase needs an id:")
        informational = text(phase, path, "classification").lower() == "informational"
        found += [_criterion(entry, path, group, informational) for entry in entries(phase, "criteria", path)]
    for entry in entries(top, "requirements", path) + entries(top, "acceptance_criteria", path):
        found.append(_criterion(entry, path, text(entry, path, "fr"), False))
    dropped = {criterion.id for criterion in found if criterion.retired}
    return tuple(c._replace(retired=True) if c.group in dropped else c for c in found)


def _criterion(entry: Map, path: str, group: str, informational: bool) -> Criterion:
    if not (id := text(entry, path, "id")):
        raise MalformedError(path, entry.line, "a criterion or requirement needs an id:")
    steps = [f"{key.title()} {entry[key]}" for key in ("given", "when", "then") if entry.get(key)]
    statement = text(entry, path, "statement", "text") or "; ".join(steps)
    retired = text(entry, path, "status").lower() == "deprecated"
    return Criterion(id, statement, text(entry, path, "verify"), group, informational, retired)


def field(node: Map, key: str) -> Any:
    """A key's value, in whatever letter case the key is written."""
    return next((value for name, value in node.items() if name.lower() == key), None)


def line_of(node: Map, key: str) -> int:
    return next((line for name, line in node.lines.items() if name.lower() == key), node.line)


def text(node: Map, path: str, *keys: str) -> str:
    for key in keys:
        if (value := field(node, key)) is not None:
            if not isinstance(value, str) or "\0" in value:
                raise MalformedError(path, line_of(node, key), f"{key}: must be one piece of text")
            return value.strip()
    return ""


def entries(node: Map, key: str, path: str) -> list[Map]:
    return mappings(field(node, key) or [], key, path, line_of(node, key))


def mappings(found: Any, key: str, path: str, line: int) -> list[Map]:
    if not isinstance(found, list) or not all(isinstance(entry, Map) for entry in found):
        raise MalformedError(path, line, f"{key}: must be a list of mappings")
    return found
