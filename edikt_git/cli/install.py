"""`install` and `uninstall`."""

from argparse import Namespace

from edikt_git.git.repo import Repo
from edikt_git.hooks import install, stop
from edikt_git.report.terminal import say


def run(repo: Repo, options: Namespace) -> int:
    wanted = options.command == "install"
    said = install.install(repo) if wanted else install.uninstall(repo)
    if (not wanted or options.claude) and stop.register(repo, wanted):
        said.append(f"{'Added the Stop hook to' if wanted else 'Removed the Stop hook from'} {stop.SETTINGS}.")
    say(said or ["No hook of ours was installed."])
    return 0
