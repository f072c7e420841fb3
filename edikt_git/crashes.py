"""The log of faults in edikt-git itself."""

import os
from traceback import format_exception

from edikt_git import files


def log_crash(error: BaseException) -> list[str]:
    """Write the traceback to the log. Returns the message for the user."""
    path = os.path.join(files.cache_home(), "crash.log")
    said = f"edikt-git: crashed, so nothing was decided: {error!r:.300}"
    try:
        files.write(path, "".join(format_exception(error)).encode(errors="replace"), 0o600)
    except OSError as failure:
        return [said, f"Its traceback could not be kept: {files.explain(failure)}"]
    return [said, f"That is a fault in edikt-git. Please report it, with {path}"]
