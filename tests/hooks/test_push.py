import os
import re
import select
import shlex
import shutil

import pytest
import team
from team import NOTES, POLICY, TASKS, TESTS, Member, script

from edikt_git.git.pushing import dry_run
from edikt_git.git.repo import Repo
from edikt_git.hooks import push
from edikt_git.runner import process_tree

dev = team.dev
needs_ps = pytest.mark.skipif(not shutil.which("ps"), reason="ps is not installed")


def refs(member):
    return member.remote.git("for-each-ref", "--format=%(refname:short)").stdout.split()


def follow_advice(member, refusal):
    member.run(*shlex.split(re.search(r"Run `(edikt-git verify[^`]*)`", refusal.stderr)[1]))


def test_a_claim_that_skipped_the_hook_stops_the_push_until_one_run(dev):
    dev.tick("T1")
    dev.commit("-a", "--no-verify")

    refusal = dev.git("push", check=False)
    assert refusal.returncode == 1
    assert "push refused, 1 claim without fresh evidence" in refusal.stderr
    assert dev.remote.rev("main") == dev.rev("v1") and refs(dev) == ["main", "v1"]

    follow_advice(dev, refusal)
    dev.git("push")
    assert dev.remote.statuses("main") == {"T1": "proven"}
    assert dev.remote.json("show", "main")["note"]["verdict"] == "allow"


def test_every_pushed_ref_is_judged_and_each_refusal_is_shown(dev):
    for branch, task in (("a", "T1"), ("b", "T2"), ("c", "T3")):
        dev.git("switch", "-qc", branch, "v1")
        dev.write(f"src/{branch}.py", "")
        dev.claim(task) if branch == "a" else dev.sneak(task)
    dev.git("switch", "-q", "main")

    refusal = dev.git("push", "origin", "a", "b", "c", check=False)

    assert refusal.returncode == 1 and refs(dev) == ["main", "v1"]
    assert "T2" in refusal.stderr and "T3" in refusal.stderr and "allowed" not in refusal.stderr
    for command in re.findall(r"Run `([^`]*)`", refusal.stderr):
        dev.run(*shlex.split(command))
    dev.git("push", "origin", "a", "b", "c")


@pytest.mark.parametrize("kind", [[], ["-am", "Release"]])
def test_a_tag_cannot_carry_an_unproven_claim(dev, kind):
    dev.sneak("T1")
    dev.git("tag", *kind, "v2")
    dev.git("reset", "-q", "--hard", "v1")

    assert dev.git("push", "origin", "v2", check=False).returncode == 1
    assert "v2" not in refs(dev)


def test_what_brings_no_new_commit_passes_in_silence(dev):
    dev.sneak("T1")
    dev.git("push", "-q", "--no-verify", "origin", "main", "main:old")
    dev.git("tag", "v2")
    dev.git("tag", "key", "HEAD:src/fees.py")

    for arguments in (["v2"], ["key"], ["main:copy"], [":old"], [":v1"], ["main"]):
        assert dev.git("push", "-q", "origin", *arguments).stderr == ""
    assert refs(dev) == ["copy", "main", "key", "v2"]


def test_a_forced_push_is_judged_on_the_rewritten_commits(dev):
    dev.claim("T1")
    dev.git("push")
    dev.write("src/more.py", "")
    dev.git("add", "-A")
    dev.commit("--amend")

    refusal = dev.git("push", "--force", check=False)

    assert refusal.returncode == 1 and "stale: src/more.py changed" in refusal.stderr
    follow_advice(dev, refusal)
    dev.git("push", "--force")
    assert dev.remote.statuses("main") == {"T1": "proven"}


def test_a_forced_push_over_commits_that_we_never_fetched(dev):
    other = dev.join("other")
    other.edit("README.md", "Theirs\n")
    other.git("push")
    dev.claim("T1")

    dev.git("push", "--force")

    assert dev.remote.rev("main") == dev.rev()


def test_a_first_push_with_a_release_from_before_adoption(tmp_path, env):
    project = Member.create(tmp_path / "late", env)
    project.write("src/fees.py", "CAP = 900\nprint(CAP)\n")
    project.edit(TASKS, "- [x] T1 Cap the fee\n- [ ] T2 Remind borrowers\n")
    project.git("tag", "v1")
    project.configure(**POLICY, rules=[{"id": "no-print", "paths": ["src/**"], "forbid": "print"}])
    project.save()
    project.edikt("install")
    project.sneak("T2")
    project.git("init", "-q", "--bare", "../new.git")

    refusal = project.git("push", "../new.git", "main", "v1", check=False)
    assert "T2" in refusal.stderr and "T1" not in refusal.stderr and "no-print" not in refusal.stderr
    follow_advice(project, refusal)
    project.git("push", "../new.git", "main", "v1")

    assert project.json("audit", "main", cwd="../new.git")["totals"] == {"exempt": 1, "proven": 1}


