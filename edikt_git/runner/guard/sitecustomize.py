"""Loaded by every Python that a private checkout starts, so that it imports the checkout's code.

An editable install points at the work tree, through sys.path or through a finder of its own.
This file runs under the project's Python, which may be older than ours.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

WORK_TREE = os.environ.get("EDIKT_WORK_TREE", "")
CHECKOUT = os.environ.get("EDIKT_CHECKOUT", "")


def moved(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    installed = "site-packages" in real or "dist-packages" in real
    ours = real.startswith((CHECKOUT + os.sep, os.path.realpath(sys.base_prefix) + os.sep + "lib"))
    # An install made in one private checkout is also met by the runs in the others, which lie beside it.
    beside = os.path.dirname(CHECKOUT) + os.sep
    source = beside + real[len(beside) :].partition(os.sep)[0] if real.startswith(beside) else WORK_TREE
    if not real.startswith(source + os.sep) or installed or ours:
        return path
    return os.path.normpath(CHECKOUT + real[len(source) :])


class Redirect:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        later = [
            finder for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(finder, "find_spec")
        ]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or not spec.has_location or not spec.origin or moved(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        if not os.path.exists(moved(spec.origin)):
            raise ModuleNotFoundError(
                f"{name} is in the work tree, but not in the content being verified", name=name
            )
        return spec_from_file_location(name, moved(spec.origin))


def install() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [moved(entry) if entry else entry for entry in sys.path if entry != here]
    sys.meta_path.insert(0, Redirect)
    shadowed = PathFinder.find_spec("sitecustomize")
    if shadowed and shadowed.loader:
        from importlib.util import module_from_spec

        shadowed.loader.exec_module(module_from_spec(shadowed))


if WORK_TREE and CHECKOUT:
    install()
