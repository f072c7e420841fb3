"""`install` and `uninstall`."""

from edikt_git.commands import Output
from edikt_git.git.repo import Repo
from edikt_git.install import agents
from edikt_git.install.hook_files import install, uninstall
from edikt_git.report.terminal import say


def run(repo: Repo, command: str, claude: bool) -> Output:
    if command == "uninstall":
        say(uninstall(repo) or ["No git hook of ours was installed."])
        if agents.register(repo, False):
            say([f"Removed the Stop hook from {agents.SETTINGS}."])
        return Output()
    # First, so that a shared hooks folder does not stand in its way.
    if claude and not repo.bare:
        added = agents.register(repo, True)
        say([f"{'Added the Stop hook to' if added else 'The Stop hook is already in'} {agents.SETTINGS}."])
    say(install(repo))
    return Output()
