"""What a verification contract leaves unclear and, once nothing is, what it demands."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256

from edikt_git.errors import MalformedError
from edikt_git.git.diffs import commits
from edikt_git.git.repo import Repo
from edikt_git.model import Check, Expects, Need
from edikt_git.policy import Policy
from edikt_git.policy.config import CONTRACTS
from edikt_git.policy.contract_file import Command, Switch, line_of, parse

ORIGIN = "contract"
SURFACES = ("logic", "cli", "mcp", "ui", "docs", "endpoint", "database")
REAL = ("cli", "mcp", "ui", "endpoint", "database")
CATEGORIES = (*SURFACES, "build", "test", "lint", "custom")
PROFILES = ("default", "strict", "poc", "custom", "enterprise")
UI_CAPABILITIES = ("real-browser", "screenshot")


class Contract:
    """Paths are from the top of the repository."""

    def __init__(self, text: str, path: str) -> None:
        self.path, self._text = path, text
        self.file, self.hash = parse(text, path)
        self.profile = self.file.profile or ("strict" if self.file.planned else "default")
        self.root = self.inside(posixpath.dirname(path), self.file.root, "root")
        self.state_dir = self.inside(self.root, self.file.state_dir, "stateDir")
        if self.state_dir in (".", self.root):
            raise MalformedError(path, line_of(text, "stateDir"), "stateDir must be a folder of its own")
        self.tracked = bool(self.file.tracking and self.file.tracking.required)
        self.measurement = (
            self.file.measurement if self.file.measurement and self.file.measurement.required else None
        )
        given = self.measurement.baseline if self.measurement else ""
        self.baseline = given and self.inside(self.root, given, "measurement", "baseline")

    def inside(self, folder: str, path: str, *key: str) -> str:
        joined = posixpath.normpath(posixpath.join(folder, path))
        if posixpath.isabs(joined) or "\0" in joined or joined.split("/")[0] in ("..", ".git"):
            cause = f"{'.'.join(key)} must stay inside the repository"
            raise MalformedError(self.path, line_of(self._text, *key), cause)
        return joined

    def surface(self, name: str) -> Switch:
        given = self.file.surfaces.get(name, name == "logic")
        return given if isinstance(given, Switch) else Switch(required=given)

    def outcomes_of(self, check: Command) -> tuple[str, ...]:
        return tuple(outcome.id for outcome in self.file.contract.outcomes if check.id in outcome.checks)

    def skipped(self, check: Command) -> bool:
        return not check.required and self.file.planned

    def measured(self, check: Command) -> bool:
        return bool(self.measurement and self.measurement.check_id == check.id)

    def blocking(self, check: Command) -> bool:
        return check.required and (
            self.file.mode != "discovery" or bool(check.blocking) or self.measured(check)
        )

    @cached_property
    def questions(self) -> list[str]:
        """What a person must settle before anything runs."""
        return [*self._about_outcomes(), *self._about_checks(), *self._about_surfaces(), *self._about_profile()]

    def _about_outcomes(self) -> Iterator[str]:
        promise, checks = self.file.contract, {check.id: check for check in self.file.checks}
        if not promise.intent.strip():
            yield "contract.intent is missing"
        yield from (f"unresolved ambiguity: {ambiguity}" for ambiguity in promise.ambiguities)
        if not promise.outcomes:
            yield "contract.outcomes is empty"
        for outcome in promise.outcomes:
            yield from (
                f"the outcome {outcome.id} names the unknown check {id}"
                for id in outcome.checks
                if id not in checks
            )
            if not outcome.checks:
                yield f"the outcome {outcome.id} maps to no check"
        optional = [
            outcome
            for outcome in promise.outcomes
            if outcome.checks and all(id in checks and not checks[id].required for id in outcome.checks)
        ]
        # The newer dialect may set some outcomes aside, since each of their checks then gives a reason.
        if not self.file.planned or len(optional) == len(promise.outcomes):
            yield from (f"the outcome {outcome.id} maps to no required check" for outcome in optional)
        for what, named in (("outcomes", promise.outcomes), ("checks", self.file.checks)):
            yield from (
                f"two {what} have the id {id}" for id, n in Counter(e.id for e in named).items() if n > 1
            )

    def _about_checks(self) -> Iterator[str]:
        known = {check.id for check in self.file.checks}
        for check in self.file.checks:
            name = f"the check {check.id}"
            if self.file.planned and check.required and not self.outcomes_of(check):
                yield f"{name} serves no outcome"
            if self.skipped(check) and not check.reason.strip():
                yield f"{name} is not required, and gives no reason"
            if check.category not in CATEGORIES:
                yield f"{name} has the category {check.category}, which is none of {', '.join(CATEGORIES)}"
            if check.evidence not in ("", "structured"):
                yield f'{name} must have "evidence": "structured", or no such key'
            if check.category in REAL and check.execution != "real":
                yield f'{name} must have "execution": "real"'
            if check.category == "ui" and not set(UI_CAPABILITIES) <= set(check.capabilities):
                yield f"{name} must declare the capabilities {' and '.join(UI_CAPABILITIES)}"
            yield from (
                f"{name} depends on the unknown check {id}" for id in check.depends_on if id not in known
            )
        try:
            self._stages()
        except CycleError as error:
            yield f"dependsOn goes in a circle: {' → '.join(error.args[1])}"

    def _about_surfaces(self) -> Iterator[str]:
        yield from (f"{name} is no known surface" for name in self.file.surfaces if name not in SURFACES)
        for name in SURFACES:
            surface, given = self.surface(name), self.file.surfaces.get(name)
            if surface.required and not any(c.required and c.category == name for c in self.file.checks):
                yield f'the surface {name} is required, and has no required check with "category": "{name}"'
            if given is None and self.profile == "enterprise":
                yield f"the enterprise profile needs the surface {name} declared"
            elif (
                not surface.required
                and not surface.reason.strip()
                and (isinstance(given, Switch) or self.profile == "enterprise")
            ):
                yield f"the surface {name} is not applicable, and gives no reason"

    def _about_profile(self) -> Iterator[str]:
        file, tracking = self.file, self.file.tracking
        if self.profile not in (*PROFILES, *file.profiles):
            yield f"the profile {self.profile} is none of {', '.join(PROFILES)}, nor in profiles"
        if self.profile in ("poc", "custom") and not any(map(str.strip, file.exemptions)):
            yield f"the {self.profile} profile needs its exemptions listed"
        if self.profile == "enterprise" and not (self.tracked and self.measurement):
            yield "the enterprise profile needs both measurement and tracking"
        if file.mode != "discovery" and file.mode.strip().lower() == "discovery":
            yield 'mode must be written "discovery"'
        if file.overrides:
            yield "overrides must be empty; list exemptions instead"
        if tracking and not (tracking.target if tracking.required else tracking.reason).strip():
            yield "tracking needs a target where it is required, and a reason where it is not"
        if self.measurement:
            if not any(check.required and check.id == self.measurement.check_id for check in file.checks):
                yield "measurement.checkId must name a required check"
            if not self.baseline:
                yield "measurement.baseline must name a file"

    def _stages(self) -> dict[str, int]:
        """Builds go first, one at a time; then each check after those it depends on."""
        needs = {check.id: check.depends_on for check in self.file.checks}
        builds = [check.id for check in self.file.checks if check.category == "build"]
        stages: dict[str, int] = {}
        for id in TopologicalSorter(needs).static_order():
            first = builds.index(id) if id in builds else len(builds)
            stages[id] = max([first, *(stages[other] + 1 for other in needs.get(id, ()))])
        return stages

    def needs(self, policy: Policy) -> list[Need]:
        if self.questions:
            return [_unclear(self.questions[0])]
        file, stages = self.file, self._stages()
        by_plan = self.tracked and bool(file.tracking and file.tracking.authorization == "goal")
        needs = [self.sign_off("plan")] if file.planned or by_plan else []
        baseline = ""
        if self.measurement:
            oid = policy.repo.lookup(policy.tree, self.baseline)
            baseline = sha256(policy.repo.read(oid, self.baseline)).hexdigest() if oid else "none"
            # The baseline as first committed needs no approval. Any other does, however it got there.
            if not oid or _versions(policy.repo, policy.history, self.baseline) != {oid}:
                needs.append(
                    Need(f"{ORIGIN}/baseline", Check("approval", "baseline", text=baseline), origin=ORIGIN)
                )
        needs += [
            self._need(check, stages[check.id], baseline) for check in file.checks if not self.skipped(check)
        ]
        if file.budget.max_duration_ms:
            needs.append(
                Need(f"{ORIGIN}/budget", Check("budget", str(file.budget.max_duration_ms)), origin=ORIGIN)
            )
        looked_at = self.surface("ui").required or any(c.required and c.category == "ui" for c in file.checks)
        if looked_at or (file.planned and file.autonomy != "yolo"):
            needs.append(self.sign_off("approve"))
        return needs + ([self.sign_off("authorize")] if self.tracked and not by_plan else [])

    def _need(self, entry: Command, stage: int, baseline: str) -> Need:
        structured, ui = entry.evidence == "structured", entry.category == "ui"
        expects = Expects(structured, self.outcomes_of(entry), ui, baseline if self.measured(entry) else "")
        check = Check(
            "command",
            entry.command,
            self.root,
            text=self.hash,
            expects=expects,
            timeout=entry.timeout_ms / 1000,
            stage=stage,
            place="" if self.file.runtime.kind == "process" else "container",
        )
        return Need(
            f"{ORIGIN}:{entry.id}", check, entry.command, ORIGIN, "block" if self.blocking(entry) else "warn"
        )

    def sign_off(self, verb: str) -> Need:
        return Need(f"{ORIGIN}/{verb}", Check("approval", verb, text=self.hash), origin=ORIGIN)


@lru_cache(maxsize=64)
def _versions(repo: Repo, history: tuple[str, ...], path: str) -> set[str | None]:
    return {repo.lookup(commit.tree, path) for commit in commits(repo, history, [path])} if history else set()


def _unclear(question: str) -> Need:
    return Need(ORIGIN, Check("review", f"CLARIFYING: {question}"), origin=ORIGIN)


@lru_cache(maxsize=16)
def _load(repo: Repo, path: str, oid: str) -> Contract:
    return Contract(repo.document(oid, path), path)


def required(policy: Policy) -> list[Need]:
    """What `require: [contract]` stands for."""
    contract = policy.readable(policy.contract[0], _load)
    return contract.needs(policy) if contract else [_unclear(f"the commit has no {' or '.join(CONTRACTS)}")]
