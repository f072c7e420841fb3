"""A remote gets only the notes of commits that it has, and all the evidence for those."""

import random
import re

import pytest
from team import NOTES, POLICY, TASKS, Member, script
from team import dev as dev

PRIVATE = "specs/takeover/tasks.md"


def everything_in(repository):
    """Every object, also those that no ref reaches."""
    return repository.git("cat-file", "--batch", "--batch-all-objects").stdout


def commit(member, *args):
    """With its note, and quicker than through the hook files."""
    member.git("add", "-A")
    member.git("-c", "core.hooksPath=/dev/null", "commit", "-q", "--allow-empty", "-m", "Work", *args)
    member.edikt("hook", "post-commit")
    return member.rev()


def waive_new_plan(member, word):
    member.write(f"specs/{word}/tasks.md", f"- [x] Finish {word}\n")
    member.edikt("override", f"specs/{word}/tasks.md", "--reason", f"Because of {word}")


def private_branch(member, word="embargo"):
    member.git("switch", "-qc", "private")
    waive_new_plan(member, word)
    made = commit(member)
    member.git("switch", "-q", "main")
    return made


def another_remote(member, name="public"):
    member.git("init", "-q", "--bare", f"../{name}.git")
    return Member(member.path.parent / f"{name}.git", member.env)


def notes_findings(member):
    return [f for f in member.json("doctor")["findings"] if "notes" in f["message"]]


def test_the_notes_of_a_branch_go_when_the_branch_does(dev):
    private = private_branch(dev)
    dev.claim("T1")

    dev.git("push")

    assert "embargo" not in everything_in(dev.remote) and private[2:] not in everything_in(dev.remote)
    assert dev.remote.statuses("main") == {"T1": "proven"}
    kept = "those on 1 commit that it does not have stay here"
    assert dev.edikt("sync").stdout == f"origin: notes are up to date; {kept}\n"
    assert [finding["level"] for finding in notes_findings(dev)] == ["ok"]
    assert dev.git("for-each-ref", "--format=%(refname)", "refs/notes").stdout.split() == [NOTES]

    dev.git("push", "origin", "private")

    assert dev.remote.note(private) == dev.note(private) != []
    assert dev.remote.rev(NOTES) == dev.rev(NOTES)


def test_a_line_that_was_removed_before_it_was_sent_stays_out_of_the_history(dev):
    dev.add_note({"v": 1, "type": "embargo"})
    dev.git("notes", "--ref", "edikt", "add", "-f", "-m", '{"v":1,"type":"mark"}')

    for _ in range(2):
        dev.edikt("sync")
        dev.add_note({"v": 1, "type": "more"})

    assert "embargo" not in everything_in(dev.remote)
    assert [line["type"] for line in dev.remote.note()] == ["mark", "more"]


@pytest.mark.parametrize("way", ["name", "url", "pushurl", "two pushurls", "pushInsteadOf", "set-url"])
def test_what_one_remote_has_does_not_go_to_another(dev, way):
    public = another_remote(dev)
    dev.git("push", "-q", "--no-verify", public.path, "main")
    stranger = dev.join("stranger")
    stranger.edit("README.md", "So that its main is at a commit that we lack.\n")
    stranger.git("push", "-q", public.path, "main")
    dev.add_note({"v": 1, "type": "mark"})
    waive_new_plan(dev, "embargo")
    commit(dev)
    dev.git("push")
    dev.git("push", "-q", "--no-verify", public.path, "v1")
    dev.add_note({"v": 1, "type": "later"}, rev="v1")
    address = {"name": "public", "url": public.path, "pushInsteadOf": dev.remote.path}.get(way, "origin")
    if way == "name":
        dev.git("remote", "add", "public", public.path)
    elif way == "pushInsteadOf":
        dev.git("config", f"url.{public.path}.pushInsteadOf", dev.remote.path)
    elif way == "set-url":
        dev.git("remote", "set-url", "origin", public.path)
    elif way != "url":
        for url in [dev.remote.path, public.path] if way == "two pushurls" else [public.path]:
            dev.git("remote", "set-url", "--add", "--push", "origin", url)

    dev.edikt("sync", address)
    dev.git("push", address, "v1:refs/heads/fix")

    assert "embargo" not in everything_in(public)
    assert [line["type"] for line in public.note("v1")] == ["mark", "later"]
    assert [finding["level"] for finding in notes_findings(dev)] == ["ok"] or way in ("name", "url")


