"""What each kind of check is like. Code outside a kind's own module asks this table, and names no kind."""

from typing import Literal

from msgspec import Struct

from edikt_git.model import Check, Rung


class Kind(Struct, frozen=True):
    rung: Rung
    module: str  # Under checks/, imported at first use.
    # What a stored result is bound to, if any is. "binding" is the content with `Demand.binding`.
    key: Literal["", "definition", "content", "binding", "both sides"] = ""
    before: Literal["parent", "work", "last claim"] = "parent"  # What a claim's content is compared with.
    in_range: Literal["own", "own or later", "lasting", "lasting in a rerun", "latest"] = "own or later"
    proves: bool = True  # It counts as a claim's check.
    by_path: bool = False  # It is met, waived and dropped file by file.
    reads: Literal["", "change", "files"] = ""  # Reading that much settles it, so `verify` has nothing to run.
    always: Literal["", "passes", "undecided"] = ""  # Its answer is known before it is asked.
    screens: bool = False  # Although its results are stored, `look` may refuse it first.
    traced: bool = False  # It needs `Demand.tick`, whatever `trace:` says.
    last: bool = False  # `beside` settles it, once its siblings are.


KINDS = {
    "skip": Kind("structure", "simple", in_range="own", proves=False, always="passes"),
    "review": Kind("structure", "simple", in_range="own", always="undecided"),
    "budget": Kind("structure", "simple", in_range="own", last=True),
    "approval": Kind("person", "simple", in_range="own", by_path=True),
    "forbid": Kind("structure", "pattern", in_range="own", by_path=True, reads="files"),
    "forbid_ast": Kind("structure", "pattern", in_range="own", by_path=True, reads="files"),
    "also_change": Kind("structure", "pattern", in_range="own", reads="change"),
    "receipt": Kind("structure", "receipt", in_range="own", proves=False, reads="files"),
    "trace": Kind("structure", "trace", in_range="own", proves=False, reads="files"),
    "evaluator": Kind("structure", "evaluator", in_range="latest", proves=False, reads="files"),
    "witness": Kind("witness", "witness"),
    "command": Kind("command", "command", "content"),
    "fails_before": Kind("measure", "compare", "both sides", before="last claim"),
    # A gain that is measured at a later commit may be someone else's.
    "improves": Kind("measure", "compare", "both sides", in_range="own"),
    # It is no check by itself: work with no code in it is not asked. Its results are stored item by item.
    "pinned": Kind("measure", "pin", proves=False, traced=True),
    "knockout": Kind("measure", "pin", "binding"),
    "judge": Kind("judge", "judge", "both sides", before="work"),
    "preflight": Kind("judge", "judge", "definition", screens=True),
}
WITNESSES = {
    "ancestor": Kind("witness", "witness"),
    "landed": Kind("witness", "witness", in_range="lasting"),
    "clean": Kind("witness", "witness", in_range="own", proves=False),  # It may have nothing to look at.
    "commit": Kind("witness", "witness"),
    "committed": Kind("witness", "witness", in_range="lasting in a rerun"),
    "path": Kind("witness", "witness", in_range="lasting in a rerun"),
    "grep": Kind("witness", "witness"),
    "untouched": Kind("witness", "witness", in_range="own"),
    "named-paths": Kind("witness", "witness", proves=False),
}
WITH_ARGUMENT = tuple(name for name in WITNESSES if name != "named-paths")


def kind_of(check: Check) -> Kind:
    named = check.kind == "witness" and WITNESSES.get(check.run.partition(":")[0].strip().lower())
    return named or KINDS[check.kind]
