"""The program's entry point."""

import gc
import sys


def run() -> None:
    # Looking for garbage among the imports, and again on the way out, is a tenth of a hook's time.
    gc.set_threshold(100_000)
    try:
        from edikt_git.cli import main

        code = main()
    except KeyboardInterrupt:  # During the imports, or a second one.
        code = 130
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    run()
