"""The rules in one governance sidecar."""

import posixpath
import re

from edikt_git.documents import Map, load_yaml
from edikt_git.errors import EdiktError, MalformedError
from edikt_git.globs import globs
from edikt_git.model import Check, Posture, Rule
from edikt_git.policy.criteria import field, line_of, text

SUFFIX = ".edikt.yaml"
TOPIC = re.compile(r"[a-z][a-z0-9-]{0,39}").fullmatch
LISTS = {"d": "directives", "p": "prohibitions", "m": "manual_directives", "v": "verification"}
SKIPPED = re.compile(
    r"^(migration|sidecar): *[\"']?skip|^documents_legacy_format: *true|edikt:(migration|sidecar):skip", re.M
)
STATUS = re.compile(r"^(?:status:|\*\*status:?\*\*:?)[ \t\"'*_]*([a-z-]+)", re.M | re.I)


def artifact_of(path: str) -> str:
    stem = posixpath.basename(path).removesuffix(SUFFIX)
    return found[0] if (found := re.match(r"(ADR|INV)-\d+", stem)) else stem


def in_force(artifact: str, record: str) -> bool:
    """Whether the Markdown record beside a sidecar is neither a draft nor retired."""
    head = record[:4096]
    statuses = [status.lower() for status in STATUS.findall(head)]
    if artifact == "README" or SKIPPED.search(head):
        return False
    if any(status.startswith(("superseded", "deprecated")) for status in statuses):
        return False
    if artifact.startswith(("ADR-", "INV-")):
        return not statuses or statuses[0] in ("accepted", "active")
    return statuses[:1] != ["draft"]


def grade(artifact: str, words: str) -> Posture:
    must = artifact.startswith("INV-") or re.search(r"(?i)\b(must|shall|never|required)\b", words)
    return "block" if must else "warn"


def paths_of(node: Map, path: str) -> tuple[str, ...]:
    found = field(node, "paths") or []
    # A string may list several globs; a comma inside braces belongs to one.
    found = re.split(r",(?![^{]*\})", found) if isinstance(found, str) else found
    line = line_of(node, "paths")
    if not isinstance(found, list) or not all(isinstance(glob, str) for glob in found):
        raise MalformedError(path, line, "paths: must be a glob or a list of globs")
    return valid_globs(tuple(glob.strip() for glob in found if glob.strip()), path, line)


def valid_globs(patterns: tuple[str, ...], path: str, line: int) -> tuple[str, ...]:
    try:
        globs(patterns)
    except EdiktError as error:
        raise MalformedError(path, line, str(error)) from None
    return patterns


def read(source: str, path: str) -> list[Rule]:
    """Suppressed directives are included, with a `skip` check."""
    top = load_yaml(source, path)
    if not isinstance(top, Map):
        raise MalformedError(path, 1, "expected a mapping, with topic: and directives:")
    if not TOPIC(topic := text(top, path, "topic").lower()):
        raise MalformedError(path, line_of(top, "topic"), "topic: must be a lower-case name such as api-rules")
    artifact, paths = artifact_of(path), paths_of(top, path)
    suppressed = {text(entry, path, "text") for entry in _entries(top, "suppressed_directives", path)}
    rules: list[Rule] = []
    for letter, key in LISTS.items():
        for position, entry in enumerate(_entries(top, key, path), 1):
            if not (words := text(entry, path, "text")):
                raise MalformedError(path, entry.line, f"an entry of {key}: needs text:")
            command = text(entry, path, "verify")
            checks: tuple[Check, ...] = (Check("command", command, auto=True),) if command else ()
            if letter == "d" and words in suppressed:
                checks = (Check("skip", "suppressed"),)
            intent = text(entry, path, "intent")
            if observation := text(entry, path, "falsifying_observation"):
                intent = f"{intent} It is broken if: {observation}".strip()
            rules.append(
                Rule(
                    id=f"{artifact}:{letter}{position:02}",
                    text=words,
                    paths=paths,
                    posture=grade(artifact, words),
                    checks=checks,
                    topic=topic,
                    source=path,
                    line=entry.line,
                    verify_kind=text(entry, path, "verify_kind"),
                    intent=intent,
                )
            )
    return rules


def _entries(top: Map, key: str, path: str) -> list[Map]:
    found, line = field(top, key) or [], line_of(top, key)
    if not isinstance(found, list) or not all(isinstance(entry, str | Map) for entry in found):
        raise MalformedError(path, line, f"{key}: must be a list")
    entries = [entry if isinstance(entry, Map) else Map(line) for entry in found]
    for entry, given in zip(entries, found, strict=True):
        if isinstance(given, str):
            entry["text"] = given
    return entries
