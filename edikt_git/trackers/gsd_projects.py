"""Joining the files of one GSD project, since a plan's file, roadmap box and summary are one item."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from edikt_git.model import Item

PLAN_FILE = re.compile(r"(?s)(.*/|)([^/]*)-(PLAN|SUMMARY)\.md", re.I).fullmatch


def phase_of(plan: str) -> str:
    return f"phase-{plan.partition('-')[0]}"


def project_of(path: str) -> str:
    """The folder of the GSD project that a file belongs to, with a final slash."""
    above, top, below = path.rpartition(".planning/")
    found = re.match(r"(?s)(.*?/)??(?:(?:milestones|phases|quick)/|[^/]*+$)", below)
    return above + top + (found[1] or "" if found else "")


def before_archiving(path: str) -> str:
    """The path that a file had before GSD archived it with its milestone."""
    return re.sub(r"(?i)milestones/[^/]*-(roadmap\.md$|requirements\.md$|phases/)", r"\1", path)


def joined(files: Mapping[str, Sequence[Item]]) -> dict[str, tuple[Item, ...]]:
    """Each file's items. A plan replaces its roadmap box, and is done if that is ticked or it has a summary."""
    plans = {path: items[0] for path, items in files.items() if items and PLAN_FILE(path)}
    with_summary = {path for path in plans if f"{path[: -len('PLAN.md')]}SUMMARY.md" in files}
    finished = {plans[path].id for path in with_summary}
    by_box = {(_milestone(path), plan.id): path for path, plan in plans.items() if plan.scope != "quick"}
    found = {path: (replace(plan, done=path in with_summary),) for path, plan in plans.items()}
    result: dict[str, tuple[Item, ...]] = {}
    for path, items in files.items():
        kept = []
        for box in items if path not in plans else ():
            if plan_path := by_box.get((_milestone(path), box.id)):
                [plan] = found[plan_path]
                found[plan_path] = (_with_box(plan, box),)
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
    """The milestone that a file is archived under. Empty for the current milestone."""
    return found[1] if (found := re.search(r"milestones/([^/]*)-", path)) else ""