def test_a_first_push_of_a_root_commit_that_makes_a_claim(tmp_path, env):
    project = Member.create(tmp_path / "new", env)
    project.configure(**POLICY)
    project.write("src/fees.py", "CAP = 900\n")
    project.edit(TASKS, "- [x] T1 Cap the fee\n")
    project.edikt("install")
    project.git("init", "-q", "--bare", "../new.git")

    follow_advice(project, project.git("push", "../new.git", "main", check=False))

    assert "allowed, 1 claim:" in project.git("push", "../new.git", "main").stderr


def test_merging_what_others_pushed_does_not_make_it_ours(dev):
    other = dev.join("other")
    other.sneak("T3")
    other.git("push")
    dev.claim("T1")

    dev.git("pull", "-q", "--no-rebase", "--no-edit")

    assert "allowed, 1 claim:" in dev.git("push").stderr


def test_a_rule_is_held_on_the_net_diff(dev):
    dev.configure(**POLICY, rules=[{"id": "no-print", "paths": ["src/**"], "forbid": "print"}])
    dev.edit("src/a.py", "print(1)\n")
    assert "src/a.py:1" in dev.git("push", check=False).stderr

    dev.edit("src/a.py", "log(1)\n")
    dev.git("push")


def test_an_auto_check_runs_at_the_push(dev):
    dev.configure(**POLICY | {"checks": {"tests": TESTS | {"auto": True}}})
    dev.save()
    dev.sneak("T1")
    dev.write("src/fees.py", "Not committed, so not tested.\n")

    dev.git("push")

    assert dev.remote.statuses("main") == {"T1": "proven"}


def test_evidence_that_a_colleague_recorded_settles_a_push(dev):
    other = dev.join("other")
    other.sneak("T2")
    other.git("push", "origin", "HEAD:theirs")
    other.edikt("audit", "--rerun")
    other.edikt("sync")
    dev.sneak("T1")

    assert "allowed, 1 claim:" in dev.git("push").stderr


def through_ssh(member, first=""):
    """Reach the remote through a stand-in for ssh. Returns a function that counts its new uses."""
    log = member.path.parent / "logins"
    script(log.with_name("ssh"), f"echo >> '{log}'\n{first}\nexec sh -c \"$2\"")
    member.git("config", "core.sshCommand", shlex.quote(str(log.with_name("ssh"))))
    member.git("config", "ssh.variant", "simple")
    member.git("remote", "set-url", "origin", f"host:{member.remote.path}")
    return lambda: (len(log.read_text()), log.unlink())[0]


def test_declined_notes_cost_no_more_logins_than_accepted_ones(dev):
    logins = through_ssh(dev)

    def cost(task):
        dev.claim(task)
        dev.git("push")
        with_notes = logins()
        dev.save()
        return with_notes, "warning" in dev.git("push").stderr, logins()

    assert cost("T1") == (3, False, 2)
    script(dev.remote.path / "hooks/update", 'case $1 in refs/notes/*) echo "no notes here"; exit 1; esac')
    assert cost("T2") == (3, True, 2)
    assert dev.remote.rev("main") == dev.rev() and "no notes here" in dev.edikt("sync", check=False).stderr

    dev.remote.remove("hooks/update")
    assert "sent notes" in dev.edikt("sync").stdout


@pytest.mark.parametrize("proc", ["/proc/self", pytest.param("/absent", marks=needs_ps)])
def test_a_stalled_exchange_is_given_up_and_its_transport_ended(dev, monkeypatch, capsys, proc):
    monkeypatch.setattr(process_tree, "PROC", proc)
    dev.claim("T1")
    os.mkfifo(alive := dev.path.parent / "alive")
    reader = os.open(alive, os.O_RDONLY | os.O_NONBLOCK)
    through_ssh(dev, f"exec 3> '{alive}'; echo stalled >&3; sleep 100")
    monkeypatch.setattr(push, "NOTES_SECONDS", 1)

    with Repo(str(dev.path)) as repo:
        assert push.pre_push(repo, "origin", [("main", dev.rev(), "refs/heads/main", dev.rev("v1"))]) == 0

    assert "not exchanged within 1 s" in capsys.readouterr().err
    os.read(reader, 99)
    assert select.select([reader], [], [], 20)[0] and os.read(reader, 1) == b"", "no writer is left"


