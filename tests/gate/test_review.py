"""A branch on its way to main: what a range is held to, and what reviewers' decisions reach."""

import shutil

import pytest
from team import POLICY, TASKS, script
from team import dev as dev

NO_SECRET = {"rules": [{"id": "no-secret", "paths": ["src/**"], "forbid": "SECRET"}]}


def test_an_old_branch_cannot_exempt_itself_by_adding_the_config(empty):
    empty.write(TASKS, "- [ ] T1 Cap the fee\n")
    empty.save()
    empty.git("branch", "old")
    empty.configure(**POLICY)
    empty.save()
    empty.git("checkout", "-q", "old")
    empty.replace(TASKS, "[ ]", "[x]")
    empty.save()
    empty.git("cherry-pick", "main")

    assert empty.json("gate", "main..old")["verdict"] == "refuse"


def test_a_later_commits_gain_is_not_the_claims(dev):
    faster = {"run": 'echo "{\\"ms\\": $(cat ms)}"', "improves": {"metric": "ms"}}
    dev.configure(checks={"faster": faster}, claims=[{"require": ["faster"]}])
    base = dev.edit("ms", "100")
    dev.write("ms", "110")
    dev.sneak("T1")
    dev.edit("ms", "70")

    assert dev.statuses(f"{base}..HEAD", "--rerun", command="gate") == {"T1": "failed"}


def test_pushing_a_branch_first_does_not_get_it_past_mains_policy(dev):
    dev.git("branch", "old")
    dev.configure(**POLICY | NO_SECRET)
    dev.save()
    dev.git("push")
    script(dev.remote.path / "hooks/pre-receive", "exec edikt-git hook pre-receive")
    dev.git("checkout", "-q", "old")
    dev.edit("src/key.py", "SECRET = 1\n")
    dev.git("push", "origin", "old")
    dev.git("checkout", "-q", "main")
    dev.git("merge", "-q", "old")

    assert "(no-secret)" in dev.git("push", "--no-verify", check=False).stderr


def test_a_rerun_keeps_to_the_cap_on_retries(dev, tmp_path):
    dev.configure(**POLICY | {"checks": {"tests": f"test -f {tmp_path}/mood"}, "retries": {"max": 1}})
    dev.save()
    dev.tick("T1")
    dev.git("add", "-A")
    dev.edikt("verify", check=False)
    (tmp_path / "mood").touch()

    assert dev.json("gate", "--rerun")["kind"] == "wait"


def test_an_audit_lists_a_late_waiver_and_an_edit_that_no_hook_saw(dev):
    dev.configure(**POLICY | NO_SECRET)
    edit = dev.save()
    dev.write("src/key.py", "SECRET = 1\n")
    dev.git("add", "-A")
    dev.commit("--no-verify")

    dev.edikt("override", "no-secret", "--reason", "A test key")

    shown = dev.edikt("audit", "v1..HEAD").stdout
    assert "A test key" in shown and f"{edit[:10]} policy edit of rules.no-secret" in shown


def test_a_reviewer_approves_from_their_own_clone(dev):
    dev.configure(
        claims=[{"require": ["approval"]}], rules=[{"id": "eyes", "paths": ["src"], "require": ["approval"]}]
    )
    dev.save()
    dev.git("push")
    dev.git("checkout", "-qb", "work")
    dev.edit("src/new.py", "")
    dev.git("push", "--no-verify", "origin", "work")
    lead = dev.join("lead")
    lead.git("checkout", "-q", "work")

    for target in ("eyes", f"{TASKS}#T1"):
        lead.edikt("approve", target, "--reason", "I read it")
    lead.edikt("sync")

    dev.edikt("sync")
    dev.tick("T1")
    dev.commit("-a")
    dev.edikt("gate", "main..work")


def test_landed_outlives_the_squashed_branch(dev):
    dev.git("checkout", "-qb", "fix")
    dev.edit("src/fix.py", "FIXED = True\n")
    dev.git("checkout", "-q", "main")
    dev.git("merge", "--squash", "fix")
    dev.save("Squash the fix")
    dev.replace(TASKS, "Cap the fee", "Cap the fee witness: `landed:fix`")
    dev.claim("T1")
    dev.git("push")

    manager = dev.join("manager")
    manager.edikt("sync")

    assert manager.statuses("HEAD") == {"T1": "proven"}


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_the_advice_of_a_signed_gate_signs(dev, tmp_path):
    dev.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    dev.configure(**POLICY, signers={"evidence": ["dev@example.com"]})
    base = dev.edit(".edikt/allowed_signers", f"dev@example.com {(tmp_path / 'key.pub').read_text()}")
    dev.claim("T1")
    dev.git("config", "gpg.format", "ssh")
    dev.git("config", "user.signingKey", tmp_path / "key")

    refusal = dev.edikt("gate", f"{base}..HEAD", "--signed", check=False).stdout
    dev.run("sh", "-c", refusal.split("`")[-2])

    dev.edikt("gate", f"{base}..HEAD", "--signed")


def test_a_story_and_its_sprint_row_count_once(empty):
    folder = "_bmad-output/implementation-artifacts"
    empty.write(f"{folder}/sprint-status.yaml", "development_status:\n  1-1-login: done\n  1-2-logout: done\n")
    empty.write(f"{folder}/1-1-login.md", "# Story 1.1: Login\n\nStatus: done\n")
    empty.git("add", "-A")

    assert [claim["echo"] for claim in empty.json("gate")["claims"]] == [False, True, False]
    empty.save()
    assert "2 claims" in empty.edikt("audit", check=False).stdout.splitlines()[0]
