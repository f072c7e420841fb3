"""Globs matched one folder at a time, so that a walk can skip what they cannot reach."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from edikt_git.model import EdiktError

Segments = tuple[str, ...]
MAX_EXPANSIONS = 1000
WILD = frozenset("*?[\\")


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
            found = self._files[name] = _ends(self.include, name) and not _ends(self.exclude, name)
        return found


_globs = cache(Globs)


@cache
def globs(patterns: tuple[str, ...]) -> Globs:
    """With no glob that includes, every path that is not excluded matches."""
    include = [p for p in patterns if not p.startswith("!")] or ["**"]
    return _globs(_parse(include), _parse(p[1:] for p in patterns if p.startswith("!")))


def escape(path: str) -> str:
    return re.sub(r"([*?\[\]{}\\!])", r"\\\1", path)


def _parse(patterns: Iterable[str]) -> frozenset[Segments]:
    found = set()
    for pattern in patterns:
        for plain in _expand(pattern.strip()):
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
    import bracex

    try:
        return [str(p) for p in bracex.iexpand(pattern, keep_escapes=True, limit=MAX_EXPANSIONS)]
    except (bracex.ExpansionLimitException, RecursionError):
        raise EdiktError(f"the glob {pattern[:80]} has more than {MAX_EXPANSIONS} alternatives") from None


def _skip_stars(states: Iterable[Segments]) -> frozenset[Segments]:
    """`**/` may stand for no folder at all."""
    found = set()
    for state in states:
        found.add(state)
        while len(state) > 1 and state[0] == "**":
            state = state[1:]
            found.add(state)
    return frozenset(found)


def _enter(states: frozenset[Segments], name: str) -> frozenset[Segments]:
    staying = [s for s in states if s[0] == "**"]
    moving = [s[1:] for s in states if len(s) > 1 and s[0] != "**" and _segment(s[0])(name)]
    return _skip_stars(staying + moving)


def _ends(states: frozenset[Segments], name: str) -> bool:
    return any(len(state) == 1 and _segment(state[0])(name) for state in states)


@cache
def _segment(pattern: str) -> Callable[[str], object]:
    if WILD.isdisjoint(pattern):
        return pattern.__eq__
    head, star, tail = pattern.partition("*")
    if star and WILD.isdisjoint(head + tail):  # The usual shape, which needs no regex compiled.
        return lambda name: name.startswith(head) and name[len(head) :].endswith(tail)
    from fnmatch import translate

    # fnmatch has no backslash escape and spells a negated class only with "!".
    spelled = re.sub(r"\\([*?\[])|\\(.)|\[\^", lambda m: f"[{m[1]}]" if m[1] else m[2] or "[!", pattern)
    return re.compile(translate(spelled)).match
