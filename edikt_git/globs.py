"""Globs matched one folder at a time, so that a walk can skip folders in which nothing can match."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from edikt_git.errors import EdiktError

Segments = tuple[str, ...]
MAX_EXPANSIONS = 1000
WILD = frozenset("*?[\\")
PIECE = r"(?s)\*+|\[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]])*+\]|\\?."
CLASSES = {
    "alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": r" \t", "cntrl": r"\0-\x1f\x7f", "digit": "0-9",
    "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~", "space": r" \t\n\r",
    "upper": "A-Z", "xdigit": "0-9a-fA-F",
}  # fmt: skip


class Globs:
    """A set of globs as seen from inside one folder. Any `!` glob wins over the others."""

    def __init__(self, include: frozenset[Segments], exclude: frozenset[Segments]) -> None:
        self.include, self.exclude = include, exclude
        self.nothing = not include or ("**",) in exclude
        self.everything = ("**",) in include and not exclude
        self._folders: dict[str, Globs] = {}
        self._files: dict[str, bool] = {}

    def folder(self, path: str) -> "Globs":
        if self.nothing or self.everything:
            return self
        if (found := self._folders.get(path)) is None:
            name, _, rest = path.partition("/")
            if rest:
                found = self.folder(name).folder(rest)
            else:
                found = _globs(_enter(self.include, name), _enter(self.exclude, name))
            self._folders[path] = found
        return found

    def matches(self, path: str) -> bool:
        if self.nothing or self.everything:
            return not self.nothing
        folder, _, name = path.rpartition("/")
        if folder:
            return self.folder(folder).matches(name)
        if (found := self._files.get(name)) is None:
            found = self._files[name] = _matches_file(self.include, name) and not _matches_file(
                self.exclude, name
            )
        return found

    def reaches(self, name: str) -> bool:
        """Whether this file, or anything in a folder of this name, may match."""
        return self.matches(name) or not self.folder(name).nothing

    def among(self, paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(self.matches, paths))


_globs = cache(Globs)


@cache
def globs(patterns: tuple[str, ...]) -> Globs:
    """With no glob that includes, every path that is not excluded matches."""
    include = [p for p in patterns if not p.startswith("!")] or ["**"]
    return _globs(_parse(include), _parse(p[1:] for p in patterns if p.startswith("!")))


def escape(path: str) -> str:
    return re.sub(r"([*?\[\]{}\\!]|\A\s|\s\Z)", r"\\\1", path)


def _parse(patterns: Iterable[str]) -> frozenset[Segments]:
    found = set()
    for pattern in patterns:
        for plain in _expand(pattern.lstrip() if pattern[-2:-1] == "\\" else pattern.strip()):
            segments = tuple(part for part in plain.split("/") if part not in ("", "."))
            folder = not segments or plain.endswith("/")
            if not folder:
                found.add(segments)
            # As in a git pathspec, a plain name also stands for the folder of that name.
            if folder or WILD.isdisjoint(plain):
                found.add((*segments, "**"))
    return _skip_stars(found)


def _expand(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    import bracex  # Slow to import, and few globs have braces.

    try:
        return [str(p) for p in bracex.iexpand(pattern, keep_escapes=True, limit=MAX_EXPANSIONS)]
    except (bracex.ExpansionLimitException, RecursionError):
        raise EdiktError(f"the glob {pattern[:80]} has more than {MAX_EXPANSIONS} alternatives") from None


def _skip_stars(patterns: Iterable[Segments]) -> frozenset[Segments]:
    """Also each glob without its leading `**/`, which may match no folder at all."""
    found = set()
    for segments in patterns:
        found.add(segments)
        while len(segments) > 1 and segments[0] == "**":
            segments = segments[1:]
            found.add(segments)
    return frozenset(found)


def _enter(patterns: frozenset[Segments], name: str) -> frozenset[Segments]:
    """What is left to match of each glob, inside the folder of this name."""
    staying = [s for s in patterns if s[0] == "**"]
    moving = [s[1:] for s in patterns if len(s) > 1 and s[0] != "**" and _name_matcher(s[0])(name)]
    return _skip_stars(staying + moving)


def _matches_file(patterns: frozenset[Segments], name: str) -> bool:
    return any(len(segments) == 1 and _name_matcher(segments[0])(name) for segments in patterns)


@cache
def _name_matcher(pattern: str) -> Callable[[str], object]:
    if WILD.isdisjoint(pattern):
        return pattern.__eq__
    head, star, tail = pattern.partition("*")
    if star and WILD.isdisjoint(head + tail):  # The usual shape, which needs no regex compiled.
        return lambda name: name.startswith(head) and name[len(head) :].endswith(tail)
    runs = [""]  # A regex for each part between stars.
    for piece in re.findall(PIECE, pattern):
        if piece[0] == "*":
            runs.append("")
        elif piece[0] == "[" and len(piece) > 1:
            runs[-1] += _character_class(piece[1:-1])
        else:
            runs[-1] += "." if piece == "?" else re.escape(piece[-1])
    # Atomic groups keep matching linear: the first place where a middle part fits is as good as any.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return re.compile(runs[0] + middle + (f".*{runs[-1]}" if runs[1:] else ""), re.S).fullmatch


def _character_class(inside: str) -> str:
    """A regex for one character of a `[...]`."""
    negated, members = inside[0] in "!^", ""
    listed = inside[1:] if negated else inside
    for name, low, high in re.findall(r"(?s)\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", listed):
        members += CLASSES.get(name, "") if name else f"{re.escape(low)}-{re.escape(max(low, high))}"
    if not members:
        return "(?!)"
    return f"[^{members}]" if negated else f"[{members}]"
