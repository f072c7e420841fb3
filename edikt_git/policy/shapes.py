"""What reading governance yields. Apart from its readers, so that a cached copy loads without them."""

from msgspec import Struct

from edikt_git.model import Problem, Rule

COMPILED = ".claude/rules/governance"
CORE = f"{COMPILED}.md"


class Governance(Struct, frozen=True, eq=False):
    rules: tuple[Rule, ...] = ()
    problems: tuple[Problem, ...] = ()
    skipped: dict[str, str] = {}  # Topic to reason.
    output: tuple[str, ...] = ()  # The compiled files.
    outdated: tuple[str, ...] = ()  # Those that no longer match the manifest.
    compiled: bool = False
