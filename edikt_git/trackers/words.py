"""Status words, names and titles, as every reader spells them."""

import re
from functools import lru_cache
from unicodedata import normalize

ARCHIVE = re.compile(r"[._]?(?:archived?|archives|completed|done)", re.I).fullmatch
DATES = re.compile(r"^(?:\d{4}-\d\d-\d\d[-_])+")
WORD = re.compile(r"[^\W_]+(?:[+#]+(?!\w))?")
STRUCK = re.compile(r"~~[^~]*~~")
STATUS = re.compile(r"[^\W_]+(?:[-_ ][^\W_]+)*")
# These file names say nothing about the feature, so their folder names it.
PLAIN_NAMES = ("tasks", "todo", "prd", "spec", "readme", "feature_list", "issues", "sprint-status")


def folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


def status_words(value: str) -> str:
    """The leading phrase of a status, without markup or the remark after it: `**In_Progress** (x)`."""
    found = STATUS.search(" ".join(folded(STRUCK.sub("", value)).split()))
    return found[0].replace("_", "-") if found else ""


@lru_cache(maxsize=256)
def is_done(value: str, done: tuple[str, ...]) -> bool:
    phrase = status_words(value).replace("-", " ") + " "
    if phrase.startswith(("skipped ", "cancelled ", "canceled ")):
        return False
    for word in done:
        plain = status_words(word).replace("-", " ")
        if phrase.startswith(plain + " ") if plain else word in value:
            return True
    return False


@lru_cache(maxsize=4096)
def plain(title: str) -> str:
    """A title apart from its case, quotes, markup and spacing."""
    return " ".join(WORD.findall(folded(title))) or title


def slug(title: str) -> str:
    return "-".join(WORD.findall(folded(title[:200]))[:5])[:40].rstrip("-") or "item"


@lru_cache(maxsize=64)
def feature(path: str) -> str:
    """The name that a path gives to the work in it, which is the same in an archive."""
    *folders, name = [DATES.sub("", part) for part in path.split("/")]
    stem = name.partition(".edikt.")[0] if ".edikt." in name else name.rpartition(".")[0] or name
    named = [folder for folder in folders if not ARCHIVE(folder)]
    return named[-1] if named and stem.casefold() in PLAIN_NAMES else stem


def unnumbered(key: str) -> str:
    """`1-2-user-login` without the part that changes on renumbering."""
    return re.sub(r"^(?:\d+[a-z]?[-.])++(?=.)", "", key)
