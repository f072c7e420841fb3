"""Notes: their format, and writing and exchanging them without losing a line."""

import json
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
import team
from team import NOTES, POLICY, TASKS, Member, script

from edikt_git.evidence.records import NotedCheck, NotedRuling, NotedVerdict
from edikt_git.model import Record

from conftest import ROOT

dev = team.dev

APPEND = """
import sys
from edikt_git.git import notes, repo
with repo.Repo() as here:
    notes.append(here, {here.commit("HEAD"): [b'{"v":1,"type":"mark","n":%s}' % sys.argv[1].encode()]})
"""
# Never regenerate it: notes that are already stored must go on proving their claims.
STORED = (ROOT / "fixtures/notes/version-1.jsonl").read_text().splitlines()


def mark(n):
    return {"v": 1, "type": "mark", "n": n}


def marks(member, rev="v1"):
    return sorted(line["n"] for line in member.note(rev) if line["type"] == "mark")


def at_once(work, things):
    with ThreadPoolExecutor(len(things)) as pool:
        return list(pool.map(work, things))


def test_8_clones_syncing_at_once_lose_no_record(dev):
    clones = [dev.join(f"clone{n}") for n in range(8)]
    for n, clone in enumerate(clones):
        clone.add_note(mark(n))
    dev.remote.git("config", "receive.denyNonFastForwards", "true")

    at_once(lambda clone: clone.edikt("sync"), clones)

    assert marks(dev.remote) == list(range(8))


def test_16_writers_in_one_clone_lose_no_record(dev):
    at_once(lambda n: dev.run(sys.executable, "-c", APPEND, n), range(16))

    assert marks(dev) == list(range(16))


def test_syncs_and_writers_in_one_clone_lose_no_record(dev):
    other = dev.join("other")
    other.add_note(mark(9))
    other.edikt("sync")

    at_once(lambda n: dev.run(sys.executable, "-c", APPEND, n) if n % 2 else dev.edikt("sync"), range(6))
    dev.edikt("sync")

    assert marks(dev.remote) == marks(dev) == [1, 3, 5, 9]


def test_sync_says_what_happened(dev):
    assert dev.edikt("sync").stdout == "origin: no notes on either side yet\n"
    dev.add_note(mark(1))
    assert dev.json("sync") == {
        "remote": "origin",
        "result": "sent notes",
        "notes": dev.rev(NOTES),
        "problems": [],
    }
    assert "up to date" in dev.edikt("sync").stdout
    other = dev.join("other")
    other.add_note(mark(2))
    assert "received notes and sent notes" in other.edikt("sync").stdout
    assert dev.edikt("sync", dev.remote.path).stdout.endswith(": received notes\n")


def test_sync_without_a_remote_that_answers(dev):
    unknown = dev.edikt("sync", "nowhere", check=False)
    dev.git("remote", "remove", "origin")
    none = dev.edikt("sync", check=False)

    assert unknown.returncode == 1 and "'nowhere' does not appear to be a git repository" in unknown.stderr
    assert none.returncode == 3 and "name the remote" in none.stderr


def test_a_reader_who_may_not_push_still_gets_the_notes(dev):
    dev.add_note(mark(1))
    dev.edikt("sync")
    reader = dev.join("reader")
    reader.add_note(mark(2))
    script(dev.remote.path / "hooks/pre-receive", "echo read-only; exit 1")

    refusal = reader.edikt("sync", check=False)

    assert refusal.returncode == 1 and "are fetched" in refusal.stderr and "read-only" in refusal.stderr
    assert marks(reader) == [1, 2]


def test_a_branch_named_like_the_notes_is_not_taken_for_them(dev):
    dev.git("push", "-q", "origin", f"HEAD:refs/heads/{NOTES}")

    assert "no notes on either side" in dev.edikt("sync").stdout


def test_notes_that_git_spread_over_folders_merge_with_flat_ones(dev):
    other = dev.join("other")
    other.add_note(mark(1))
    other.edikt("sync")
    dev.run(sys.executable, "-c", APPEND, 2)

    for member in (dev, other):
        member.edikt("sync")
    other.add_note(mark(3))
    for member in (other, dev):
        member.edikt("sync")

    assert marks(dev) == marks(other) == [1, 2, 3]


