"""Putting our hooks in place beside those that are there, and taking them out again."""

import os
import shlex
import sys
from contextlib import suppress

from edikt_git import files
from edikt_git.git.repo import Repo
from edikt_git.model import REFUSED, EdiktError

NAMES = ("pre-commit", "commit-msg", "post-commit", "pre-push")
MARK = "# Written by `edikt-git install`, and removed by `edikt-git uninstall`."
# An earlier hook keeps its name and depth, with links to its neighbours, since many find their parts by $0.
EARLIER = ".before-edikt"
SAVED_PATH = "edikt.hooksPath"
SHIM = """\
#!/bin/sh
{mark}
earlier={earlier}
# pre-commit refuses to start itself, as it would if it has since been installed over this file.
[ -n "$PRE_COMMIT_RUNNING_LEGACY" ] && grep -qs hook-impl "$earlier" && earlier=
{steps}
python={python}
[ -x "$python" ] && exec "$python" -P -m edikt_git hook {name} "$@"
exec edikt-git hook {name} "$@"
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
FRAMEWORKS = {
    "pre-commit": (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml"),
    "lefthook": ("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", "lefthook.toml"),
    "husky": (".husky",),
}


def folder(repo: Repo) -> str:
    return os.path.normpath(repo.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))


def ours(path: str) -> bool:
    with suppress(OSError):
        return MARK.encode() in files.read(path)
    return False


def active(repo: Repo, name: str) -> bool:
    """Whether git reaches our hook, itself or as the one that pre-commit found and kept."""
    path = os.path.join(folder(repo), name)
    return any(ours(file) and os.access(file, os.X_OK) for file in (path, f"{path}.legacy"))


def frameworks(repo: Repo) -> dict[str, str]:
    """Each framework in use, with its config."""
    return {
        name: file
        for name, names in FRAMEWORKS.items()
        for file in names
        if os.path.exists(os.path.join(repo.root, file))
    }


def _shared(repo: Repo, hooks: str) -> bool:
    scope = repo.config("core.hooksPath", "--show-scope").partition("\t")[0]
    homes = tuple(os.path.realpath(home) + os.sep for home in (repo.root, repo.common_dir))
    return scope in ("global", "system") or not os.path.realpath(hooks).startswith(homes)


def install(repo: Repo) -> list[str]:
    hooks = folder(repo)
    if _shared(repo, hooks):
        raise EdiktError(
            f"the hooks folder {hooks} may serve other repositories, so nothing was written to it. Call "
            f'`edikt-git hook NAME "$@"` from its {", ".join(NAMES)}; or give this repository its own with '
            "`git config core.hooksPath .git/hooks`, and install again.",
            REFUSED,
        )
    paths = [os.path.join(hooks, name) for name in NAMES]
    if (
        os.path.realpath(hooks).startswith(repo.root + os.sep)
        and repo.git("ls-files", "--", *(os.path.realpath(hooks) + os.sep + name for name in NAMES))
        and not all(map(ours, paths))
    ):
        hooks = _step_in_front(repo, hooks)
    said, committed = [], repo.config(SAVED_PATH)
    for name in NAMES:
        path = os.path.join(hooks, name)
        path = f"{path}.legacy" if ours(f"{path}.legacy") else path
        if os.path.lexists(path) and not ours(path):
            aside = _set_aside(hooks, name)
            said.append(f"Your {name} hook still runs first, from {os.path.relpath(aside, repo.root)}.")
        earlier = shlex.quote(f"{committed}/{name}") if committed else f'"${{0%/*}}{EARLIER}/{name}"'
        shim = SHIM.format(
            mark=MARK, earlier=earlier, steps=STEPS[name], python=shlex.quote(sys.executable), name=name
        )
        files.write(path, os.fsencode(shim), 0o777)
    return [f"Installed {', '.join(NAMES)} in {os.path.relpath(hooks, repo.root)}.", *said]


def _step_in_front(repo: Repo, committed: str) -> str:
    """Committed hooks are the user's files. They stay as they are, and a folder of ours calls them."""
    given, hooks = repo.config("core.hooksPath") or committed, os.path.join(repo.home, "hooks")
    for name in set(os.listdir(committed)) - set(NAMES):
        forward = (
            f'#!/bin/sh\n{MARK}\nhook={shlex.quote(f"{given}/{name}")}\n[ ! -x "$hook" ] || exec "$hook" "$@"\n'
        )
        files.write(os.path.join(hooks, name), os.fsencode(forward), 0o777)
    repo.git("config", SAVED_PATH, given)
    repo.git("config", "core.hooksPath", hooks)
    return hooks


def _set_aside(hooks: str, name: str) -> str:
    aside = hooks + EARLIER
    target = os.path.join(aside, name)
    if os.path.lexists(target):
        if files.read(target) != files.read(os.path.join(hooks, name)):
            raise EdiktError(
                f"{os.path.join(hooks, name)} and {target} are both yours; keep one, and install again", REFUSED
            )
        return target
    os.makedirs(aside, exist_ok=True)
    for other in set(os.listdir(hooks)) - set(os.listdir(aside)) - set(NAMES):
        if not other.endswith(".sample"):
            os.symlink(os.path.join("..", os.path.basename(hooks), other), os.path.join(aside, other))
    os.rename(os.path.join(hooks, name), target)
    return target


def uninstall(repo: Repo) -> list[str]:
    hooks, said = folder(repo), []
    if _shared(repo, hooks):
        return []
    aside = hooks + EARLIER
    for name in os.listdir(hooks) if os.path.isdir(hooks) else ():
        if ours(path := os.path.join(hooks, name)):
            os.unlink(path)
            said.append(f"Removed {name}.")
            if os.path.lexists(earlier := os.path.join(aside, name.removesuffix(".legacy"))) and name in NAMES:
                os.rename(earlier, path)
                said.append(f"Put your {name} hook back.")
    for name in os.listdir(aside) if os.path.isdir(aside) else ():
        if name not in NAMES and os.path.islink(link := os.path.join(aside, name)):
            os.unlink(link)
    with suppress(OSError):
        os.rmdir(aside)
    if saved := repo.config(SAVED_PATH):
        repo.git("config", "core.hooksPath", saved)
        repo.git("config", "--unset", SAVED_PATH)
    return said
