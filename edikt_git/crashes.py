"""The log of faults in edikt-git itself."""

import io
import os
import sys
from contextlib import redirect_stderr

from edikt_git import files


def log_crash(error: BaseException) -> list[str]:
    """Write the traceback to the log. Returns the message for the user."""
    path = os.path.join(files.cache_home(), "crash.log")
    said = f"edikt-git: crashed, so nothing was decided: {error!r:.300}"
    with redirect_stderr(io.StringIO()) as traceback:  # The module traceback would slow every commit.
        sys.__excepthook__(type(error), error, error.__traceback__)
    try:
        files.write(path, traceback.getvalue().encode(errors="replace"), 0o600)
    except OSError as failure:
        return [said, f"Its traceback could not be kept: {files.explain(failure)}"]
    return [said, f"That is a fault in edikt-git. Please report it, with {path}"]
