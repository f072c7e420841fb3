"""The program's entry point."""

import gc
import os


def run() -> None:
    # Garbage collection during the imports would take a tenth of a hook's time.
    gc.set_threshold(100_000)
    try:
        from edikt_git.cli import main

        code = main()
    except KeyboardInterrupt:  # Ctrl-C during the imports, or while main handles an earlier one.
        code = 130
    # main has flushed its output and closed what it opened. Freeing each module would only make git wait.
    os._exit(code)


if __name__ == "__main__":
    run()
