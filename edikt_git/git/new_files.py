"""Showing untracked files to a check that lists files through git, as `git grep` and pre-commit do.

The user's index must not change. GIT_INDEX_FILE would also reach the repositories that a test makes for itself.
So the check gets a script in git's place, which sets that variable for this repository alone.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from edikt_git import files
from edikt_git.documents import as_text
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import PRIVATE, private_index, scratch_objects, writing_scratch
from edikt_git.phrases import quoted

SOURCE = os.path.join(os.path.dirname(__file__), "new_files.sh")


@contextmanager
def as_if_added(repo: Repo, untracked: Sequence[str]) -> Iterator[dict[str, str]]:
    """Variables with which git lists these files as staged."""
    if not (paths := [path for path in untracked if not path.endswith("/")]):
        yield {}
        return
    with private_index(repo, dated=True) as index, files.scratch_folder() as folder:
        listed = os.fsencode("".join(f"{path}\0" for path in paths))
        adding = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
        repo.git(*PRIVATE, *adding, input=listed, env=index | writing_scratch(repo))
        values = {
            "GIT": shutil.which("git") or "",
            "GIT_DIR": os.path.realpath(repo.git_dir),
            "INDEX": index["GIT_INDEX_FILE"],
            "OBJECTS": scratch_objects(repo),
        }
        script = re.sub(r"@([A-Z_]+)@", lambda found: quoted(values[found[1]]), as_text(files.read(SOURCE)))
        files.write(os.path.join(folder, "git"), os.fsencode(script), 0o755)
        yield {"PATH": os.pathsep.join([folder, *os.get_exec_path()])}
