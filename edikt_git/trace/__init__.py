"""Is the work behind a claim there? The item's words against history, from git alone."""

from collections.abc import Callable, Mapping, Sequence

from edikt_git.git.repo import Repo
from edikt_git.model import Change, Claim, Commit, Tick, Trace, Watch
from edikt_git.trackers.formats import Formats


def trace(
    repo: Repo,
    ticks: Sequence[Tick],
    formats: Formats,
    commits: Mapping[str, Commit],
    tip: Change,
    history: bool = True,
    watch: Watch = lambda *_: None,
    project_of: Callable[[str], str] = lambda path: "",
) -> dict[Claim, Trace]:
    """`commits` is the range, parents first, and `tip` its end. Without `history` only the tree speaks."""
    if not ticks:
        return {}
    from edikt_git.trace import engine

    return engine.trace(repo, ticks, formats, commits, tip, history, watch, project_of)
