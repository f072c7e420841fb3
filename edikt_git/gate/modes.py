"""What is judged, and how far the judging may go."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edikt_git.gate.policies import Policies
from edikt_git.model import Case, Change, Span, Watch
from edikt_git.policy.config import Config

Target = Callable[[Policies], Case]  # Made in targets.py.


class Scope(Struct, frozen=True):
    commits: Span | None = None
    pending: Change | None = None  # The index or the disk, taken as the range's last commit; or any one change.
    only: Target | None = None  # With no commits: what to judge there, in place of what the change demands.
    config: Config | None = None  # In place of every tree's own.


class Mode(Struct, frozen=True):
    runs: Literal["nothing", "auto", "all"]
    reuses: Literal["anything", "passes", "nothing"] = "anything"
    thorough: bool = False  # It goes on although refusal is certain.
    author: bool = False  # The work was done in this clone, so its disk and refs are worth recording.
    rules: bool = True  # False: claims alone, each by its parent's policy.
    reads: bool = True  # False: without the checks that need no evidence, such as patterns.
    own_branches: bool = False  # `auto` checks also run for a branch that was checked out here earlier.
    signed_decisions: bool = False  # An approval or waiver counts only if a listed signer signed it.


LOOK = Mode("nothing")
NOTE = Mode("nothing", author=True)
GATE = Mode("auto")
PUSH = Mode("auto", own_branches=True)
INFORM = Mode("auto", "passes", thorough=True)
RERUN = Mode("all", "nothing", signed_decisions=True)
VERIFY = Mode("all", "passes", thorough=True, author=True, reads=False)
EVALUATE = replace(VERIFY, author=False)
AUDIT = Mode("nothing", rules=False)
AUDIT_RERUN = Mode("all", "nothing", thorough=True, rules=False)
AUDIT_RULES_RERUN = Mode("all", "nothing")


class Flags(Struct, frozen=True):
    """What a person typed."""

    judge: bool = False  # Directives may go to the judge.
    force: bool = False  # Run again what already passes.
    signed: bool = False
    sign: bool = False
    each: bool = False  # Run at each claim's own commit.
    bisect: bool = False
    pin: bool = False
    shard: tuple[int, int] = (1, 1)
    jobs: int | None = None
    reply: str = ""
    watch: Watch = lambda done, total, what: None  # Of runs.
    reading: Watch = lambda done, total, what: None  # Of walks through history.


BEFORE_TIP = "No signed run covers the tip: {} held at an earlier commit."
NO_COMMITS = "This range holds no commits. A..B means what B has and A lacks, so the older end comes first."
BEHIND = "The policy at the range's base counts too, and the range lacks some of its commits. Merge or rebase."
NEW_SIGNERS = (
    "The signers changed in this range. Those at its start count; audit what follows the change apart."
)
