"""A failed write ends in one line that names the file, and in an exit code that the manual gives."""

import os
import re
import resource
import shutil
import subprocess

import pytest
from judges import CommandJudge

from edikt_git import files
from edikt_git.errors import CANNOT_TELL, MALFORMED
from edikt_git.runner.copies import copy_folder

TASKS = "openspec/changes/a/tasks.md"
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")


@pytest.fixture
def project(empty):
    """A tick is staged, and its check has not run."""
    empty.write(TASKS, "- [ ] 1 Do it verify: `test -d openspec`\n")
    empty.save()
    empty.save("Again")
    empty.replace(TASKS, "[ ]", "[x]")
    empty.git("add", "-A")
    return empty


def edikt(project, line, room=None, env={}, **streams):
    """`room` limits the size of files, which makes a write fail as a full disk would."""

    def limit():
        if room is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run(
        ["edikt-git", *line.split()],
        cwd=project.path,
        env=project.env | env | {"PYTHONDONTWRITEBYTECODE": "1"},  # The limit would cut bytecode short.
        preexec_fn=limit,
        input="{}",
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    )
    assert not re.search("Errno|Traceback|Exception ignored", f"{done.stdout}{done.stderr}"), done.stderr
    return done


@needs_full_device
@pytest.mark.parametrize(
    "line",
    ["--help", "--version", "completion bash", "schema", "status", "gate --json", "verify-diff", "hook stop"],
)
def test_a_full_standard_output_is_named(project, line):
    with open("/dev/full", "w") as full:
        done = edikt(project, line, stdout=full)

    assert (done.returncode, done.stderr) == (
        MALFORMED,
        "edikt-git: standard output: No space left on device\n",
    )


@needs_full_device
def test_a_full_standard_error_does_not_change_the_exit_code(project):
    with open("/dev/full", "w") as full:
        assert edikt(project, "nonsense", stderr=full).returncode == 3


@needs_full_device
def test_a_full_job_summary_is_named(project, tmp_path):
    project.commit()
    project.publish(tmp_path / "remote.git")

    done = edikt(
        project, "hook github", env={"EDIKT_RANGE": "HEAD~1..HEAD", "GITHUB_STEP_SUMMARY": "/dev/full"}
    )

    assert done.stderr.endswith("edikt-git: /dev/full: No space left on device\n")


@pytest.mark.parametrize("room", [0, 50])
@pytest.mark.parametrize("line", ["init", "install", "gate", "verify", "audit HEAD"])
def test_a_full_disk_names_a_path(project, line, room):
    done = edikt(project, line, room)

    assert done.returncode == MALFORMED
    assert re.fullmatch(r"edikt-git: /.+: (File too large|No usable temporary directory .*)\n", done.stderr)


def test_the_stop_hook_names_the_file_and_lets_the_agent_go_on(project):
    done = edikt(project, "hook stop", room=50)

    assert done.returncode == 0
    assert re.search(r"nothing was checked: /.*edikt-index-\w+: File too large", done.stderr)


def test_a_crash_log_that_cannot_be_written_is_named(project, tmp_path):
    (tmp_path / "yaml.py").write_text("raise RuntimeError('a broken library')")
    project.configure()
    project.git("add", "-A")

    done = edikt(
        project, "gate", env={"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "yaml.py")}
    )

    assert done.returncode == 70 and "yaml.py/edikt-git: Not a directory" in done.stderr


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("init", ".edikt"),
        ("install", ".git/hooks"),
        ("install --claude", ".claude"),
        ("verify", ".git/edikt"),
        ("verify --staged", "../home/.cache"),
    ],
)
def test_a_file_in_place_of_a_folder_is_named(project, line, folder):
    project.write("untracked", "So that --staged needs the private checkout.")
    shutil.rmtree(project.path / folder, ignore_errors=True)
    project.write(folder, "")

    done = edikt(project, line)

    assert done.returncode == MALFORMED
    assert re.search(rf"edikt-git: /.*{re.escape(folder.removeprefix('..'))}.*: Not a directory\n", done.stderr)


def test_a_folder_in_place_of_the_checkouts_lock_is_named(project, tmp_path):
    project.write("untracked", "")
    project.edikt("verify", "--staged")
    (lock,) = (folder / "checkout-lock" for folder in (tmp_path / "home/.cache/edikt-git").iterdir())
    lock.unlink(missing_ok=True)
    lock.mkdir()

    assert edikt(project, "verify --staged --force").stderr == f"edikt-git: {lock}: Is a directory\n"


def test_an_index_of_the_notes_that_cannot_be_written_is_kept_in_memory(project):
    project.edikt("install")
    project.edikt("verify")
    project.commit()
    shutil.rmtree(project.path / ".git/edikt")

    assert edikt(project, "audit HEAD", room=1000).returncode == 0


def test_a_request_to_the_judge_that_cannot_be_written_is_named(library, tmp_path):
    library.configure(judge=CommandJudge(tmp_path / "judge").config)
    library.save()
    library.append("src/catalog/search.py", "LIMIT = 5\n" * 10_000)
    library.git("add", "-A")
    library.edikt("gate", "--judge", check=False)  # Fills the private checkout, while there is room.
    shutil.rmtree(library.path / ".git/edikt/pending")

    done = edikt(library, "gate --judge", room=105_000)

    assert done.returncode in (1, CANNOT_TELL)
    assert re.search(r"change\.diff: File too large", done.stdout + done.stderr)


def test_the_error_names_the_file_and_not_our_draft_of_it(tmp_path):
    (tmp_path / "taken").mkdir()

    with pytest.raises(OSError) as failure:
        files.write(str(tmp_path / "taken"), b"")

    assert files.explain(failure.value) == f"{tmp_path}/taken: Is a directory"
    assert not list(tmp_path.glob(".*.tmp"))


def test_a_failed_copy_names_both_files(tmp_path):
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/large").write_bytes(b"x" * 5000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    with pytest.raises(OSError) as failure:
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            copy_folder(f"{tmp_path}/packages", f"{tmp_path}/copy", {})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert files.explain(failure.value) == f"{tmp_path}/packages/large -> {tmp_path}/copy/large: File too large"
