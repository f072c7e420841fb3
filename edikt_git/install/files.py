"""Putting our hooks in place beside those that are there, and taking them out again."""

import os
import shlex
import sys
from contextlib import suppress

from edikt_git import files
from edikt_git.errors import REFUSED, USAGE, EdiktError
from edikt_git.git.repo import Repo
from edikt_git.install import detect
from edikt_git.install.detect import EARLIER, MARK, NAMES, SAVED_PATH, ours

SHIM = """\
#!/bin/sh
{mark}
earlier={earlier}
# pre-commit or prek, installed again over this file, is the caller, and refuses to start itself.
case $0 in *.legacy) grep -qs hook-impl "$earlier" && earlier= ;; esac
{steps}
python={python}
[ -x "$python" ] && exec "$python" -P -m edikt_git hook {name} "$@"
command -v edikt-git >/dev/null && exec edikt-git hook {name} "$@"
echo "edikt-git: $python is gone, and edikt-git is not on PATH. Install it, then run 'edikt-git install'." >&2
exit 1
"""
FORWARD = """\
#!/bin/sh
{mark}
hook={hook}
[ ! -x "$hook" ] || exec "$hook" "$@"
"""
RUN_EARLIER = 'if [ -x "$earlier" ]; then "$earlier" "$@" || exit; fi'
STEPS = {
    "pre-commit": RUN_EARLIER,
    "commit-msg": f'{RUN_EARLIER}\ngrep -qi edikt-witness "$1" || exit 0',
    "post-commit": '[ -x "$earlier" ] && "$earlier" "$@"',
    "pre-push": """\
refs=$(cat)
if [ -x "$earlier" ]; then { [ -z "$refs" ] || printf '%s\\n' "$refs"; } | "$earlier" "$@" || exit; fi
exec <<END
$refs
END""",
}
# Forwarded even if they are absent today, since a pull may bring one.
USUAL = ("prepare-commit-msg", "pre-merge-commit", "pre-rebase", "post-checkout", "post-merge", "post-rewrite")


def install(repo: Repo) -> list[str]:
    if repo.bare:
        raise EdiktError("a bare repository makes no commits; call `edikt-git hook pre-receive` there", USAGE)
    _step_back(repo)
    hooks, said = repo.hooks_folder(), []
    if _shared(repo, hooks):
        own = shlex.quote(os.path.join(repo.common_dir, "hooks"))
        raise EdiktError(
            f"the hooks folder {hooks} may serve other repositories, so nothing was written to it.\n"
            f'Call `edikt-git hook NAME "$@"` from its {", ".join(NAMES)}.\n'
            f"Or stop using it here with `git config core.hooksPath {own}`, and run `edikt-git install`.",
            REFUSED,
        )
    # pre-commit and prek are not counted: they leave the work to our hook, which sees more.
    served = {
        name: route
        for name in NAMES
        for route in detect.others(repo, name)
        if route not in ("pre-commit", "prek") and not detect.own_hook(repo, name)
    }
    names = [name for name in NAMES if name not in served]
    theirs = _step_in_front(repo, hooks, names) if _must_stay(repo, hooks, names) else ""
    if theirs:
        said.append(f"The hooks in {theirs} are untouched and run first; core.hooksPath now names ours.")
        hooks = repo.hooks_folder()
    for name in names:
        path = os.path.join(hooks, name)
        path = detect.own_hook(repo, name) or path
        if os.path.lexists(path) and not ours(path):
            aside = os.path.relpath(target := _set_aside(hooks, name), repo.root)
            runs = (
                "still runs first, from" if os.access(target, os.X_OK) else "is not executable, and is kept at"
            )
            said.append(f"Your {name} hook {runs} {aside}.")
        earlier = shlex.quote(f"{theirs}/{name}") if theirs else f'"${{0%/*}}{EARLIER}/{name}"'
        shim = SHIM.format(
            mark=MARK, earlier=earlier, steps=STEPS[name], python=shlex.quote(sys.executable), name=name
        )
        files.write(path, os.fsencode(shim), 0o777)
    said += [f"{name} already runs edikt-git, through {route}." for name, route in served.items()]
    return [f"Installed {', '.join(names)} in {os.path.relpath(hooks, repo.root)}."] * bool(names) + said


