"""Finding the processes that called us, and ending those that we started when time is up."""

import os
import signal
import subprocess
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress

from edikt_git import files

PROC = "/proc/self"  # macOS has none, and a slim container has no ps.


class OutOfTimeError(Exception):
    """Not a TimeoutError, which is an OSError and so would be caught by code that handles files."""


def _ps(*options: str) -> str:
    with suppress(OSError):
        return os.fsdecode(subprocess.run(["ps", *options], capture_output=True).stdout)
    return ""


def _parents() -> dict[int, int]:
    if not os.path.isdir(PROC):
        numbers = [int(word) for word in _ps("-A", "-o", "pid=", "-o", "ppid=").split()]
        return dict(zip(numbers[::2], numbers[1::2], strict=True))
    found = {}
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, IndexError):  # It has ended meanwhile.
            found[int(pid)] = int(files.read(f"/proc/{pid}/stat").rpartition(b")")[2].split()[1])
    return found


def _arguments(pid: int) -> list[str]:
    if not os.path.isdir(PROC):
        return _ps("-ww", "-o", "args=", "-p", str(pid)).split()
    with suppress(OSError):
        return os.fsdecode(files.read(f"/proc/{pid}/cmdline")).split("\0")[:-1]
    return []


def callers(program: str) -> Iterator[list[str]]:
    """The command line of each process above us that runs this program, the nearest first."""
    parents, pid = _parents(), os.getppid()
    while pid in parents:
        if (words := _arguments(pid)) and os.path.basename(words[0]) == program:
            yield words
        pid = parents.pop(pid)


def _end_descendants(spared: Container[int]) -> None:
    parents, descendants = _parents(), [os.getpid()]
    for parent in descendants:
        descendants += [pid for pid in parents if parents[pid] == parent and pid not in spared]
    for pid in descendants[1:]:
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTimeError after that long, and end every process that the block started.

    A process group would be simpler, but ssh could not ask for a passphrase from one.
    """
    older = _parents()

    def expire(*_: object) -> None:
        _end_descendants(older)
        raise OutOfTimeError

    earlier = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
