"""Whether tracked files differ from the index, asked as pre-commit asks it."""

from edikt_git.git.repo import Repo, failure


def unstaged_edits(repo: Repo) -> bool:
    args = ("diff", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
    done = repo.run(*args)
    if done.returncode not in (0, 1):
        raise failure(args, done.stderr)
    return done.returncode == 1
