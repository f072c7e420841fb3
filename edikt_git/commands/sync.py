"""`sync`: exchange notes with a remote."""

from argparse import Namespace

from edikt_git.cli.output import emit
from edikt_git.errors import USAGE, EdiktError
from edikt_git.evidence.store import Store
from edikt_git.git import notes
from edikt_git.git.repo import Repo


def run(repo: Repo, options: Namespace) -> int:
    if not (remote := options.remote or notes.usual_remote(repo)):
        raise EdiktError("name the remote to sync with; this branch has none, and there is no origin", USAGE)
    happened, damage = notes.sync(repo, remote), [str(problem) for problem in Store(repo).damage()]
    report = {"remote": remote, "result": happened, "notes": notes.tip(repo) or None, "problems": damage}
    emit(options.format, report, lambda: [f"{remote}: {happened}", *(f"warning: {line}" for line in damage)])
    return 0
