"""The index and the work tree as trees, without changing either."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from threading import Thread
from typing import NamedTuple

from msgspec.structs import replace

from edikt_git import files
from edikt_git.documents import as_text
from edikt_git.errors import CANNOT_TELL, USAGE, EdiktError
from edikt_git.git.diffs import change, diff
from edikt_git.git.repo import ALTERNATES, Repo
from edikt_git.globs import globs
from edikt_git.model import Change, Entry

PRIVATE = (
    "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.ignoreStat=false",
    "-c", "core.safecrlf=false", "-c", f"core.hooksPath={os.devnull}",
)  # fmt: skip
HASH_ONLY_ABOVE = 32 << 20


class Disk(NamedTuple):
    tree: str
    untracked: tuple[str, ...]
    sparse: bool  # The tree holds files that are not on disk.


def _index_path(repo: Repo) -> str:
    return repo.env.get("GIT_INDEX_FILE") or os.path.join(repo.git_dir, "index")


@contextmanager
def private_index(repo: Repo, copy: bool = True, dated: bool = False) -> Iterator[dict[str, str]]:
    """The environment in which git uses a throwaway index. `dated` is for comparing it with the disk."""
    if copy and repo.bare:
        raise EdiktError("this needs a work tree, and the repository is bare", USAGE)
    source = _index_path(repo)
    folder = repo.git_dir if os.access(repo.git_dir, os.W_OK) else scratch_objects(repo)
    index = os.path.join(folder, f"edikt-index-{os.urandom(6).hex()}")
    try:
        if copy and os.path.exists(source):
            stat = os.stat(source)
            files.write(index, files.read(source))
            if dated:  # git trusts a file's timestamps only if they are older than the index's own.
                os.utime(index, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        yield {"GIT_INDEX_FILE": index}
    finally:
        with suppress(OSError):
            os.unlink(index)


def scratch_objects(repo: Repo) -> str:
    """A temporary object folder, so that uncommitted content is not written to the repository."""
    if "EDIKT_SCRATCH" not in repo.env:
        folder = repo.cleanup.enter_context(files.scratch_folder("edikt-objects-"))
        files.write(os.path.join(folder, "info", "alternates"), os.fsencode(repo.objects) + b"\n")
        repo.env["EDIKT_SCRATCH"] = folder
        repo.env[ALTERNATES] = os.pathsep.join(filter(None, [repo.env.get(ALTERNATES), folder]))
        repo.stop_reader()
    return repo.env["EDIKT_SCRATCH"]


def writing_scratch(repo: Repo) -> dict[str, str]:
    return {"GIT_OBJECT_DIRECTORY": scratch_objects(repo)}


def writing_store() -> dict[str, str]:
    """Variables for writing to the repository. git would skip an object that the scratch folder has."""
    return {ALTERNATES: os.environ.get(ALTERNATES, "")}


def staged_tree(repo: Repo) -> str:
    path = _index_path(repo)
    stat = os.stat(path) if os.path.exists(path) else None
    return _tree_of_index(repo, stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns))


@lru_cache(maxsize=1)
def _tree_of_index(repo: Repo, version: object) -> str:
    """git replaces the index file at every change, so its `version` tells whether the last answer holds."""
    with private_index(repo) as env:
        env |= writing_store() if os.access(repo.objects, os.W_OK) else writing_scratch(repo)
        done = repo.run(*PRIVATE, "write-tree", env=env)
    if b"unmerged" in done.stderr:
        raise EdiktError("the index holds unresolved conflicts; resolve and stage them first")
    if done.returncode:
        raise EdiktError(f"git cannot read what is staged: {as_text(done.stderr).strip()}", CANNOT_TELL)
    return done.stdout.decode().strip()


def disk(repo: Repo, with_untracked: bool = True) -> Disk:
    """Tracked files as they are on disk, plus the untracked ones that are not ignored."""
    with private_index(repo, dated=True) as env:
        env |= writing_scratch(repo)

        def git(*args: str, paths: Iterable[bytes] = ()) -> bytes:
            return repo.git(*PRIVATE, *args, input=b"".join(path + b"\0" for path in paths), env=env)

        def update(*flags: str, paths: list[bytes]) -> None:
            if paths:
                git("update-index", "-z", *flags, paths=paths)

        root = os.fsencode(repo.root) + b"/"
        listing = b"\0" + git("ls-files", "-z", "-v", "-s")
        skipped = re.findall(rb"\0[sS] [^\t]*\t([^\0]*)", listing)
        present = [path for path in skipped if os.path.lexists(root + path)]
        update("--no-skip-worktree", "--stdin", paths=present)
        update("--no-assume-unchanged", "--stdin", paths=re.findall(rb"\0[a-z] [^\t]*\t([^\0]*)", listing))

        others = ("-o", "--exclude-standard") if with_untracked else ()
        rows = git("ls-files", "-z", "-t", "-m", *others).split(b"\0")[:-1]
        rows = [row for row in rows if not (row.endswith(b"/") and _is_worktree(repo, root + row[2:]))]
        untracked = [row[2:] for row in rows if row.startswith(b"?")]
        nested = [path[:-1] for path in untracked if path.endswith(b"/")]
        nested += re.findall(rb"\0. 160000 [^\t]*\t([^\0]*)", listing)
        changed = list(dict.fromkeys(row[2:] for row in rows if not row.endswith(b"/")))
        changed.sort(key=set(untracked).__contains__)  # Removals first: a file may replace a folder.
        huge = [p for p in changed if os.path.isfile(root + p) and os.lstat(root + p).st_size > HASH_ONLY_ABOVE]
        update("--add", "--remove", "--replace", "--stdin", paths=[p for p in changed if p not in huge])
        update("--add", "--replace", "--info-only", "--stdin", paths=huge)
        links = [(_submodule(repo, os.fsdecode(root + path)), path) for path in nested]
        update("--add", "--index-info", paths=[b"160000 %s\t%s" % (oid.encode(), p) for oid, p in links if oid])
        tree = git("write-tree", "--missing-ok").decode().strip()
    return Disk(tree, tuple(map(os.fsdecode, untracked)), len(present) < len(skipped))


def next_commit(repo: Repo) -> Change:
    return _last_change(repo, staged_tree(repo), repo.heads())


_last_change = lru_cache(maxsize=1)(change)


@contextmanager
def reading_next_commit(repo: Repo) -> Iterator[None]:
    """git works out `next_commit` while the block runs. The block must not use the repository."""

    def read() -> None:
        with suppress(EdiktError, OSError):  # The caller's own `next_commit` raises it again.
            next_commit(repo)

    (thread := Thread(target=read)).start()
    try:
        yield
    finally:
        thread.join()


def disk_change(repo: Repo) -> Change:
    """The change that would be committed if everything on disk were staged."""
    tree, untracked, _ = disk(repo)
    return replace(change(repo, tree, repo.heads()), untracked=untracked)


@lru_cache(maxsize=4)
def without_untracked(repo: Repo, whole: Change) -> Change:
    if not whole.untracked:
        return whole
    removals = [Entry(path.rstrip("/"), repo.empty_tree, "", "0") for path in whole.untracked]
    return change(repo, with_entries(repo, whole.tree, removals), whole.parents)


def work_trees(repo: Repo) -> list[str]:
    """The real path of this work tree, then those of the repository's others."""
    roots = [repo.root]
    if os.path.isdir(os.path.join(repo.common_dir, "worktrees")):
        listing = os.fsdecode(repo.git("worktree", "list", "--porcelain", "-z"))
        roots += re.findall(r"(?:^|\0\0)worktree ([^\0]+)\0HEAD ", listing)
    return list(dict.fromkeys(map(os.path.realpath, roots)))


