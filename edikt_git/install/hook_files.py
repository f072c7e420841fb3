"""Putting our hooks in place beside those that are there, and taking them out again."""

import os
import shlex
from contextlib import suppress

from edikt_git import files
from edikt_git.errors import REFUSED, USAGE, EdiktError
from edikt_git.git.repo import Repo
from edikt_git.install import detect, health, script, wrap
from edikt_git.install.detect import EARLIER, NAMES, SAVED_PATH, inside, listing
from edikt_git.install.script import COMMON

# Forwarded even if they are absent today, since a pull may bring one. The rest of git's hooks either run
# on every command or change what git does by being there.
USUAL = (
    *("prepare-commit-msg", "pre-merge-commit", "pre-rebase", "post-checkout", "post-merge", "post-rewrite"),
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-auto-gc", "sendemail-validate"),
)


def install(repo: Repo) -> list[str]:
    if repo.bare:
        raise EdiktError("a bare repository makes no commits; call `edikt-git hook pre-receive` there", USAGE)
    wrap.refuse_unmanaged_folder(repo)
    said: list[str] = []
    if _shared(repo, hooks := repo.hooks_folder()):
        own = shlex.quote(wrap.folder(repo))
        raise EdiktError(
            f"the hooks folder {hooks} may serve other repositories, so nothing was written to it.\n"
            f'Call `edikt-git hook NAME "$@"` from its {", ".join(NAMES)}.\n'
            f"Or stop using it here with `git config core.hooksPath {own}`, and run `edikt-git install`.",
            REFUSED,
        )
    if not inside(hooks, repo.common_dir) and any(not script.read(path) for path in detect.hook_files(hooks)):
        _drop_uncommitted(repo, hooks)
    theirs = wrap.theirs(repo)
    # pre-commit and prek are not counted: they leave the work to our hook, which sees more.
    served = {
        name: route
        for name in NAMES
        for route in detect.others(repo, name)
        if route not in ("pre-commit", "prek") and (theirs or not detect.own_hook(repo, name))
    }
    names = [name for name in NAMES if name not in served]
    if not theirs and _must_stay(repo, hooks, names):
        if hooks != wrap.folder(repo) and not repo.config(SAVED_PATH):
            said += _clear(repo, wrap.folder(repo), quietly=True)
        said += wrap.step_in(repo, hooks)
        hooks, theirs = wrap.folder(repo), wrap.theirs(repo)
    if theirs:
        found = (os.path.basename(path) for path in detect.hook_files(detect.located(repo, theirs)))
        for name in sorted({*found, *USUAL, *served} - set(names)):
            said += _write(repo, hooks, name, theirs, check=False)
    for name in names:
        said += _write(repo, hooks, name, theirs, check=True)
    if names and not inside(hooks, repo.common_dir) and not os.path.isabs(repo.config("core.hooksPath")):
        said.append(
            "Each linked worktree has that folder for itself, and gets these hooks once they are committed."
        )
    said += [f"{name} already runs edikt-git, through {route}." for name, route in served.items()]
    said += [f"warning: {finding.message}. {finding.remedy}" for finding in health.skipped(repo)]
    return [f"Installed {', '.join(names)} in {os.path.relpath(hooks, repo.root)}."] * bool(names) + said


def uninstall(repo: Repo) -> list[str]:
    wrap.refuse_unmanaged_folder(repo)
    said: list[str] = []
    if repo.config(SAVED_PATH):
        said += _leave_front(repo)
    # Ours may also lie where git no longer looks, and would come back to life with that folder.
    for hooks in dict.fromkeys((wrap.folder(repo), repo.hooks_folder())):
        in_front = hooks == wrap.folder(repo) and repo.config(SAVED_PATH)
        own = hooks == wrap.folder(repo) and inside(hooks, repo.common_dir)
        if not in_front and (own or not _shared(repo, hooks)):
            said += _clear(repo, hooks)
    return said


def _write(repo: Repo, hooks: str, name: str, theirs: str, check: bool) -> list[str]:
    path, said = detect.own_hook(repo, name) or os.path.join(hooks, name), []
    found = script.read(path)
    earlier = f"{theirs}/{name}" if theirs else found.earlier if found else ""
    if os.path.lexists(path) and not found:
        if not check:  # A tool has put its own hook in place of ours.
            return []
        aside = os.path.relpath(target := _set_aside(hooks, name), repo.root)
        runs = "still runs first, from" if os.access(target, os.X_OK) else "is not executable, and is kept at"
        said.append(f"Your {name} hook {runs} {aside}.")
    kept = os.path.join(hooks + EARLIER, name)
    if inside(hooks, repo.common_dir) and (not theirs or os.path.lexists(kept)):
        earlier = COMMON + os.path.relpath(kept, repo.common_dir)
    return said + _replace(repo, path, script.lines(name, earlier, check))


def _replace(repo: Repo, path: str, lines: str) -> list[str]:
    """Put these in place of our lines, and remove a file that has nothing else left."""
    found, said = script.read(path), []
    if found and found.edited:
        copy = os.path.join(repo.home, "edited", f"{os.path.basename(path)}-{os.urandom(3).hex()}")
        files.write(copy, files.read(path))
        shown = os.path.relpath(path, repo.root)
        cause = f"Our lines in {shown} had been edited" if found.closed else f"{shown} {script.UNCLOSED}"
        said.append(
            f"{cause}, and that version is kept at {os.path.relpath(copy, repo.root)}. "
            "Lines of your own belong at the end of the hook."
        )
    found = found or script.Script("#!/bin/sh\n", "", "")
    if lines or found.additions:
        files.write(path, os.fsencode(found.above + lines + found.below), 0o777)
    else:
        os.unlink(path)
    return said