def test_a_dry_run_sends_no_notes_also_by_an_alias_or_under_a_wrapper(dev):
    dev.claim("T1")
    dev.git("push", "--dry-run")
    script(dev.path / ".git/hooks/pre-push", 'edikt-git hook pre-push "$@"; exit')

    assert "push allowed" in dev.git("-c", "alias.try=push -vn", "try").stderr
    assert refs(dev) == ["main", "v1"]


def test_which_command_lines_are_dry_runs():
    dry = ["push -n", "-C x push origin main --dry", "push -fnu", "push -o x -n", "push -no x"]
    real = ["push", "push --no-verify", "push -o -n", "push -onotify", "push -n --no-dry-run", "push -- -n"]

    for line in dry + real:
        callers = [["git", "edikt", "hook"], ["/usr/bin/git", *line.split()], ["git", "push", "-n"]]
        assert dry_run(callers) == (line in dry), line


@needs_ps
def test_ps_shows_the_calling_git_where_there_is_no_proc(dev):
    code = 'from edikt_git.runner import process_tree as r; r.PROC = "/absent"; print(*next(r.callers("git")))'
    script(dev.path / ".git/hooks/pre-push", f"python -c '{code}'")

    assert dev.git("push", "-n").stdout == "git push -n\n"


def test_notes_are_sent_where_there_is_neither_proc_nor_ps(dev, tmp_path):
    dev.claim("T1")
    (tools := tmp_path / "tools").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    code = 'from edikt_git.runner import process_tree as r; r.PROC = "/absent"; import edikt_git.__main__ as m'
    command = f"""'{shutil.which("python")}' -c '{code}; m.run()' hook pre-push "$@" """
    script(dev.path / ".git/hooks/pre-push", f"PATH='{tools}' {command}")

    dev.git("push")

    assert dev.remote.statuses("main") == {"T1": "proven"}


def test_a_push_that_only_adds_policy_makes_no_notes(dev):
    dev.configure(**POLICY, rules=[{"id": "no-print", "paths": ["src/**"], "forbid": "print"}])
    dev.save()

    dev.git("push")

    assert refs(dev) == ["main", "v1"]
    assert [entry["target"] for entry in dev.json("audit")["exceptions"]] == ["rules.no-print"]


def test_a_server_keeps_every_line_of_its_notes(dev):
    dev.add_note('{"v":1,"type":"mark"}  ')
    dev.edikt("sync")
    script(dev.remote.path / "hooks/pre-receive", "exec edikt-git hook pre-receive")
    first = dev.rev(NOTES)
    dev.add_note('{"v":1,"type":"other"}')
    dev.edikt("sync")
    dev.git("notes", "--ref", "edikt", "add", "-f", "-m", '{"v":1,"type":"other"}')

    for source, harm in (("", "deletes"), (f"+{first}", "rewinds"), (NOTES, "drops lines from the note of")):
        refusal = dev.git("push", "--no-verify", "origin", f"{source}:{NOTES}", check=False)
        assert f"push refused, it {harm}" in refusal.stderr

    dev.edikt("sync")
    assert {line["type"] for line in dev.remote.note("v1")} == {"mark", "other"}


def test_push_notes_can_be_turned_off(dev):
    dev.configure(**POLICY, push_notes=False)
    dev.claim("T1")

    dev.git("push")

    assert refs(dev) == ["main", "v1"]


@pytest.mark.parametrize("arguments", [["main", NOTES], ["--mirror"], ["refs/*:refs/*"]])
def test_a_push_may_name_the_notes_itself(dev, arguments):
    dev.claim("T1")

    dev.git("push", "origin", *arguments)

    assert dev.remote.statuses("main") == {"T1": "proven"}


def test_a_push_from_a_shallow_clone_and_a_linked_worktree(dev):
    dev.sneak("T3")
    dev.git("push", "--no-verify")
    shallow = dev.join("shallow", "--depth", "1")
    shallow.edikt("install")
    shallow.git("worktree", "add", "-q", "../linked")
    linked = Member(dev.path.parent / "linked", dev.env)
    linked.claim("T1")

    assert "allowed, 1 claim:" in linked.git("push", "origin", "HEAD").stderr
