"""A range, with what its trackers say."""

from typing import TYPE_CHECKING

from edikt_git.gate.ranges import Range
from edikt_git.gate.scope import Scope
from edikt_git.git.diffs import changed_links
from edikt_git.git.repo import Repo
from edikt_git.mode import Mode
from edikt_git.model import Item

if TYPE_CHECKING:
    from edikt_git.gate.items import Items


class History(Range):
    items: "Items | None" = None  # None where no tracker needs reading.


def read_history(repo: Repo, scope: Scope, mode: Mode) -> History:
    history = History(repo, scope, mode)
    if _reads_trackers(history):
        from edikt_git.gate.items import Items  # Most commits touch no tracker.

        history.items = Items(history)
    return history


def _reads_trackers(history: History) -> bool:
    if history.scope.only is not None:
        return any(isinstance(target.about, Item) for target in history.scope.only)
    if history.mode.subjects not in ("all", "claims"):
        return False
    # A new link may put a tracker or a policy file out of sight.
    return bool(history.span or history.net.touch_a_tracker() or changed_links(history.tip))
