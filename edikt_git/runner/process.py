"""Running a program with limits on its time and output, and ending it when we end."""

import os
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, NamedTuple, TypeVar

from edikt_git.git.repo import scrubbed_environment
from edikt_git.model import Watch

T = TypeVar("T")
HEAD, TAIL = 4096, 1 << 20
TIMED_OUT = -1
# A wrapper that kills the program's process group once our pipe to it closes, even after `kill -9` of us.
WRAPPER = 'exec 9<&0 0<"$1"; shift; ( (read -r _ <&9; kill -KILL 0) >/dev/null 2>&1 & ); exec "$@" 9<&-'

_open_pipes: set[IO[bytes]] = set()


class Stream:
    """The start and the end of an output of any length."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self.head = b""
        self._kept = bytearray()
        self.reader = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self.reader.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(1 << 16):
                self.head += chunk[: HEAD - len(self.head)]
                self._kept += chunk
                del self._kept[:-TAIL]

    @property
    def tail(self) -> bytes:
        return bytes(self._kept)


class Finished(NamedTuple):
    code: int
    ms: int
    stdout: Stream
    stderr: Stream


def execute(
    argv: list[str], cwd: str, timeout: float, env: Mapping[str, str] = {}, stdin: str = os.devnull
) -> Finished:
    """`stdin` is a path. Given an empty file or pipe, and not the null device, `rg` would search that."""
    started = time.monotonic()
    process = subprocess.Popen(
        ["bash", "-c", WRAPPER, "edikt-git", stdin, *argv],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=cwd,
        env={**scrubbed_environment(), **env},
        start_new_session=True,
    )
    assert process.stdin and process.stdout and process.stderr
    _open_pipes.add(process.stdin)
    stdout, stderr = Stream(process.stdout), Stream(process.stderr)
    # Popen.wait(timeout) polls, which would add up to 50 ms to every command.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    try:
        waiter.join(timeout)
        code = process.returncode
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, 9)
        _open_pipes.discard(process.stdin)
        process.stdin.close()
    waiter.join()
    ms = round((time.monotonic() - started) * 1000)
    for stream in (stdout, stderr):
        stream.reader.join(1)  # A daemon that left the group may keep the pipe open forever.
    if code is None:
        code = TIMED_OUT
    elif code < 0:  # Killed by a signal, which shells report in this way.
        code = 128 - code
    return Finished(code, ms, stdout, stderr)


def kill_all() -> None:
    """For Ctrl-C, which our programs do not receive, since each has its own session."""
    for pipe in list(_open_pipes):
        pipe.close()


def in_parallel(tasks: Sequence[tuple[str, Callable[[], T]]], jobs: int, watch: Watch) -> list[T]:
    """Each task has a name to show while it runs. Importing concurrent.futures would slow every tick."""
    waiting, ended = deque(enumerate(tasks)), SimpleQueue[Exception | None]()
    results: dict[int, T] = {}

    def work() -> None:
        with suppress(IndexError):
            while True:
                number, (_, task) = waiting.popleft()
                try:
                    results[number] = task()
                    ended.put(None)
                except Exception as error:
                    ended.put(error)

    workers = [threading.Thread(target=work) for _ in tasks[:jobs]]
    try:
        for worker in workers:
            worker.start()
        for done in range(len(tasks)):
            watch(done, len(tasks), next((name for n, (name, _) in enumerate(tasks) if n not in results), ""))
            if error := ended.get():
                raise error
        watch(len(tasks), len(tasks), "")
    except BaseException:
        waiting.clear()
        kill_all()
        raise
    finally:
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join()
    return [results[number] for number in range(len(tasks))]
