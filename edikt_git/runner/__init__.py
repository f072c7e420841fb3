"""The only code that starts a project's program, or knows the platform's processes."""

import os
from contextlib import suppress

from edikt_git import files

MAX_CALLERS = 6


def caller_arguments() -> list[bytes]:
    """The command line of the git that started us through a hook's shell, where the platform shows it."""
    pid = os.getppid()
    with suppress(OSError):
        for _ in range(MAX_CALLERS):
            words = files.read(f"/proc/{pid}/cmdline").split(b"\0")
            if os.path.basename(words[0]) == b"git":
                return words
            pid = int(files.read(f"/proc/{pid}/stat").rpartition(b")")[2].split()[1])
    return []