@pytest.mark.parametrize("kind", [[], ["--depth=1"], ["--filter=blob:none"]])
def test_a_branch_that_moved_on_still_has_our_commits(dev, kind):
    dev.remote.git("config", "uploadpack.allowFilter", "true")
    dev.edit("README.md", "One\n")
    dev.git("push", "-q", "--no-verify")
    job = dev.join("job", *kind)
    job.add_note({"v": 1, "type": "mark"})
    newer = dev.edit("README.md", "Two\n")
    dev.git("push", "-q", "--no-verify")

    assert job.edikt("sync").stdout == "origin: sent notes\n"
    assert newer not in job.git("cat-file", "--batch-check", "--batch-all-objects").stdout


def test_a_pull_request_counts_and_a_deleted_branch_does_not(dev):
    made = private_branch(dev)
    dev.git("push", "-q", "--no-verify", "origin", "private")
    dev.remote.git("branch", "-D", "private")
    dev.edikt("sync")
    assert not dev.remote.git("for-each-ref", NOTES).stdout

    dev.remote.git("update-ref", "refs/pull/1/head", made)
    dev.edikt("sync")

    assert dev.remote.note(made)


def test_a_head_that_a_framework_judges_in_place_of_a_notes_ref_is_not_pushed(dev):
    dev.edikt("uninstall")
    private_branch(dev)
    dev.git("switch", "-q", "private")
    shown = {"REMOTE_NAME": "origin", "REMOTE_BRANCH": "refs/notes/other", "TO_REF": dev.rev(NOTES)}

    dev.edikt("hook", "pre-push", "--framework", env={f"PRE_COMMIT_{k}": v for k, v in shown.items()})

    assert "embargo" not in everything_in(dev.remote)


def test_a_ci_job_sends_nothing_of_a_commit_that_it_made_itself(dev):
    job = dev.join("job")
    waive_new_plan(job, "embargo")
    job.save()
    env = {"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": dev.rev()}

    job.edikt("hook", "gitlab", env=env)

    assert job.note() and "embargo" not in everything_in(dev.remote)


def test_a_fetch_refspec_for_notes_does_not_make_a_sync_drop_ours(dev):
    private = private_branch(dev)
    dev.add_note({"v": 1, "type": "mark"})
    dev.git("config", "--add", "remote.origin.fetch", "+refs/notes/*:refs/notes/*")

    dev.edikt("sync")
    dev.run("sh", "-c", re.search("`(.*)`", notes_findings(dev)[0]["remedy"])[1])
    dev.git("fetch")

    assert dev.note(private) and dev.remote.note("main")
    assert [finding["level"] for finding in notes_findings(dev)] == ["ok"]


def test_notes_that_stay_here_cost_no_connection(dev):
    private_branch(dev)
    log = dev.path.parent / "logins"
    script(log.with_name("ssh"), f"echo >> '{log}'\nexec sh -c \"$2\"")
    dev.env = dev.env | {"GIT_SSH": str(log.with_name("ssh")), "GIT_SSH_VARIANT": "simple"}
    dev.git("remote", "set-url", "origin", f"host:{dev.remote.path}")

    dev.claim("T1")
    dev.git("push")
    assert len(log.read_text()) == 3
    dev.save()
    dev.git("push")
    assert len(log.read_text()) == 3 + 2


@pytest.mark.parametrize("command", [("verify", "--since", "v1"), ("audit", "v1..", "--each")])
def test_a_result_on_a_rewritten_commit_is_noted_again(dev, command):
    dev.claim("T1")
    dev.git("reset", "-q", "--soft", "v1")
    dev.save("The same content")
    dev.git("push", "-q", "--no-verify")

    dev.edikt(*command)
    dev.edikt("sync")

    assert dev.remote.statuses("main") == {"T1": "proven"}


