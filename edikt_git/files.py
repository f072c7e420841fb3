"""Writing our own files so that a crash or a full disk never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import file_digest

STATE = ".edikt/state"


@contextmanager
def naming(path: str) -> Iterator[None]:
    """An error while reading or writing names no file, or only our draft of it."""
    try:
        yield
    except OSError as error:
        error.filename = path
        raise


def read(path: str) -> bytes:
    with naming(path), open(path, "rb") as file:
        return file.read()


def write(path: str, data: bytes, mode: int = 0o666) -> None:
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with naming(path), open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def rewrite(path: str, data: bytes) -> None:
    """For a file of the user's: a link stays a link, and the mode stays."""
    path = os.path.realpath(path)
    write(path, data, os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o666)


def write_state(root: str, path: str, data: bytes) -> str:
    """Write a local report under the state folder, which ignores itself. Returns its path from the root."""
    if not os.path.exists(ignore := os.path.join(root, STATE, ".gitignore")):
        write(ignore, b"*\n")
    write(os.path.join(root, STATE, path), data)
    return f"{STATE}/{path}"


def file_hash(root: str, path: str) -> str:
    """The SHA-256 of a file inside the project, or nothing."""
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
    from tempfile import TemporaryDirectory  # Slow to import, and most commits need none.

    return TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)


def cache_home() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "edikt-git")