def _clear(repo: Repo, hooks: str, quietly: bool = False) -> list[str]:
    """Take our lines out of this folder's files, and put back what we set aside."""
    if hooks == wrap.folder(repo) and os.path.islink(hooks) and quietly:
        return []
    aside, said, done = hooks + EARLIER, [], []
    for file in listing(hooks):
        if not (found := script.read(path := os.path.join(hooks, file))):
            continue
        name = file.partition(".")[0]  # A framework may have renamed ours, as it would have the user's.
        kept = os.path.join(aside, name)
        if name != file and "hook-impl" in detect.text(kept):  # pre-commit has written it anew.
            os.unlink(kept)
        back = os.path.lexists(kept) and not found.additions
        earlier = "" if back else _still_at(repo, found.earlier, path)
        said += _replace(repo, path, script.lines(name, earlier, check=False) if earlier else "")
        done.append(f"Removed {'our lines from ' if os.path.exists(path) else ''}{file}.")
        if back:
            os.rename(kept, path)
            done.append(f"Put your {name} hook back.")
        elif earlier:
            done.append(f"It still runs {os.path.relpath(detect.located(repo, earlier), repo.root)} first.")
    for name in sorted(set(NAMES) & set(listing(aside))):
        if not script.read(os.path.join(hooks, name)):
            kept = os.path.relpath(os.path.join(aside, name), repo.root)
            said.append(f"Something else has replaced our {name} hook, so your earlier one stays at {kept}.")
    if set(NAMES).isdisjoint(listing(aside)):
        for name in listing(aside):
            if os.path.islink(link := os.path.join(aside, name)):
                os.unlink(link)
        with suppress(OSError):
            os.rmdir(aside)
    return said if quietly else done + said


def _still_at(repo: Repo, earlier: str, caller: str) -> str:
    """Where an earlier hook is now. For a copy of our file, it may just have gone back to its first place."""
    first = [f"{COMMON}hooks/{os.path.basename(earlier)}"] if earlier.startswith(COMMON) else []
    for place in (earlier, *first):
        if os.path.isfile(path := detect.located(repo, place)) and not os.path.samefile(path, caller):
            return place
    return ""


def _leave_front(repo: Repo) -> list[str]:
    """What others have since put into our folder would fall silent without it, so then the folder stays."""
    hooks, said = wrap.folder(repo), []
    found = {name: script.read(os.path.join(hooks, name)) for name in listing(hooks)}
    added = [name for name, file in found.items() if not file or file.additions] + listing(hooks + EARLIER)
    for name, file in found.items():
        if file:
            lines = script.lines(name.partition(".")[0], file.earlier, check=False) if added else ""
            said += _replace(repo, os.path.join(hooks, name), lines)
    if not added:
        wrap.step_back(repo)
        return ["Removed our hooks, and put core.hooksPath back.", *said]
    return [
        f"Removed our checks. {os.path.relpath(hooks, repo.root)} stays and calls your hooks, "
        f"since something else has added to it: {', '.join(dict.fromkeys(added))}.",
        *said,
    ]


def _shared(repo: Repo, hooks: str) -> bool:
    scope = repo.config("core.hooksPath", "--show-scope").partition("\t")[0]
    return scope in ("global", "system") or not (inside(hooks, repo.root) or inside(hooks, repo.common_dir))


def _drop_uncommitted(repo: Repo, hooks: str) -> None:
    """Files of ours among a project's hooks, which a linked worktree would not have."""
    tree = repo.tree(repo.resolve("HEAD") or "")
    for path in detect.hook_files(hooks):
        found = script.read(path)
        committed = repo.lookup(tree, os.path.relpath(os.path.realpath(path), repo.root))
        spare = found and not (committed or found.additions or found.edited)
        if found and spare and not _still_at(repo, found.earlier, path):
            os.unlink(path)


def _must_stay(repo: Repo, hooks: str, names: list[str]) -> bool:
    """Whether their hooks are files of the work tree, or one in our way is what other hooks link to."""
    theirs = {path for path in detect.hook_files(hooks) if not script.read(path)}
    needed = {path for name in names if not script.read(path := os.path.join(hooks, name))}
    if not inside(hooks, repo.common_dir):
        return bool(theirs and needed)
    targets = {os.path.normpath(os.path.join(hooks, os.readlink(p))) for p in theirs if os.path.islink(p)}
    return bool(theirs & needed & targets)


def _set_aside(hooks: str, name: str) -> str:
    aside, path = hooks + EARLIER, os.path.join(hooks, name)
    if os.path.lexists(target := os.path.join(aside, name)):
        if files.read(target) != files.read(path):
            raise EdiktError(f"{path} and {target} are both yours; keep one, and install again", REFUSED)
        return target
    files.make_folder(aside)
    for other in set(os.listdir(hooks)) - set(os.listdir(aside)) - set(NAMES):
        if not other.endswith(".sample"):
            os.symlink(os.path.join("..", os.path.basename(hooks), other), os.path.join(aside, other))
    os.rename(path, target)
    return target
