"""Loaded by each Python that a check starts, so that it imports the code that is being judged.

An editable install points at one copy of the project, through sys.path or through a finder of its own.
This file runs under the project's Python, which may be older than ours.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

CHECKOUT = os.environ.get("EDIKT_CHECKOUT", "")
OTHER_COPIES = os.environ.get("EDIKT_OTHER_COPIES", "").splitlines()
STANDARD_LIBRARY = os.path.realpath(sys.base_prefix) + os.sep + "lib"


def in_checkout(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    # One work tree may lie inside another.
    owner = max((root for root in (CHECKOUT, *OTHER_COPIES) if real.startswith(root + os.sep)), default="")
    installed = "site-packages" in real or "dist-packages" in real or real.startswith(STANDARD_LIBRARY)
    if owner in ("", CHECKOUT) or installed:
        return path
    return os.path.normpath(CHECKOUT + real[len(owner) :])


class Redirect:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        later = [
            finder for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(finder, "find_spec")
        ]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or not spec.has_location or not spec.origin or in_checkout(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(in_checkout(spec.origin)):
            raise ModuleNotFoundError(
                f"{name} is in another copy of the project, but not in the content being verified", name=name
            )
        return spec_from_file_location(name, in_checkout(spec.origin))


def install() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [in_checkout(entry) if entry else entry for entry in sys.path if entry != here]
    sys.meta_path.insert(0, Redirect)
    shadowed = PathFinder.find_spec("sitecustomize")
    if shadowed and shadowed.loader:
        shadowed.loader.exec_module(module_from_spec(shadowed))


if CHECKOUT:
    install()
