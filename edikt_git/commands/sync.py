"""`sync`: exchange notes with a remote."""

from edikt_git.commands import Output
from edikt_git.errors import USAGE, EdiktError
from edikt_git.evidence import early_decisions
from edikt_git.evidence.store import Store
from edikt_git.git import exchange, notes, remotes
from edikt_git.git.repo import Repo


def run(repo: Repo, remote: str | None) -> Output:
    if not (remote := remote or remotes.usual(repo)):
        raise EdiktError("name the remote to sync with; this branch has none, and there is no origin", USAGE)
    if head := repo.resolve("HEAD"):
        early_decisions.attach_to(repo, head)
    happened, damage = exchange.sync(repo, remote), [str(problem) for problem in Store(repo).damage()]
    report = {"remote": remote, "result": happened, "notes": notes.tip(repo) or None, "problems": damage}
    return Output(report, lambda: [f"{remote}: {happened}", *(f"warning: {line}" for line in damage)])
