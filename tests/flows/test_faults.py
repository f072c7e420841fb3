"""Nothing is lost, left locked or wrongly allowed when things go wrong."""

import os
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import CONFIG, ROOT

TASKS = "openspec/changes/a/tasks.md"
MEMORY, SECONDS = 1 << 30, 20


def claiming(project, command):
    project.write(TASKS, f"- [ ] 1 Do it verify: `{command}`\n")
    project.save()
    project.replace(TASKS, "[ ]", "[x]")
    project.git("add", "-A")
    return project


def capped(project, *arguments, **limits):
    """With a cap on memory and processor time."""

    def cap():
        for name, limit in ({"DATA": MEMORY, "CPU": SECONDS} | limits).items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))

    done = subprocess.run(
        ["edikt-git", *arguments],
        cwd=project.path,
        env=project.env | {"PYTHONDONTWRITEBYTECODE": "1"},  # A limit on size would cut bytecode short.
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("private", [False, True], ids=["in place", "private"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_verify_leaves_no_process_lock_or_evidence(empty, tmp_path, how, private):
    os.mkfifo(pipe := tmp_path / "pipe")
    claiming(empty, f"test -f {tmp_path}/again || sleep 600 > {pipe}")
    if private:
        empty.write("scratch", "")
    verify = subprocess.Popen(
        ["edikt-git", "verify", "--staged"], cwd=empty.path, env=empty.env, stderr=subprocess.PIPE
    )

    with open(pipe) as held:
        verify.send_signal(how)
        assert held.read() == ""  # It ends only when the check is dead.

    assert b"Traceback" not in verify.communicate()[1]
    assert verify.returncode == (130 if how == signal.SIGINT else -9)
    assert empty.json("gate")["claims"][0]["status"] == "unproven"
    (tmp_path / "again").touch()
    empty.edikt("verify", "--staged")
    assert empty.json("gate")["verdict"] == "allow"


@pytest.mark.parametrize("room", [0, 100, 400])
def test_a_full_disk_allows_nothing_and_spoils_nothing(empty, room):
    """A limit on the size of files makes each write fail as a full disk would."""
    claiming(empty, "test -d openspec")

    assert capped(empty, "verify", FSIZE=room)[0] not in (0, 1)
    assert capped(empty, "gate", FSIZE=room)[0]

    empty.edikt("verify")
    empty.edikt("install")
    empty.commit()
    empty.git("fsck", "--strict")
    assert not [*empty.path.glob(".git/**/*.lock"), *empty.path.glob(".git/**/*.tmp")]


@pytest.mark.parametrize("damage", [b"", b"\xc1garbage" * 50, None], ids=["empty", "garbage", "swapped"])
def test_damaged_caches_change_no_verdict(library, damage):
    library.configure(rules=[{"id": "no-x", "paths": ["*.py"], "forbid": "x"}])
    library.mark(1)
    library.edikt("verify")
    library.commit("-a")
    library.write("a.py", "x")
    library.git("add", "-A")
    library.edikt("audit")

    files = [path for path in (library.path / ".git/edikt").rglob("*") if path.is_file()]
    contents = [path.read_bytes() for path in files]
    for n, path in enumerate(files):
        path.write_bytes(contents[n - 1] if damage is None else damage)

    assert library.edikt("gate", check=False).returncode == 1
    assert library.json("audit")["totals"] == {"proven": 1}


def test_sixteen_worktrees_commit_at_once(empty, tmp_path):
    empty.save()
    empty.edikt("install")
    for n in range(16):
        empty.git("worktree", "add", "-q", tmp_path / f"tree{n}")

    def work(n):
        tree = type(empty)(tmp_path / f"tree{n}", empty.env)
        tree.write(TASKS, f"- [x] 1 Do it verify: `grep -qx {n} mine`\n")
        tree.write("mine", f"{n}\n")
        tree.git("add", "-A")
        tree.write("mine", "unstaged")
        tree.edikt("verify", "--staged")
        tree.commit()
        return tree.rev()

    with ThreadPoolExecutor(16) as pool:
        commits = list(pool.map(work, range(16)))

    assert [empty.note(commit)[-1]["verdict"] for commit in commits] == ["allow"] * 16


@pytest.mark.parametrize(
    "command",
    ["head -c 1000000000 /dev/zero", "cat && ! read line", "sleep 600 & true", "setsid sleep 5 & true"],
)
def test_an_unruly_check(empty, command):
    assert capped(claiming(empty, command), "verify", DATA=400 << 20)[0] == 0


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
LIMITS = {
    "large tracker": (TASKS, lambda: "- [x] 1 Do it\n" + "x" * (16 << 20), "limit of 16 MB"),
    "large config": (CONFIG, lambda: "#" * (17 << 20), "limit of 16 MB"),
    "large sidecar": ("docs/guidelines/a.edikt.yaml", lambda: "#" * (17 << 20), "limit of 16 MB"),
    "deep JSON": ("prd.json", lambda: "[" * 200_000, "100 levels"),
    "deep YAML": (CONFIG, lambda: "git: " + "{a: " * 200_000, "100 levels"),
    "aliases": (CONFIG, lambda: BOMB, "1,000,000 nodes"),
    "large source": ("big.txt", lambda: "a\n" * (17 << 20), "over 32 MB"),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_past_a_limit_the_answer_is_quick_and_names_the_file(empty, limit):
    file, content, cause = LIMITS[limit]
    empty.configure(rules=[{"id": "no-z", "paths": ["*.txt"], "forbid": "z"}])
    empty.save()
    empty.write(file, content())
    empty.git("add", "-A")

    code, shown = capped(empty, "gate", CPU=5)

    assert code in (1, 2) and file in shown and cause in shown


def test_a_file_that_an_option_names_has_the_same_limit(empty):
    empty.save()
    empty.write("large.yaml", "#" * (17 << 20))

    done = empty.edikt("audit", "--config", "large.yaml", check=False)

    assert (done.returncode, done.stderr) == (2, "edikt-git: large.yaml:1: larger than the limit of 16 MB\n")


def test_a_hostile_pattern_runs_in_linear_time(empty):
    empty.configure(rules=[{"id": "slow", "paths": ["*.txt"], "forbid": "(a+)+$"}])
    empty.write("a.txt", "a" * 1_000_000 + "b\n")
    empty.git("add", "-A")

    assert capped(empty, "gate", CPU=5)[0] == 0


def test_a_closed_pipe_is_no_traceback(empty):
    empty.write(TASKS, "".join(f"- [x] {n} Item number {n}\n" for n in range(2000)))
    empty.save()

    assert empty.run("sh", "-c", "edikt-git audit | head -1").stderr == ""


def test_a_pipe_that_nobody_reads_gives_the_shells_exit_code(empty):
    reader, writer = os.pipe()
    os.close(reader)

    with open(writer) as pipe:
        done = subprocess.run(["edikt-git", "status"], cwd=empty.path, stdout=pipe, stderr=subprocess.PIPE)

    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


def test_ctrl_c_during_the_imports_is_no_traceback(empty, tmp_path):
    (tmp_path / "msgspec.py").write_text("raise KeyboardInterrupt")

    done = empty.edikt("status", env={"PYTHONPATH": str(tmp_path)}, check=False)

    assert (done.returncode, done.output) == (128 + signal.SIGINT, "")


def test_a_crash_is_no_refusal_and_leaves_its_traceback_in_a_log(empty, tmp_path, take_crash_log):
    (tmp_path / "yaml.py").write_text("raise RuntimeError('a broken library')")
    empty.configure()
    empty.git("add", "-A")

    done = empty.edikt("gate", env={"PYTHONPATH": str(tmp_path)}, check=False)

    assert (done.returncode, "nothing was decided" in done.stderr) == (70, True)
    assert "a broken library" in take_crash_log()


def test_a_test_that_takes_a_crash_for_a_refusal_fails(empty, tmp_path_factory):
    empty.write("conftest.py", (ROOT / "tests/conftest.py").read_text())
    empty.write("broken/yaml.py", "raise RuntimeError('a broken library')")
    empty.write(
        "test_refusal.py",
        "def test_refusal(empty):\n"
        "    empty.edikt('install')\n"
        "    empty.configure()\n"
        "    empty.git('add', '-A')\n"
        f"    broken = {{'PYTHONPATH': {str(empty.path / 'broken')!r}}}\n"
        "    assert empty.commit(check=False, env=broken).returncode == 1\n",
    )

    # In the usual folder, it would spend a minute deleting what earlier runs of this suite left.
    folder, paths = tmp_path_factory.mktemp("inner"), f"{ROOT}/tests/support:{ROOT}/fixtures"
    done = empty.run("pytest", "--basetemp", folder, env={"PYTHONPATH": paths}, check=False)

    assert done.returncode == 1 and "edikt-git crashed" in done.stdout
