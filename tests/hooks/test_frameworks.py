"""The hooks under the real pre-commit, and under lefthook where it is installed."""

import os
import re
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hook_repository import build, config

from conftest import PLAN, Library

FEES = "src/loans/fees.py"


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "hook-repository"
    with FileLock(f"{folder}.lock"):
        return build(folder)


@pytest.fixture
def project(tmp_path, env, source):
    """The library, with all four hooks listed for pre-commit and none installed."""
    cache = {name: value for name, value in source.env.items() if name.startswith(("PRE_COMMIT", "PIP_"))}
    project = Library.create(tmp_path / "my líbrary", env | cache, "library")
    project.write(".pre-commit-config.yaml", config(source))
    project.save()
    return project


def install(project, *stages):
    project.run("pre-commit", "install", *(f"--hook-type={stage}" for stage in stages))


def follow(project, refusal):
    project.run("sh", "-c", re.search(r"Run `(.*?)`", refusal.output)[1])


def test_refuse_verify_commit_and_push(project, tmp_path):
    remote = project.publish(tmp_path / "remote.git")
    install(project)
    project.mark("1")

    refusal = project.commit("-a", check=False)
    assert refusal.returncode == 1
    assert "commit refused, 1 claim without fresh evidence" in refusal.output

    follow(project, refusal)
    assert "1 claim: 1 proven" in project.commit("-a").output
    project.git("push")
    assert remote.note("main")[-1]["verdict"] == "allow"
    assert project.edikt("doctor").stdout.count("runs, through pre-commit") == 4


def test_the_advice_holds_although_unstaged_edits_are_hidden(project):
    install(project, "pre-commit")
    project.mark("1")
    project.git("add", PLAN)
    project.replace(FEES, "900", "1")

    follow(project, project.commit(check=False))

    project.commit()
    assert "CAP_CENTS = 1\n" in project.read(FEES)


def test_a_skipped_claim_stops_the_push_and_the_advice_mends_it(project, tmp_path):
    project.publish(tmp_path / "remote.git")
    install(project, "pre-push")
    project.mark("1")
    project.save()
    project.append(FEES, "# Not committed, and hidden from the hook.\n")

    refusal = project.git("push", check=False)
    assert "push refused" in refusal.output

    follow(project, refusal)
    project.git("push")


def test_a_notes_ref_does_not_hide_the_branch(project, tmp_path):
    project.publish(tmp_path / "remote.git")
    project.git("notes", "--ref", "other", "add", "-m", "One")
    project.git("push", "origin", "refs/notes/other")
    project.git("switch", "-c", "reminders")
    project.mark("2")
    project.save()
    project.git("notes", "--ref", "other", "add", "-m", "Two")
    install(project, "pre-push")

    refusal = project.git("push", "origin", "reminders", "refs/notes/other", check=False)

    assert refusal.returncode == 1
    assert "push refused" in refusal.output


def test_a_branch_that_may_be_hidden_is_named(project, tmp_path):
    project.publish(tmp_path / "remote.git")
    project.git("switch", "-c", "reminders")
    project.mark("2")
    project.save()
    project.git("switch", "main")
    project.save()
    install(project, "pre-push")

    assert "Not proven, if pushed too: reminders" in project.git("push").output


def test_a_deletion_is_checked_and_a_warning_shows_on_success(project):
    project.configure(rules=[{"id": "docs", "paths": [FEES], "also_change": ["docs/**"], "posture": "warn"}])
    project.save()
    install(project, "pre-commit")
    project.git("rm", FEES)

    assert f"warning: {FEES}" in project.commit().output


def test_the_message_hook_reads_trailers(project):
    install(project, "commit-msg")

    refusal = project.commit("--allow-empty", message="Work\n\nEdikt-Witness: committed:no-file", check=False)

    assert refusal.returncode == 1
    assert "commit refused" in refusal.output


def test_from_ref_and_to_ref_judge_the_range(project):
    project.mark("1")
    project.save()
    command = ("pre-commit", "run", "--from-ref", "HEAD~", "--to-ref", "HEAD")

    refusal = project.run(*command, check=False)
    assert refusal.returncode == 1

    follow(project, refusal)
    assert "1 claim: 1 proven" in project.run(*command).output