def test_unknown_lines_travel_untouched_and_a_damaged_one_spoils_nothing(dev):
    commit = dev.claim("T1")
    (record,) = [line for line in dev.note() if line["type"] == "result"]
    odd = ['{"type": "result",   "v": 2, "key": ["é"]}', '{"v":1,"type":"sbom"}', '{"v":1,"type":"res']
    odd.append(json.dumps(record | {"id": "bomb", "left_out": ["{1..999}{1..999}"]}))
    other = dev.join("other")
    other.git("pull", "-q", dev.path, "main")
    other.git("push", "-q")
    other.add_note(*odd)
    other.edikt("sync")

    synced = dev.edikt("sync")
    dev.forget_pending()
    report = dev.json("audit")

    assert set(odd) < set(dev.remote.git("notes", "--ref", "edikt", "show", commit).stdout.split("\n"))
    assert f"warning: note of {commit[:12]}:5: damaged and ignored" in synced.stdout
    assert (report["verdict"], report["totals"]) == ("allow", {"proven": 1})
    assert [(problem["line"], problem["blocks"]) for problem in report["problems"]] == [(5, False), (6, False)]


def mutants(lines, chance):
    values = [
        None,
        True,
        -1,
        1 << 70,
        1e308,
        "",
        "\0",
        "\ud800",
        "../x",
        "**/[",
        "!",
        [],
        [""],
        ["!"],
        ["["],
        {},
    ]
    values += [
        [[]],
        {"lines": "a:²\n:9"},
        {"ref": 1},
        {"artifact:/": "x"},
        ["\\"],
        ["[z-a]", "[[:x:]]"],
        "fail",
    ]
    for line in lines:
        for field in [*line, "supersedes", "facts", "sig", "by", "rules", "edits"]:
            yield from (json.dumps(line | {field: value}).encode() for value in values)
        for _ in range(200):
            text = bytearray(json.dumps(line).encode())
            start = chance.randrange(len(text))
            text[start : start + chance.choice([0, 1, 9, 999])] = chance.randbytes(chance.randrange(3))
            yield bytes(text)
    yield from (b"[" * 100_000, b'{"v":1,"type":"x","y":' + b"[" * 100_000, b'"' + b"x" * (1 << 20) + b'"')


def test_no_note_line_crashes_a_reader_or_proves_other_content(dev):
    dev.claim("T1")
    lines = dev.note()
    dev.write("src/fees.py", "CAP = 0\n")
    lines[1]["commit"] = dev.sneak("T2")
    dev.write("../note", b"\n".join(mutants(lines, random.Random(5))))
    blob = dev.git("hash-object", "-w", "../note").stdout.strip()
    dev.git("notes", "--ref", "edikt", "add", "-C", blob)

    report = dev.json("audit")

    assert report["claims"][1]["status"] == "stale"
    assert any("limit of 1 MB" in problem["message"] for problem in report["problems"])
    for command in (["show"], ["stats"], ["sync"], ["audit", "--format", "html"], ["gate", "v1..", "--signed"]):
        assert dev.edikt(*command, check=False).returncode in (0, 1)


def interrupted(member, hook, when, sign, *command):
    """Run a command whose whole process group gets a signal from a git hook, which then lingers."""
    pid, over = member.path.parent / "pid", member.path.parent / "over"
    script(hook, f"{when} || exit 0\nrm \"$0\"\nkill -{int(sign)} -$(cat '{pid}')\nsleep 0.5\ntouch '{over}'")
    launch = ["sh", "-c", 'echo $$ > "$0"; exec "$@"', pid, *command]
    return subprocess.run(launch, cwd=member.path, env=member.env, capture_output=True, start_new_session=True)


