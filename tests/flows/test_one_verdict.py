"""Stories in which two ways to a verdict could differ."""

from team import POLICY, TASKS, script  # noqa: F401
from team import dev as dev


def adopt(dev, **section):
    dev.configure(**section)
    dev.save("Set the policy")
    dev.git("push", "-q", "--no-verify")


def test_a_branch_is_judged_although_another_pushed_branch_contains_it(dev):
    dev.sneak("T1")
    dev.git("switch", "-qc", "feature")
    dev.git("revert", "--no-edit", "HEAD")
    script(dev.remote.path / "hooks/pre-receive", "exec edikt-git hook pre-receive")

    assert "push refused" in dev.git("push", "origin", "main", "feature", check=False).stderr
    assert dev.git("push", "--no-verify", "origin", "main:other", "feature", check=False).returncode
    dev.git("push", "-q", "origin", "feature")
