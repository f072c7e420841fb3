"""The shape of `verification.json`, in both of its dialects."""

import json
import posixpath
import re
from difflib import get_close_matches
from hashlib import sha256
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from edikt_git.documents import load_json
from edikt_git.errors import MalformedError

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
    authorization: str = ""
    check_id: str = ""
    baseline: str = ""


class Settings(Part, frozen=True):
    """The small sections, which share no key."""

    roots: tuple[str, ...] | None = None
    max_duration_ms: Positive | None = None
    max_concurrency: Positive = 1
    privacy: Literal["anonymized", "private", "full", "none"] = "none"


class Runtime(Part, frozen=True):
    kind: Literal["process", "docker"] = "process"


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
    runtime: Runtime = Runtime()

    @property
    def planned(self) -> bool:
        """The newer dialect, in which a person approves the plan first."""
        return self.contract.scope is not None or self.autonomy is not None


def parse(text: str, path: str) -> tuple[File, str]:
    """The contract and its hash. The hash covers the commands and ignores the layout."""
    top = load_json(text, path)
    if not isinstance(top, dict) or "schemaVersion" not in top or not top.keys() & {"checks", "contract"}:
        raise MalformedError(path, 1, "not a verification contract: one has schemaVersion, contract and checks")
    if top["schemaVersion"] != 1 or top["schemaVersion"] is True:
        raise MalformedError(path, line_of(text, "schemaVersion"), "only schemaVersion 1 is known")
    overlay: tuple[str, ...] = ()  # The keys that lead to the profile being applied.
    try:
        canonical = json.dumps(top, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
        file = msgspec.convert(top, File)
        _misspelt(top, file)
        for name in _lineage(file.profiles, file.profile or "strict", ()):
            overlay = ("profiles", name)
            file = msgspec.convert(top := _overlaid(top, file.profiles[name]), File)
    except UnicodeError:
        raise MalformedError(path, 1, "a \\u escape stands for half a character") from None
    except msgspec.ValidationError as error:
        steps = re.findall(r"[\w-]+", str(error).partition("`$")[2])
        cause = re.sub(r"matching regex '.*'", "that is not empty", str(error))
        raise MalformedError(path, line_of(text, *overlay, *steps), cause) from None
    return file, sha256(canonical).hexdigest()


def state_folder(text: str, path: str) -> str:
    """The contract's `stateDir`, from the repository's top. Empty unless it is a folder of its own in there."""
    file, _ = parse(text, path)
    root = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.root))
    folder = posixpath.normpath(posixpath.join(root, file.state_dir))
    return "" if folder == root or folder.split("/")[0] in ("", ".", "..") else folder


def _misspelt(given: Any, read: Any, where: str = "$") -> None:
    """Other tools add keys of their own, so only one that is nearly ours is an error."""
    if isinstance(read, tuple):
        for n, pair in enumerate(zip(given, read, strict=True)):
            _misspelt(*pair, f"{where}[{n}]")
    elif isinstance(read, Part):
        known = dict(zip(read.__struct_encode_fields__, msgspec.structs.astuple(read), strict=True))
        absent = {name.lower(): name for name in known if name not in given}
        for key, value in given.items():
            if key in known:
                _misspelt(value, known[key], f"{where}.{key}")
            elif near := get_close_matches(key.lower(), absent, 1, 0.85):
                raise msgspec.ValidationError(
                    f"unknown key; did you mean {absent[near[0]]}? - at `{where}.{key}`"
                )


def line_of(text: str, *path: str) -> int:
    """The line of the value that these keys and indices lead to, or of the nearest that holds it."""
    at: list[str | int | None] = []  # None: an object's next string is a key.
    found, depth = 0, 0
    for token in re.finditer(r'"(?:\\.|[^"\\])*"|[^\s:]', text):
        if token[0] in "}]":
            at.pop()
        elif token[0] == ",":
            at[-1] = at[-1] + 1 if isinstance(at[-1], int) else None
        elif at and at[-1] is None:
            at[-1] = token[0][1:-1]
        else:
            if len(at) > depth and tuple(map(str, at)) == path[: len(at)]:
                found, depth = token.start(), len(at)
            if token[0] in "{[":
                at.append(None if token[0] == "{" else 0)
    return text.count("\n", 0, found) + 1


def _lineage(profiles: dict[str, dict[str, Any]], name: str, below: tuple[str, ...]) -> list[str]:
    """The overlays to apply, most basic first."""
    if name in below or len(below) > 8:
        raise msgspec.ValidationError(
            f"the profile {name} extends itself, or too many others - at `$.profiles`"
        )
    if name not in profiles:
        if below and name not in ("default", "strict"):
            raise msgspec.ValidationError(
                f"the profile {below[-1]} extends the unknown {name} - at `$.profiles`"
            )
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
