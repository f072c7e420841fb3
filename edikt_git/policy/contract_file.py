"""The shape of `.codex/verification.json`, in both of its dialects."""

import json
import re
from hashlib import sha256
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from edikt_git.documents import load_json
from edikt_git.model import MalformedError

Text = Annotated[str, Meta(pattern=r"^[^\0]*[^\s\0][^\0]*$")]
Positive = Annotated[int, Meta(ge=1, le=10**12)]
MERGED = ("surfaces", "budget", "cleanup", "runtime", "verification")


class Part(Struct, frozen=True, rename="camel"):
    pass


class Outcome(Part, frozen=True):
    id: Text
    statement: str = ""
    checks: tuple[str, ...] = ()


class Scope(Part, frozen=True):
    in_scope: tuple[str, ...] = ()
    out_of_scope: tuple[str, ...] = ()


class Promise(Part, frozen=True):
    intent: str = ""
    scope: Scope | None = None
    ambiguities: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = ()


class Command(Part, frozen=True):
    id: Text
    command: Text
    category: str = "custom"
    required: bool = True
    blocking: bool | None = None
    reason: str = ""
    timeout_ms: Positive = 120_000
    execution: str = ""
    capabilities: tuple[str, ...] = ()
    evidence: str = ""
    depends_on: tuple[str, ...] = ()


class Switch(Part, frozen=True):
    """A surface, tracking or measurement."""

    required: bool = True
    reason: str = ""
    target: str = ""
    check_id: str = ""
    baseline: str = ""


class Settings(Part, frozen=True):
    """The small sections, which share no key."""

    roots: tuple[str, ...] | None = None
    max_duration_ms: Positive | None = None
    max_concurrency: Positive = 1
    privacy: Literal["anonymized", "private", "full", "none"] = "none"


class File(Part, frozen=True):
    project: Text
    checks: tuple[Command, ...] = ()
    contract: Promise = Promise()
    root: str = "."
    state_dir: str = ".codex/verification"
    profile: str = ""
    mode: str = ""
    autonomy: Literal["controlled", "yolo"] | None = None
    surfaces: dict[str, bool | Switch] = field(default_factory=dict)
    tracking: Switch | None = None
    measurement: Switch | None = None
    exemptions: tuple[str, ...] = ()
    overrides: dict[str, Any] = field(default_factory=dict)
    profiles: dict[str, dict[str, Any]] = field(default_factory=dict)
    cleanup: Settings = Settings()
    budget: Settings = Settings()
    verification: Settings = Settings()
    report: Settings = Settings()

    @property
    def planned(self) -> bool:
        """The newer dialect, in which a person approves the plan first."""
        return self.contract.scope is not None or self.autonomy is not None


def parse(text: str, path: str) -> tuple[File, str]:
    """With its hash, which covers the commands and ignores the layout."""
    top = load_json(text, path)
    if not isinstance(top, dict) or "schemaVersion" not in top or not top.keys() & {"checks", "contract"}:
        raise MalformedError(path, 1, "not a verification contract: one has schemaVersion, contract and checks")
    if top["schemaVersion"] != 1 or top["schemaVersion"] is True:
        raise MalformedError(path, line_of(text, "schemaVersion"), "only schemaVersion 1 is known")
    digest = sha256(json.dumps(top, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    try:
        file = msgspec.convert(top, File)
        for name in _lineage(file.profiles, file.profile or "strict", ()):
            file = msgspec.convert(top := _overlaid(top, file.profiles[name]), File)
    except (msgspec.ValidationError, UnicodeError) as error:
        key = re.findall(r"\.(\w+)", str(error).partition("`$")[2])
        cause = re.sub(r"matching regex '.*'", "that is not empty", str(error))
        raise MalformedError(path, line_of(text, key[-1]) if key else 1, cause) from None
    return file, digest


def line_of(text: str, word: str) -> int:
    return text.count("\n", 0, max(text.find(f'"{word}"'), 0)) + 1


def _lineage(profiles: dict[str, dict[str, Any]], name: str, below: tuple[str, ...]) -> list[str]:
    """The overlays to apply, most basic first."""
    if name in below or len(below) > 8:
        raise msgspec.ValidationError(
            f"the profile {name} extends itself, or too many others - at `$.profiles`"
        )
    if name not in profiles:
        return []
    parents = msgspec.convert(profiles[name].get("extends", []), str | Annotated[list[str], Meta(max_length=4)])
    parents = [parents] if isinstance(parents, str) else parents
    return [*dict.fromkeys(found for p in parents for found in _lineage(profiles, p, (*below, name))), name]


def _overlaid(top: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    top = top | {key: overlay[key] for key in ("autonomy", "checks") if key in overlay}
    top |= {
        key: top.get(key, {}) | msgspec.convert(overlay[key], dict)
        for key in MERGED
        if key in overlay and isinstance(top.get(key, {}), dict)
    }
    patches = msgspec.convert(
        overlay.get("checkOverrides", {}), dict[str, dict[str, Any]] | list[dict[str, Any]]
    )
    patches = patches if isinstance(patches, dict) else {str(patch.get("id")): patch for patch in patches}
    checks = msgspec.convert(top.get("checks", []), list[dict[str, Any]])
    return top | {"checks": [check | patches.get(str(check.get("id")), {}) for check in checks]}
