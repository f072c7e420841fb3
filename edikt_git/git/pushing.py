"""Reading the command line of a `git push`, which git does not pass to the pre-push hook."""

import re
from collections.abc import Iterable, Sequence

WITH_VALUE = re.compile(r"-[a-np-z46]*o|--(push-option|repo|receive-pack|exec|recurse-submodules)").fullmatch
# Short options may be bundled, and a long one may be cut short.
DRY = re.compile(r"-[a-np-z46]*n.*|--dr(y(-(r(un?)?)?)?)?").fullmatch


def dry_run(commands: Iterable[Sequence[str]]) -> bool:
    """Whether the first `git push` among these is a dry run. An alias shows up as the command it runs."""
    for words in commands:
        if "push" in words:
            dry, rest = False, iter(words[words.index("push") + 1 :])
            while (word := next(rest, "--")) != "--":
                dry = bool(DRY(word)) or (dry and not word.startswith("--no-dr"))
                if WITH_VALUE(word):
                    next(rest, "")
            return dry
    return False
