"""What `audit` and `status` read where there is no config."""

from edikt_git.git.diffs import commits
from edikt_git.git.repo import Repo
from edikt_git.policy import NO_CONFIG
from edikt_git.policy.config import CONFIG, Config, Git
from edikt_git.trackers.discover import unread
from edikt_git.trackers.formats import formats


def unconfigured(repo: Repo, tree: str, head: str | None) -> Config | None:
    """For a repository that never had a config: one that reads every tracker that we know."""
    if repo.lookup(tree, CONFIG) or repo.link_at(tree, CONFIG):
        return None
    if head and commits(repo, ["-1", head], [CONFIG]):
        return None
    return Config(git=Git(trackers=tuple(unread(repo, tree, formats(NO_CONFIG.folders, ())))), everything=True)
