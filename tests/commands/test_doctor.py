import re
import sys

import pytest

from conftest import CONFIG, PLAN


def findings(project):
    found = project.json("doctor")["findings"]
    assert all(finding["remedy"] for finding in found if finding["level"] != "ok")
    return {finding["message"]: finding for finding in found}


def about(project, words):
    (finding,) = [finding for message, finding in findings(project).items() if words in message]
    return finding


def mend(project, finding):
    for command in re.findall(r"`(.*?)`", finding["remedy"]):
        project.run("sh", "-c", command)


def has_config_hooks(project):
    return tuple(map(int, re.findall(r"\d+", project.git("version").stdout)[:2])) >= (2, 54)


def test_a_sound_installation_and_its_coverage(library):
    said = library.edikt("doctor").stdout
    coverage = library.json("doctor")["coverage"]

    assert said.count("runs, through its hook file") == 4
    assert f"{PLAN}#3" in coverage["items_without_check"]
    assert f"{PLAN}#1" not in coverage["items_without_check"]
    assert coverage["directives_without_check"] == ["ADR-001:d01", "ADR-001:d02"]
    assert coverage["directives_by_verify_kind"] == {"none": 2, "structural": 1}


def test_an_empty_repository_is_told_how_to_start(empty):
    assert empty.edikt("doctor", check=False).returncode == 1

    mend(empty, about(empty, "has no git: key"))

    assert about(empty, "git: is not committed")["level"] == "warning"
    empty.edikt("doctor")


@pytest.mark.parametrize("fault", ["removed", "not executable", "python gone"])
def test_a_hook_that_cannot_run(library, fault):
    hook = library.path / ".git/hooks/pre-commit"
    if fault == "python gone":
        library.replace(hook, sys.executable, "/gone/python")
    else:
        hook.unlink() if fault == "removed" else hook.chmod(0o644)

    finding = about(library, "pre-commit ")
    assert finding["level"] == "problem"
    mend(library, finding)
    library.edikt("doctor")


def test_pre_commit_that_lists_us_and_is_not_installed(empty):
    listed = "ci: {}\nrepos:\n- repo: .\n  rev: v1\n  hooks:\n  - id: edikt\n  # - id: edikt-push\n"
    empty.write(".pre-commit-config.yaml", listed)

    mend(empty, about(empty, "pre-commit does not run"))

    assert "pre-commit runs, through pre-commit" in findings(empty)
    assert about(empty, "pre-push")["remedy"].startswith("Add it to .pre-commit-config.yaml")
    assert "init --receipts" in about(empty, "pre-commit.ci checks no claim")["remedy"]


def test_hooks_in_gits_config(library):
    library.git("config", "hook.gate.event", "pre-commit")
    library.git("config", "hook.gate.command", "edikt-git hook pre-commit")
    if not has_config_hooks(library):
        assert "2.54" in about(library, "this git ignores the hooks in its config")["remedy"]
        return

    mend(library, about(library, "pre-commit runs edikt-git twice"))
    assert "pre-commit runs, through git's config" in findings(library)
    library.mark("2")
    assert library.commit("-a", check=False).stderr.count("commit refused") == 1

    library.git("config", "hook.pre-commit.enabled", "false")
    mend(library, about(library, "pre-commit is switched off"))
    library.git("config", "--add", "hook.gate.event", "")
    assert "pre-commit does not run edikt-git" in findings(library)


def test_notes_that_are_not_pushed(library, tmp_path):
    remote = library.publish(tmp_path / "remote.git")
    library.mark("1")
    library.edikt("verify")
    library.commit("-a")

    mend(library, about(library, "notes are not pushed to origin"))
    assert "notes are level with origin" in findings(library)

    remote.path.rename(tmp_path / "elsewhere.git")
    assert about(library, "cannot be reached")["level"] == "warning"


def test_shallow_history(library, tmp_path):
    library.save()
    clone = library.clone(tmp_path / "clone", "--depth=1")

    mend(clone, about(clone, "history is shallow"))

    assert not any("shallow" in message for message in findings(clone))


def test_stale_compiled_governance(library):
    library.write(
        ".claude/rules/governance/manifest.yaml",
        f"surfaces:\n  - path: .claude/rules/governance/catalog.md\n    sha256: {'a' * 64}\n",
    )

    assert "edikt gov compile" in about(library, "no longer matches manifest.yaml")["remedy"]


def test_a_broken_config_is_a_problem_with_its_line(library):
    library.append(CONFIG, "  recipts: true\n")

    assert about(library, f"{CONFIG}:6")["level"] == "problem"
