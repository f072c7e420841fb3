"""Lending the work tree's node_modules to the private checkout, so that only the checkout's code runs."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

PACKAGES = "node_modules"
MARK = ".edikt-borrowed"


@contextmanager
def borrowed(work_tree: str, checkout: str, folders: Iterable[str]) -> Iterator[None]:
    """For each folder that has no packages of its own, or only a link to the work tree's."""
    made = []
    try:
        for folder in folders:
            source, target = (os.path.join(root, folder, PACKAGES) for root in (work_tree, checkout))
            if os.path.islink(target) and os.path.realpath(target) == os.path.realpath(source):
                os.unlink(target)
            if os.path.isdir(source) and not os.path.lexists(target):
                made.append(target)
                os.makedirs(os.path.join(target, MARK))
                _link(source, target, work_tree, checkout)
        yield
    finally:
        for target in made:
            shutil.rmtree(target, ignore_errors=True)


def give_back(checkout: str, folders: Iterable[str]) -> None:
    """What a killed run still holds. An install must not meet links into the work tree."""
    for folder in folders:
        if os.path.isdir(os.path.join(checkout, folder, PACKAGES, MARK)):
            shutil.rmtree(os.path.join(checkout, folder, PACKAGES))


def _link(source: str, target: str, work_tree: str, checkout: str) -> None:
    """One link a package. Caches and the package manager's own folders stay out."""
    for name in os.listdir(source):
        path, link = os.path.join(source, name), os.path.join(target, name)
        if (name.startswith("@") or name == ".bin") and os.path.isdir(path):
            os.mkdir(link)
            _link(path, link, work_tree, checkout)
        elif not name.startswith("."):
            inside = os.path.relpath(real := os.path.realpath(path), work_tree)
            workspace = {"..", PACKAGES}.isdisjoint(inside.split(os.sep))
            os.symlink(os.path.join(checkout, inside) if workspace else real, link)
