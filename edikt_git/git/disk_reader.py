"""Reading the files on disk around a run, as seldom and as early as is right."""

import re
import subprocess

from edikt_git.git.repo import Repo
from edikt_git.git.worktree import PRIVATE, Disk, disk, staged_tree

QUESTIONS = (
    ("diff-files", "--name-only", "--ignore-submodules=none"),
    ("ls-files", "--others", "--exclude-standard"),
    ("ls-files", "-v"),  # A mark other than H is on a file that git was told not to look at.
)


class Probe:
    """Whether the disk holds just what is staged. git works on the answer while we go on."""

    def __init__(self, repo: Repo) -> None:
        self._processes = [_start(repo, question) for question in QUESTIONS]

    def finds_no_difference(self) -> bool:
        """False also where git failed, or only a file's time has changed."""
        marked, untracked, modified = (process.communicate()[0] for process in reversed(self._processes))
        failed = any(process.returncode for process in self._processes)
        return not (failed or modified or untracked or re.search(rb"\n[^H]", b"\n" + marked))


def _start(repo: Repo, question: tuple[str, ...]) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        ["git", *PRIVATE, *question],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=repo.root,
        env=repo.env,
    )
    repo.cleanup.enter_context(process)
    repo.cleanup.callback(process.terminate)
    return process


class DiskReader:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._last: Disk | None = None
        self._probe: Probe | None = None
        self._is_as_staged = False

    def read_ahead(self) -> None:
        """For a commit that is likely to run a check, and most often has nothing unstaged."""
        self._probe = Probe(self.repo)

    def read(self) -> Disk | None:
        """As it was last read. None in a bare repository."""
        return self._last or (None if self.repo.bare else self.read_again())

    def read_again(self) -> Disk:
        probe = self._probe or (Probe(self.repo) if self._is_as_staged else None)
        self._probe, self._is_as_staged = None, bool(probe and probe.finds_no_difference())
        self._last = Disk(staged_tree(self.repo), (), False) if self._is_as_staged else disk(self.repo)
        return self._last