def test_a_waiver_on_a_rewritten_commit_is_noted_again(dev):
    dev.tick("T1")
    dev.write("src/fees.py", "CAP = 0\n")
    dev.edikt("override", "T1", "--reason", "For now")
    commit(dev)
    dev.git("reset", "-q", "--soft", "v1")
    dev.save("The same tick")
    dev.git("push", "-q", "--no-verify")

    dev.edikt("verify", "--since", "v1", check=False)
    dev.edikt("sync")

    assert dev.remote.statuses("main") == {"T1": "overridden"}


def test_a_result_stays_with_the_content_that_it_saw(dev):
    claimed = dev.sneak("T1")
    dev.git("push", "-q", "--no-verify")
    dev.write("src/takeover.py", "")

    dev.edikt("verify", "--since", "v1")
    assert dev.note(claimed) == []

    later = dev.save()
    dev.git("update-ref", "refs/remotes/origin/main", "v1")
    dev.git("push", "--dry-run", another_remote(dev).path, "main")
    assert [line["type"] for line in dev.note(claimed)] == ["verdict"]
    assert [line["type"] for line in dev.note(later)] == ["result"]


def test_an_edit_that_is_no_input_keeps_no_result_back(dev):
    dev.sneak("T1")
    dev.git("push", "-q", "--no-verify")
    dev.write("README.md", "Not committed\n")

    dev.edikt("verify", "--since", "v1")
    dev.edikt("sync")

    assert dev.remote.statuses("main") == {"T1": "proven"}


def status_in_another_clone(dev, file):
    """Of the file's first item, once it is ticked there."""
    other = dev.join(f"other-{len(list(dev.path.parent.iterdir()))}")
    other.edikt("sync")
    other.replace(file, "[ ]", "[x]")
    other.git("add", "-A")
    return other.json("gate")["claims"][0]["status"]


def test_a_decision_on_a_plan_that_is_not_committed_waits_for_that_plan(dev):
    dev.write(PRIVATE, "- [ ] T9 Buy the rival\n")
    dev.edikt("override", "T9", "--reason", "Under embargo")

    dev.edikt("sync")
    dev.git("commit", "-q", "--allow-empty", "-m", "Something else")
    dev.git("push")
    assert not re.search("embargo|takeover", everything_in(dev.remote))

    dev.append(PRIVATE, "- [ ] T10 Tell the press\n")
    dev.save()
    dev.git("push")
    assert status_in_another_clone(dev, PRIVATE) == "overridden"


@pytest.mark.parametrize("how", ["amend", "rebase", "squash"])
def test_a_decision_on_an_open_item_outlives_a_rewrite_of_its_commit(dev, how):
    dev.git("switch", "-qc", "plan")
    dev.edit(PRIVATE, "- [ ] T9 Buy the rival\n")
    dev.edikt("override", "T9", "--reason", "No test can show it")
    dev.git("switch", "-q", "main")
    dev.edit("README.md", "Meanwhile\n")

    if how == "amend":
        dev.git("switch", "-q", "plan")
        dev.write("more.txt", "")
        commit(dev, "--amend")
    elif how == "rebase":
        dev.git("rebase", "-q", "main", "plan")
    else:
        dev.git("merge", "--squash", "plan")
        commit(dev)
    dev.git("push", "origin", "HEAD:main")

    assert status_in_another_clone(dev, PRIVATE) == "overridden"


@pytest.mark.parametrize("deleted", [False, True])
def test_a_decision_on_a_private_branch_stays_there_and_can_be_given_again(dev, deleted):
    dev.git("switch", "-qc", "private")
    dev.edit("src/fix.py", "")
    dev.edikt("override", "T1", "--reason", "Under embargo")
    dev.git("switch", "-q", "main")
    if deleted:
        dev.git("branch", "-D", "private")
    dev.save()
    dev.git("push")
    assert status_in_another_clone(dev, TASKS) == "unproven"

    assert "Cap the fee" in dev.edikt("override", "T1", "--reason", "No test can show it").stdout
    dev.edikt("sync")

    assert status_in_another_clone(dev, TASKS) == "overridden"
    assert "embargo" not in everything_in(dev.remote)
    assert "nothing to override" in dev.edikt("override", "T1", "--reason", "Again", check=False).stderr