def uninstall(repo: Repo) -> list[str]:
    said = ["Removed our hooks, and put core.hooksPath back."] if _step_back(repo) else []
    if _shared(repo, hooks := repo.hooks_folder()):
        return said
    aside = hooks + EARLIER
    for name in _listing(hooks):
        if ours(path := os.path.join(hooks, name)):
            os.unlink(path)
            said.append(f"Removed {name}.")
            # A framework may have renamed ours, as it would have renamed the user's.
            if os.path.lexists(earlier := os.path.join(aside, hook := name.partition(".")[0])):
                if hook != name and "hook-impl" in detect.text(earlier):  # pre-commit has written it anew.
                    os.unlink(earlier)
                else:
                    os.rename(earlier, path)
                    said.append(f"Put your {hook} hook back.")
    for name in _listing(aside):
        if name in NAMES:
            kept = os.path.relpath(os.path.join(aside, name), repo.root)
            said.append(f"Something else has replaced our {name} hook, so your earlier one stays at {kept}.")
        elif os.path.islink(link := os.path.join(aside, name)):
            os.unlink(link)
    with suppress(OSError):
        os.rmdir(aside)
    return said


def _listing(path: str) -> list[str]:
    return sorted(os.listdir(path)) if os.path.isdir(path) else []


def _inside(path: str, home: str) -> bool:
    return (os.path.realpath(path) + os.sep).startswith(os.path.realpath(home) + os.sep)


def _shared(repo: Repo, hooks: str) -> bool:
    scope = repo.config("core.hooksPath", "--show-scope").partition("\t")[0]
    return scope in ("global", "system") or not (_inside(hooks, repo.root) or _inside(hooks, repo.common_dir))


def _must_stay(repo: Repo, hooks: str, names: list[str]) -> bool:
    """Whether a hook in our way is a file of the work tree, or the script that other hooks link to."""
    taken = [path for name in names if os.path.lexists(path := os.path.join(hooks, name)) and not ours(path)]
    links = (path for name in _listing(hooks) if os.path.islink(path := os.path.join(hooks, name)))
    targets = {os.path.normpath(os.path.join(hooks, os.readlink(link))) for link in links}
    return bool(taken) and (not _inside(hooks, repo.common_dir) or not targets.isdisjoint(taken))


def _step_in_front(repo: Repo, theirs: str, names: list[str]) -> str:
    """Their hooks stay as they are, and a folder of ours calls them. Returns the path it calls them by."""
    given = repo.config("core.hooksPath")
    called = os.path.expanduser(given) or theirs
    for name in {*_listing(theirs), *USUAL, *NAMES} - set(names):
        if "." not in name:
            forward = FORWARD.format(mark=MARK, hook=shlex.quote(f"{called}/{name}"))
            files.write(os.path.join(repo.home, "hooks", name), os.fsencode(forward), 0o777)
    repo.set_config(SAVED_PATH, given or theirs)
    repo.set_config("core.hooksPath", os.path.join(repo.home, "hooks"))
    return called


def _step_back(repo: Repo) -> bool:
    """Undo `_step_in_front`, unless core.hooksPath has been given another value since."""
    if not (saved := repo.config(SAVED_PATH)):
        return False
    if repo.config("core.hooksPath").endswith(os.path.join("edikt", "hooks")):
        repo.set_config("core.hooksPath", None)
        if repo.hooks_folder() != saved:
            repo.set_config("core.hooksPath", saved)
    repo.set_config(SAVED_PATH, None)
    for name in _listing(hooks := os.path.join(repo.home, "hooks")):
        if ours(path := os.path.join(hooks, name)):
            os.unlink(path)
    return True


def _set_aside(hooks: str, name: str) -> str:
    aside, path = hooks + EARLIER, os.path.join(hooks, name)
    if os.path.lexists(target := os.path.join(aside, name)):
        if files.read(target) != files.read(path):
            raise EdiktError(f"{path} and {target} are both yours; keep one, and install again", REFUSED)
        return target
    os.makedirs(aside, exist_ok=True)
    for other in set(os.listdir(hooks)) - set(os.listdir(aside)) - set(NAMES):
        if not other.endswith(".sample"):
            os.symlink(os.path.join("..", os.path.basename(hooks), other), os.path.join(aside, other))
    os.rename(path, target)
    return target
