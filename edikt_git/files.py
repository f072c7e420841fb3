"""Reading and writing files, so that an error names its file and a failed write leaves no half of one."""

import errno
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import file_digest
from typing import BinaryIO

STATE = ".edikt/state"


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put this path on any OSError. Python names no file once it is open, as when the disk fills up."""
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = path, None
        raise


def explain(error: Exception) -> str:
    """An error as the user sees it. For an OSError, that is its file and cause, without the number."""
    if not isinstance(error, OSError):
        return str(error)
    names = [os.fsdecode(name) for name in (error.filename, error.filename2) if isinstance(name, str | bytes)]
    cause = error.strerror or " ".join(map(str, error.args))
    return f"{' -> '.join(names)}: {cause}" if names else cause


def read(path: str) -> bytes:
    with naming(path), open(path, "rb") as file:
        return file.read()


def make_folder(path: str, mode: int = 0o777) -> None:
    try:
        os.makedirs(path, mode, exist_ok=True)
    except FileExistsError as error:  # "File exists" would not say what is wrong.
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), error.filename) from None


def write(path: str, data: bytes, mode: int = 0o666) -> None:
    folder, name = os.path.split(path)
    make_folder(folder)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with naming(path):
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
            os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def rewrite(path: str, data: bytes) -> None:
    """Write a file of the user's. A symbolic link stays a link, and the file keeps its mode."""
    path = os.path.realpath(path)
    write(path, data, os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o666)


def write_state(root: str, path: str, data: bytes) -> str:
    """Write a local report under the state folder, which git ignores. Returns its path from the root."""
    if not os.path.exists(ignore := os.path.join(root, STATE, ".gitignore")):
        write(ignore, b"*\n")
    write(os.path.join(root, STATE, path), data)
    return f"{STATE}/{path}"


def file_hash(root: str, path: str) -> str:
    """The SHA-256 of a file inside the project. Empty for any other path."""
    with suppress(OSError, ValueError):
        real = os.path.realpath(os.path.join(root, path))
        if (
            not os.path.isabs(path)
            and real.startswith(os.path.realpath(root) + os.sep)
            and os.path.isfile(real)
        ):
            with open(real, "rb") as file:
                return file_digest(file, "sha256").hexdigest()
    return ""


def scratch_folder(prefix: str = "edikt-") -> AbstractContextManager[str]:
    import tempfile  # Slow to import, and most commits need none.

    with naming(os.environ.get("TMPDIR") or "/tmp"):  # If no place is usable, Python names none.
        parent = tempfile.gettempdir()
    return tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)


def unnamed_file(data: bytes = b"") -> BinaryIO:
    """An open temporary file that is already deleted, so that not even `kill -9` leaves it behind."""
    with scratch_folder() as folder:
        path = os.path.join(folder, "file")
        write(path, data)
        return open(path, "r+b")


def cache_home() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "edikt-git")
