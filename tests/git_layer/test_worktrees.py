"""Other work trees of a repository, and other repositories, inside its folder."""

from edikt_git.git.repo import Repo
from edikt_git.git.worktree import Disk, disk


def test_a_linked_work_tree_is_no_content_but_another_repository_is(empty):
    empty.write("a.txt", "a")
    empty.save()
    empty.git("worktree", "add", "-q", ".claude/worktrees/x")
    empty.write(".claude/worktrees/x/a.txt", "changed there")

    with Repo(str(empty.path)) as repo:
        assert disk(repo) == Disk(empty.rev("HEAD^{tree}"), (), False)
        empty.clone(empty.path / "vendor")
        assert disk(repo).untracked == ("vendor/",)