@pytest.mark.parametrize("order", ["pre-commit edikt-git", "pre-commit edikt-git pre-commit"])
def test_with_both_routes_the_work_is_done_once(project, order):
    for program in order.split():
        project.run(program, "install")
    project.mark("1")

    assert project.commit("-a", check=False).output.count("commit refused") == 1
    assert "twice" not in project.edikt("doctor").stdout

    project.edikt("uninstall")
    assert project.commit("-a", check=False).output.count("commit refused") == 1


def test_a_check_gets_the_projects_python_and_the_refusal_names_our_program(project, tmp_path):
    project.configure(checks={"quick": {"run": "python", "auto": True}}, claims=[{"require": ["quick"]}])
    project.save()
    install(project, "pre-commit")
    project.write("../tools/python", "#!/bin/sh\necho the python of the project\nexit 1\n")
    (tmp_path / "tools/python").chmod(0o755)
    others = [folder for folder in os.get_exec_path() if not (Path(folder) / "edikt-git").exists()]
    project.mark("3")

    refusal = project.commit("-a", check=False, env={"PATH": os.pathsep.join([f"{tmp_path}/tools", *others])})

    assert "| the python of the project" in refusal.output
    program = re.search(r"use this hook's copy: (.*)", refusal.output)[1]
    assert project.run("sh", "-c", f"{program} --version").stdout.startswith("edikt-git ")


def test_all_files_in_a_clone_like_that_of_pre_commit_ci(project, source, tmp_path):
    def on_ci():
        clone = project.clone(tmp_path / f"ci-{project.rev()}", "--depth=1")
        clone.git("switch", "--detach")
        clone.git("remote", "remove", "origin")
        assert not clone.git("for-each-ref", "refs/notes").stdout
        return clone.run("pre-commit", "run", "--all-files", check=False)

    project.write(".pre-commit-config.yaml", config(source, ["edikt"]))
    project.edikt("init", "--receipts")
    project.save()
    install(project, "pre-commit")
    project.mark("1")
    project.commit("-a", "--no-verify")
    skipped = on_ci()
    assert skipped.returncode == 1
    assert "no receipt is committed for it" in skipped.output

    project.git("reset", "HEAD~")
    follow(project, project.commit("-a", check=False))
    project.commit("-a")
    honest = on_ci()
    assert honest.returncode == 0
    assert "Not checked: whether evidence is fresh" in honest.output
    assert "proven" not in honest.output

    project.append(FEES, "# Unrelated.\n")
    project.commit("-a")
    assert on_ci().returncode == 0

    (project.path / "docs/plans/archive").mkdir()
    project.run("sh", "-c", "git mv docs/plans/PLAN-* docs/plans/archive/")
    project.commit()
    archived = on_ci()
    assert archived.returncode == 0
    assert "Done items with a receipt: 1." in archived.output


def test_the_hooks_environment_is_under_100_mb(source):
    (environment,) = Path(source.env["PRE_COMMIT_HOME"]).glob("repo*/py_env-*")

    assert 1e6 < sum(file.lstat().st_size for file in environment.rglob("*")) < 100e6


@pytest.mark.skipif(not shutil.which("lefthook"), reason="lefthook is not installed")
def test_the_lefthook_snippet_guards_commits_and_any_pushed_branch(tmp_path, env):
    project = Library.create(tmp_path / "library", env, "library")
    project.write("lefthook.yml", "")
    _, jobs, commands, *_ = project.edikt("init").stdout.split("\n\n")
    project.write("lefthook.yml", jobs)
    project.run("sh", "-ec", commands)
    project.save()
    project.publish(tmp_path / "remote.git")
    assert project.edikt("doctor").stdout.count("runs, through lefthook") == 4

    project.mark("1")
    project.git("add", PLAN)
    project.append(PLAN, "Hidden from the hook.\n")
    follow(project, project.commit(check=False))
    project.commit()
    project.git("push")

    project.git("switch", "-c", "reminders")
    project.mark("2")
    project.save()
    project.git("switch", "main")
    assert "push refused" in project.git("push", "origin", "reminders", check=False).output