def _is_worktree(repo: Repo, folder: bytes) -> bool:
    """Whether the folder is another work tree of this repository. Its files are not ours."""
    with suppress(OSError):
        link = files.read(os.fsdecode(folder + b".git")).removeprefix(b"gitdir: ").rstrip(b"\r\n")
        own = os.path.realpath(os.fsdecode(os.path.join(folder, link)))
        return os.path.dirname(own) == os.path.realpath(os.path.join(repo.common_dir, "worktrees"))
    return False


def _submodule(repo: Repo, path: str) -> str | None:
    """The submodule's commit or, if it has uncommitted changes, a made-up id for that content."""
    if not os.path.exists(os.path.join(path, ".git")):
        return None
    with Repo(path) as inner:
        head, tree = inner.resolve("HEAD") or "", disk(inner).tree
        clean = inner.hash == repo.hash and inner.tree(head) == tree
        return head if clean else repo.hash_object("dirty", tree.encode())


def overlay(repo: Repo, before: str, after: str, tests: tuple[str, ...]) -> str:
    """The earlier tree, with the later one's tests."""
    entries = diff(repo, before, after) if tests else ()
    return with_entries(repo, before, [entry for entry in entries if globs(tests).matches(entry.path)])


def scratch_blob(repo: Repo, data: bytes) -> str:
    return repo.text("hash-object", "-w", "--no-filters", "--stdin", input=data, env=writing_scratch(repo))


def with_entries(repo: Repo, tree: str, entries: Sequence[Entry]) -> str:
    """A temporary tree: this one with each entry's change applied."""
    if not entries:
        return tree
    rows = "".join(f"{entry.mode} {entry.new or entry.old}\t{entry.path}\0" for entry in entries)
    with private_index(repo, copy=False) as env:
        env |= writing_scratch(repo)
        repo.git("read-tree", tree, env=env)
        repo.git("update-index", "-z", "--index-info", input=os.fsencode(rows), env=env)
        return repo.text("write-tree", "--missing-ok", env=env)


def ignored(repo: Repo, path: str) -> bool:
    """Whether git ignores the path. True also if git fails."""
    # check-ignore refuses literal pathspecs; `./` keeps a leading colon from being magic.
    return repo.run("check-ignore", "-q", f"./{path}", env={"GIT_LITERAL_PATHSPECS": "0"}).returncode != 1


def tracked(repo: Repo, path: str) -> bool:
    return bool(repo.git("ls-files", "--", path))


def from_root(repo: Repo, typed: str) -> str:
    """A path as git names it. One that is not found from the working folder is taken from the root."""
    if not os.path.lexists(typed):
        return os.path.normpath(typed)
    folder, name = os.path.split(os.path.abspath(typed))
    return os.path.relpath(os.path.join(os.path.realpath(folder), name), repo.root)
