"""The only code that starts a project's program, or knows the platform's processes."""

import os
from contextlib import suppress

from edikt_git import files


def caller_arguments() -> list[bytes]:
    """The command line of the process that started us, where the platform shows it."""
    with suppress(OSError):
        return files.read(f"/proc/{os.getppid()}/cmdline").split(b"\0")
    return []
