"""The files of one GSD project, which speak of each other's items."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from edikt_git.model import Item

PLAN_FILE = re.compile(r"(?s)(.*/|)([^/]*)-(PLAN|SUMMARY)\.md", re.I).fullmatch


def phase_of(plan: str) -> str:
    return f"phase-{plan.partition('-')[0]}"


def project_of(path: str) -> str:
    """The folder that holds the roadmap which a file belongs to, with its slash."""
    above, top, below = path.rpartition(".planning/")
    found = re.match(r"(?s)(.*?/)??(?:(?:milestones|phases|quick)/|[^/]*+$)", below)
    return above + top + (found[1] or "" if found else "")


def live(path: str) -> str:
    """Where a file stood before its milestone was closed."""
    return re.sub(r"(?i)milestones/[^/]*-(roadmap\.md$|requirements\.md$|phases/)", r"\1", path)


def joined(files: Mapping[str, Sequence[Item]]) -> dict[str, tuple[Item, ...]]:
    """A plan is one item: it takes the place of its box, and is done by that box or by its summary."""
    plans = {path: items[0] for path, items in files.items() if items and PLAN_FILE(path)}
    summed = {path for path in plans if f"{path[: -len('PLAN.md')]}SUMMARY.md" in files}
    finished = {plans[path].id for path in summed}
    by_box = {(_milestone(path), plan.id): path for path, plan in plans.items() if plan.scope != "quick"}
    found = {path: (replace(plan, done=path in summed),) for path, plan in plans.items()}
    result: dict[str, tuple[Item, ...]] = {}
    for path, items in files.items():
        kept = []
        for box in items if path not in plans else ():
            if home := by_box.get((_milestone(path), box.id)):
                [plan] = found[home]
                found[home] = (_with_box(plan, box),)
            elif not (_milestone(path) and box.id in finished and box.scope == phase_of(box.id)):
                kept.append(box)
        result[path] = tuple(kept)
    return result | found


def _with_box(plan: Item, box: Item) -> Item:
    return replace(
        plan,
        done=plan.done or box.done,
        verify=plan.verify + box.verify,
        keyed_verify=(plan.keyed_verify or ()) + box.verify,
        witness=plan.witness + box.witness,
    )


def _milestone(path: str) -> str:
    """Empty for the one under way."""
    return found[1] if (found := re.search(r"milestones/([^/]*)-", path)) else ""
