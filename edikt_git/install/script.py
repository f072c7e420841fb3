"""Our lines in a hook file. Other tools add to that file and copy it, so we change no other lines."""

import os
import re
import shlex
import sys
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from edikt_git import files

MARK = "# Written by `edikt-git install`, and removed by `edikt-git uninstall`."
END = "# End of edikt-git's lines ({sum}). Lines below run once its check has passed."
# Stands for git's common folder in a path, so that the path works after a move and in every worktree.
COMMON = "$edikt_common/"
START = """\
edikt_hook={name}
edikt_earlier={earlier}
edikt_common=${{GIT_DIR:-.git}}
if [ -f "$edikt_common/commondir" ] && read -r edikt_line <"$edikt_common/commondir"; then
  edikt_common=$edikt_common/$edikt_line
fi
[ -d "$edikt_common/objects" ] || edikt_common=$(git rev-parse --git-common-dir)
case $edikt_earlier in '$edikt_common/'*) edikt_earlier=$edikt_common/${{edikt_earlier#*/}} ;; esac
# A tool that renamed or copied this file may be the earlier hook, and must not be called in a circle.
case $0 in
  *hooks/"$edikt_hook") [ ! "$0" -ef "$edikt_earlier" ] || edikt_earlier= ;;
  *.legacy) ! grep -qs hook-impl "$edikt_earlier" || edikt_earlier= ;;
  *) [ "${{EDIKT_CALLING-}}" != "$PWD $edikt_earlier" ] || edikt_earlier= ;;
esac
"""
EARLIER = '[ ! -x "$edikt_earlier" ] || EDIKT_CALLING="$PWD $edikt_earlier" "$edikt_earlier" "$@" || {stop}\n'
KEEP_INPUT = """\
edikt_input=$(cat)
edikt_rewind() {
  [ -z "$edikt_input" ] || exec <<END
$edikt_input
END
}
"""
REWIND = "edikt_rewind\n"
SHORTCUT = """\
edikt_skip=
[ ! -f "$edikt_common/edikt/shortcut.sh" ] || . "$edikt_common/edikt/shortcut.sh"
"""
# The shell reads a byte at a time, so a long message is left to grep.
TRAILER = """\
edikt_skip=1 edikt_lines=0
while read -r edikt_line || [ -n "$edikt_line" ]; do
  case $edikt_line in *[Ee][Dd][Ii][Kk][Tt]-*) edikt_skip= && break ;; esac
  if [ $((edikt_lines += 1)) -gt 40 ]; then ! grep -qi edikt-witness "$1" || edikt_skip=; break; fi
done <"$1"
"""
BEFORE_CHECK = {
    "pre-commit": SHORTCUT,
    "commit-msg": TRAILER,
    "post-commit": SHORTCUT,
    "pre-push": f"edikt_skip=\n{REWIND}",
}
CHECK = """\
if [ "$edikt_skip" = 1 ]; then :
elif [ -x "$edikt_python" ]; then "$edikt_python" -P -m edikt_git hook {name} "$@"
elif command -v edikt-git >/dev/null; then edikt-git hook {name} "$@"
else
  echo "edikt-git: $edikt_python is gone, and edikt-git is not on PATH." \\
    "Install it, then run 'edikt-git install'." >&2
  false
fi || {stop}
"""
READ_INPUT = ("pre-push", "post-rewrite")
CLOSING_LINE = re.compile(r"^# End of edikt-git's lines \((\w+)\).*(?:\n|\Z)", re.M)
SETTING = re.compile(r"^edikt_(earlier|python|hook)=(.*)\n", re.M)
UNCLOSED = "has no comment that says where our lines end"


class Script(NamedTuple):
    """A hook file that holds our lines."""

    above: str
    ours: str
    below: str

    @property
    def additions(self) -> bool:
        return bool(re.sub(r"\A#!.*", "", self.above).strip() or self.below.strip())

    @property
    def closed(self) -> bool:
        """Without our closing comment, `ours` is the whole rest of the file and may hold the user's lines."""
        return bool(CLOSING_LINE.search(self.ours))

    @property
    def edited(self) -> bool:
        last = CLOSING_LINE.search(self.ours)
        return not last or _checksum(self.ours[: last.start()]) != last[1]

    def setting(self, key: str) -> str:
        with suppress(ValueError):
            return "".join(shlex.split(dict(SETTING.findall(self.ours)).get(key, "")))
        return ""

    @property
    def earlier(self) -> str:
        """The user's hook that this file runs first, by a path from the top of the work tree or from COMMON."""
        return self.setting("earlier")


def read(path: str) -> Script | None:
    """None unless the file holds our lines. A symbolic link counts as the user's, even if it leads to ours."""
    with suppress(OSError):
        above, mark, rest = os.fsdecode(files.read(path)).partition(MARK)
        if mark and not os.path.islink(path):
            end = last.end() if (last := CLOSING_LINE.search(rest)) else len(rest)
            return Script(above, mark + rest[:end], rest[end:])
    return None


def lines(name: str, earlier: str, check: bool) -> str:
    """Run the earlier hook, and then our check if one is wanted."""
    stop = "exit" if name != "post-commit" else ":"  # A failure cannot undo the commit, so go on.
    body = f"{MARK}\n" + START.format(name=shlex.quote(name), earlier=shlex.quote(earlier))
    if name in READ_INPUT:
        body += KEEP_INPUT + REWIND
    body += EARLIER.format(stop=stop)
    if check:
        body += f"edikt_python={shlex.quote(sys.executable)}\n"
        body += BEFORE_CHECK[name] + CHECK.format(name=name, stop=stop)
    if name in READ_INPUT:
        body += REWIND
    return body + END.format(sum=_checksum(body)) + "\n"


def _checksum(text: str) -> str:
    """A checksum that shows edits to our lines. Their settings and line ends do not count."""
    return f"{crc32(os.fsencode(SETTING.sub('', text.replace(chr(13), '')))):08x}"
