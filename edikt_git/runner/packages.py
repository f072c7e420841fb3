"""Giving the private checkout a copy of the work tree's node_modules."""

import os
from collections.abc import Iterable

from edikt_git import files
from edikt_git.runner.copies import copy_folder, is_link_to, remove

PACKAGES = "node_modules"
MARK = ".edikt-copy"  # Tells our copy from packages that `setup` installed.


def refresh_packages(work_tree: str, checkout: str, folders: Iterable[str]) -> None:
    """Undo what the last run did to each copy."""
    for folder in folders:
        source, target = _places(work_tree, checkout, folder)
        if is_link_to(target, source):
            remove(target)  # An install must not write through it.
        elif os.path.exists(os.path.join(target, MARK)):
            _copy(source, target, work_tree, checkout)


def provide_packages(work_tree: str, checkout: str, folders: Iterable[str]) -> None:
    """A copy, where the checkout has no packages or only a link to the user's."""
    for folder in folders:
        source, target = _places(work_tree, checkout, folder)
        if os.path.realpath(target) == source or not os.path.lexists(target):
            remove(target)
            _copy(source, target, work_tree, checkout)


def _places(work_tree: str, checkout: str, folder: str) -> tuple[str, str]:
    return os.path.realpath(os.path.join(work_tree, folder, PACKAGES)), os.path.join(checkout, folder, PACKAGES)


def _copy(source: str, target: str, work_tree: str, checkout: str) -> None:
    """Links to packages in the work tree become links to those in the checkout."""
    if not os.path.isdir(source):
        remove(target)
        return
    try:
        copy_folder(source, target, {source: target, work_tree: checkout})
    finally:  # So that the next run completes a copy that was interrupted.
        files.write(os.path.join(target, MARK), b"")
