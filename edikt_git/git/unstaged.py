"""Whether tracked files differ from the index, asked as pre-commit asks it."""

from edikt_git.git.repo import Repo


def unstaged_edits(repo: Repo) -> bool:
    return repo.run("diff", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules").returncode == 1
