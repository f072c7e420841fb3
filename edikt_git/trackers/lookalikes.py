"""Files that only have the name of a tracker or of its side file, such as the settings in config/prd.json."""

import re
from functools import lru_cache
from typing import NamedTuple

from edikt_git.errors import EdiktError
from edikt_git.git.repo import GITLINK, SYMLINK, TREE, Repo
from edikt_git.git.trees import Child
from edikt_git.globs import WILD, Globs, escape, globs
from edikt_git.trackers.formats import Formats, Tracker
from edikt_git.trackers.table import COMMON_SIDE_FILES, FORMATS, TOOL_FOLDERS

AFTER_KEY = r"""["']?\s*+:\s*+"""


def has_common_name(path: str, tracker: Tracker) -> bool:
    """Whether other software uses this file name too, so that only the content shows if it is a tracker."""
    name = path.rpartition("/")[2]
    return name == FORMATS[tracker.format].common_name and not globs(TOOL_FOLDERS).matches(path)


def shows_items(text: str, tracker: Tracker) -> bool:
    """Whether a text has the keys of the tracker's items. It need not parse."""

    def has(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.I))

    if has(f"userStories{AFTER_KEY}"):
        return True
    # A number, as in `"passes": 3`, is no status.
    if tracker.status not in ("", "status") and has(rf"{re.escape(tracker.status)}{AFTER_KEY}\D"):
        return True
    lists = [place.rpartition(".")[2] for place in tracker.items if place != "."]
    listed = text.lstrip().startswith("[") or any(has(re.escape(key) + AFTER_KEY) for key in lists)
    return listed and has(f"status{AFTER_KEY}")


def look_alikes(repo: Repo, formats: Formats, tree: str, inputs: tuple[str, ...]) -> tuple[str, ...]:
    """Globs for the files among `inputs` that have a tracker's or side file's name, but are neither."""
    return _scan(repo, formats, tree, "", formats.with_common_names, globs(inputs)).look_alikes


class _Scanned(NamedTuple):
    look_alikes: tuple[str, ...]
    formats: frozenset[str]  # Of the real trackers in a folder and below it.


@lru_cache(maxsize=1 << 14)
def _scan(repo: Repo, formats: Formats, tree: str, folder: str, wanted: Globs, inputs: Globs) -> _Scanned:
    """Find the look-alikes in a folder. Cached by tree id, so an unchanged folder is read only once."""
    found: list[str] = []
    real: set[str] = set()
    trackers: list[str] = []
    others: list[str] = []
    for name, (mode, oid) in _candidates(repo, tree, wanted).items():
        if mode == TREE:
            inner = wanted.folder(name)
            if not inner.nothing and not inputs.folder(name).nothing:
                below = _scan(repo, formats, oid.hex(), f"{folder}{name}/", inner, inputs.folder(name))
                found += below.look_alikes
                real |= below.formats
        elif wanted.matches(name):
            tracker = formats.of(folder + name)
            if tracker and _is_tracker(repo, tracker, folder + name, mode, oid.hex()):
                real.add(tracker.format)
                trackers.append(name)
            elif tracker and inputs.matches(name):
                found.append(escape(folder + name))
            elif inputs.matches(name):
                others.append(name)
    for glob in _unexplained_side_files(real) if others else ():
        alike = globs((glob,)).among(others)
        # Each record stores this list, so one glob stands for many files, unless it matches a tracker too.
        if alike and not globs((glob,)).among(trackers):
            found.append(escape(folder) + glob)
        else:
            found += [escape(folder + name) for name in alike]
    return _Scanned(tuple(found), frozenset(real))


def _candidates(repo: Repo, tree: str, wanted: Globs) -> dict[str, Child]:
    """The entries of a folder that may match. Where the globs are plain names, only those are looked up."""
    names = sorted({segments[0] for segments in wanted.include})
    if not all(map(WILD.isdisjoint, names)):
        return repo.entries(tree)
    return {name: child for name in names if (child := repo.folder(tree).get(name))}


def _is_tracker(repo: Repo, tracker: Tracker, path: str, mode: bytes, oid: str) -> bool:
    if not has_common_name(path, tracker):
        return True
    return mode not in (SYMLINK, GITLINK) and _blob_shows_items(repo, oid, tracker)


@lru_cache(maxsize=1 << 14)
def _blob_shows_items(repo: Repo, oid: str, tracker: Tracker) -> bool:
    try:
        return shows_items(repo.document(oid, oid), tracker)
    except EdiktError:  # It then counts as an input, which at worst makes evidence stale.
        return False


def _unexplained_side_files(real: set[str]) -> list[str]:
    """The common side-file names that no tool of these formats writes."""
    written = {glob for name in real for glob in FORMATS[name].side_files}
    return [glob for glob in COMMON_SIDE_FILES if glob not in written]