def assert_sound(member):
    assert not [*member.path.rglob("*.lock"), *member.remote.path.rglob("*.lock")]
    member.git("fsck", "--no-dangling")


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("command", [("audit", "--rerun"), ("sync",)])
def test_a_signal_while_the_notes_ref_is_locked(dev, sign, command):
    other = dev.join("other")
    other.add_note(mark(1))
    other.edikt("sync")
    dev.add_note(mark(2))
    dev.sneak("T1")
    hook = dev.path / ".git/hooks/reference-transaction"

    done = interrupted(dev, hook, f'[ "$1" = prepared ] && grep -q {NOTES}', sign, "edikt-git", *command)

    assert done.returncode == (130 if sign == signal.SIGINT else -sign)
    dev.edikt("audit", "--rerun")
    dev.edikt("sync")
    assert marks(dev.remote) == [1, 2]
    assert_sound(dev)


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_while_the_remote_receives_the_notes(dev, sign):
    dev.add_note(mark(1))

    done = interrupted(dev, dev.remote.path / "hooks/pre-receive", "true", sign, "edikt-git", "sync")

    assert done.returncode and b"Traceback" not in done.stderr
    dev.edikt("sync")
    assert marks(dev.remote) == [1]
    assert_sound(dev)


def test_a_note_holds_no_output_host_or_local_path(dev):
    dev.configure(**POLICY | {"checks": {"tests": "echo se''cret; pwd; hostname"}})
    dev.save()
    dev.claim("T1")

    note = json.dumps(dev.note())

    assert [line["type"] for line in dev.note()] == ["result", "verdict"]
    assert "secret" not in note and dev.path.parent.name not in note


@pytest.fixture
def fixed(tmp_path, env):
    """Content that never changes, with one claim for each kind of record."""
    project = Member.create(tmp_path / "fixed", env | {"GIT_DEFAULT_HASH": "sha1"})
    policy = {
        "checks": {"tests": {"run": "true", "inputs": ["src/**"]}},
        "claims": [{"paths": ["specs/shared/**"], "require": ["tests"]}],
    }
    project.write(".edikt/config.yaml", f"git: {json.dumps(policy, indent=2)}\n")
    project.write("src/fees.py", "CAP = 900\n")
    tasks = ["T1 Cap the fee verify: `true`", "T2 Train the desk", "T3 Print receipts verify: `false`"]
    project.write(TASKS, "".join(f"- [x] {task}\n" for task in tasks))
    project.edit("specs/shared/tasks.md", "- [x] T4 Remind borrowers\n")
    return project


def test_a_stored_version_1_note_still_proves_its_claims(fixed):
    fixed.add_note(*STORED)

    assert fixed.statuses("HEAD") == {"T1": "proven", "T2": "proven", "T3": "overridden", "T4": "proven"}


def test_the_documented_recipe_gives_the_key(fixed):
    def hashed(*parts):
        return sha256(json.dumps(parts, separators=(",", ":"), sort_keys=True).encode()).hexdigest()[:40]

    fixed.git("rm", "-q", "--cached", "-r", "specs")
    check = hashed({"kind": "command", "run": "true", "cwd": "."})
    key = hashed(check, fixed.git("write-tree").stdout.strip())

    assert (check, key) == (json.loads(STORED[0])["check"], json.loads(STORED[0])["key"])


def test_every_field_is_documented():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/notes.md").read_text()))

    for shape in (Record, NotedVerdict, NotedRuling, NotedCheck):
        assert set(shape.__struct_fields__) <= documented


def test_doctor_says_when_the_remote_has_notes_that_we_lack(dev):
    dev.claim("T1")
    dev.git("push", "-q")
    other = dev.join("other")
    assert "the notes differ from those on origin" in other.edikt("doctor", check=False).stdout

    other.edikt("sync")
    assert "notes are in sync with origin" in other.edikt("doctor", check=False).stdout

    other.add_note("A line of our own", rev="v1")
    other.git("notes", "--ref", "edikt", "remove", "HEAD")
    assert "the notes differ from those on origin" in other.edikt("doctor", check=False).stdout


def test_a_lock_left_on_the_remotes_notes_ends_the_tries(dev, tmp_path):
    dev.claim("T1")
    dev.git("push", "-q", "--no-verify")
    script(dev.remote.path / "hooks/pre-receive", f"echo >> '{tmp_path}/tries'")
    dev.remote.write(f"{NOTES}.lock", "")
    dev.remote.write("reftable/tables.list.lock", "")

    refusal = dev.edikt("sync", check=False)

    assert refusal.returncode == 1 and (tmp_path / "tries").read_text() == "\n" * 3
