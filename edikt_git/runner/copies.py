"""Copying a folder of installed packages, so that a run cannot write to the user's own."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress

from edikt_git import files

# Large shared libraries are linked and not copied. That is safe: installers replace them and never edit them.
LIBRARY = re.compile(r"\.(?:so(?:\.\d+)*|dylib)$").search
LARGE = 16 << 20
END_OF_NAME = re.compile(r"""[/:;,\s'"]|$""")
MAX_PATH = 4096
CACHES = (".cache", ".vite")  # Not copied, since they may hold built code from the work tree.


def relocated(text: str, moves: Mapping[str, str]) -> str:
    """The text with each folder in `moves` replaced by its new place."""
    if not moves:
        return text
    folders = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.-])(?:{folders})(?![\w.-])", lambda found: moves[found[0]], text)


def redirected(text: str, folder: str, new: str) -> str:
    """The text with each path into `folder` leading into `new`, also a path that gets there through a link."""
    moves = {folder: new}
    for start in re.finditer(r"(?<![\w.~-])/(?!/)", text):
        for end in END_OF_NAME.finditer(text, start.end(), start.end() + MAX_PATH):
            path = text[start.start() : end.start()]
            if not os.path.isdir(path):
                if end[0] == "/":
                    break
            elif f"{(real := os.path.realpath(path))}/".startswith(f"{folder}/"):
                moves[path] = new + real.removeprefix(folder)
                break
    return relocated(text, moves)


def copy_folder(source: str, target: str, moves: Mapping[str, str]) -> None:
    """Make `target` like `source`, writing only what differs. Links into a folder in `moves` move with it."""
    files.make_folder(target)
    old = {entry.name: entry for entry in os.scandir(target)}
    for entry in os.scandir(source):
        if entry.name not in CACHES:
            _copy_entry(entry, os.path.join(target, entry.name), old.pop(entry.name, None), moves)
    for entry in old.values():
        remove(entry.path)


def _copy_entry(
    entry: os.DirEntry[str], target: str, old: os.DirEntry[str] | None, moves: Mapping[str, str]
) -> None:
    if entry.is_dir(follow_symlinks=False):
        if old and not old.is_dir(follow_symlinks=False):
            remove(target)
        copy_folder(entry.path, target, moves)
    elif link := _link_for(entry, moves):
        if not (old and old.is_symlink() and os.readlink(target) == link):
            remove(target)
            os.symlink(link, target)
    elif entry.is_file() and not (old and _version(old) == _version(entry)):
        remove(target)
        copy_file(entry.path, target)
        shutil.copystat(entry.path, target)


def _link_for(entry: os.DirEntry[str], moves: Mapping[str, str]) -> str:
    """Where the copy of this entry links to. Empty if the copy is a file."""
    if entry.is_symlink():
        destination = os.path.join(os.path.dirname(entry.path), os.readlink(entry.path))
        return relocated(os.path.normpath(destination), moves)
    return entry.path if LIBRARY(entry.name) and entry.stat().st_size > LARGE else ""


def _version(entry: os.DirEntry[str]) -> tuple[int, int, int]:
    stat = entry.stat(follow_symlinks=False)
    return stat.st_mode, stat.st_size, stat.st_mtime_ns


def copy_file(source: str, target: str) -> None:
    try:
        shutil.copyfile(source, target)
    except OSError as error:
        if error.filename is None:  # shutil leaves out the names on some platforms.
            error.filename, error.filename2 = source, target
        raise


def link_each_file(source: str, target: str) -> None:
    """New folders with links to the files, so that a run can add and delete files without harm."""
    with suppress(shutil.Error):  # What the user cannot read, a check cannot either.
        shutil.copytree(source, target, symlinks=True, copy_function=os.symlink)


def is_link_to(path: str, other: str) -> bool:
    return os.path.islink(path) and os.path.realpath(path) == os.path.realpath(other)


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        with files.naming(path):  # rmtree names only the last part of a path.
            shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