def test_a_decision_after_a_reopening_is_not_noted_before_it(dev):
    dev.configure(**POLICY | {"claims": [{"require": ["approval"]}]})
    dev.git("tag", "base", dev.save())
    first = dev.sneak("T1")
    dev.edit(TASKS, dev.read(TASKS).replace("[x]", "[ ]"))
    dev.tick("T1")
    dev.edikt("approve", "T1", "--reason", "Seen")
    commit(dev)
    dev.git("reset", "-q", "--soft", "HEAD^")
    second = dev.save("The same tick")

    dev.edikt("verify", "--since", "base")

    assert not dev.note(first) and [line["type"] for line in dev.note(second)] == ["approval"]
    assert dev.statuses("HEAD^..") == {"T1": "proven"}


def note_lines(repository):
    """Each line, with the commit that it is noted on."""
    found = repository.git("grep", "-e", "", NOTES, check=False).stdout.splitlines()
    rows = (row.removeprefix(f"{NOTES}:").partition(":") for row in found)
    return {(path.replace("/", ""), line) for path, _, line in rows}


def play(member, chance, word):
    """One thing that a person does on branches of their own. Returns what it was."""
    what = chance.choice(
        ["tick", "tick", "branch", "switch", "amend", "reword", "plan", "push", "push", "sync"]
    )
    unborn = member.rev() == member.rev("v1")
    if what == "branch":
        member.git("switch", "-qc", f"branch-{chance.random()}", chance.choice(["v1", "HEAD"]))
    elif what == "switch":
        member.git(
            "switch", "-q", chance.choice(member.git("branch", "--format=%(refname:short)").stdout.split())
        )
    elif what == "push":
        member.git(
            "push", "--force", "origin", f"HEAD:refs/heads/{member.path.name[-3:]}-{chance.randrange(2)}"
        )
    elif what == "sync":
        member.edikt("sync")
    elif what == "plan":
        member.write(f"specs/{word}/tasks.md", f"- [ ] T9 Finish {word}\n")
        member.edikt("override", f"specs/{word}/tasks.md#T9", "--reason", f"Because of {word}")
        member.edikt("sync")
        commit(member)
    elif what == "reword" and not unborn:
        commit(member, "--amend", "-m", str(chance.random()))
    elif what == "amend" and not unborn:
        member.git("read-tree", "-u", "--reset", "HEAD^")
        waive_new_plan(member, word)
        commit(member, "--amend")
    else:
        waive_new_plan(member, word)
        commit(member)
    return what


@pytest.mark.parametrize("seed", range(3))
def test_no_private_word_reaches_the_remote_and_no_line_is_lost(dev, seed):
    chance, remote, other = random.Random(seed), dev.remote, dev.join("two")
    other.edikt("install")
    lines, published, story = {dev: set(), other: set(), remote: set()}, set(), []

    for step in range(18):
        member = chance.choice([dev, other])
        story.append((member.path.name, play(member, chance, f"secret{step}x")))
        published |= set(re.findall(r"secret\d+x", remote.git("log", "-p", "--branches").stdout))
        assert set(re.findall(r"secret\d+x", everything_in(remote))) <= published, story
        for repository in (member, remote):
            before, lines[repository] = lines[repository], note_lines(repository)
            assert before <= lines[repository], story

    for branch in remote.git("branch", "--format=%(refname)").stdout.split():
        assert remote.json("audit", branch)["verdict"] == "allow", story
    for member in (dev, other):
        member.git("fetch", "-q")
        member.edikt("sync")
    there = set(remote.git("rev-list", "--branches").stdout.split())
    assert {line for line in lines[dev] | lines[other] if line[0] in there} <= note_lines(remote), story
    assert note_lines(remote) <= note_lines(other), story
