"""A symbolic link or a file that is not UTF-8 never reads as harmless, and an everyday one refuses nothing."""

import json
import random
import shutil

import pytest
from judges import CommandJudge

from edikt_git.documents import is_binary, is_wide

from conftest import CONFIG, CRITERIA

TASKS = "specs/001-fees/tasks.md"
SECRET = "password=1\n"
RULE = {"id": "r", "paths": ["src"], "forbid": "^password"}
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0 \0\0\0 " + b"\0\0\0\0IEND\xaeB`\x82"
FONT = b"\0\1\0\0\0\0\0\0name" + "Copyright\npassword\n".encode("utf-16-be")


def link(project, name, target):
    path = project.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def move_behind_link(project, name, to):
    (project.path / to).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(project.path / name, project.path / to)
    link(project, name, "../" * name.count("/") + to)


def staged(project):
    project.git("add", "-A")
    return project.edikt("gate", check=False)


def ruled(project, *rules):
    project.configure(rules=rules)
    project.save()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", [SECRET, "password=1", "设置一\r\npassword=密码\r\n", "Пароль\nkey=1\n"])
def test_utf_16_and_32_are_told_with_or_without_a_mark(encoding, text):
    assert is_wide(text.encode(encoding))
    assert not is_wide(text.encode())


def test_true_binaries_are_not_taken_for_text():
    pdf = b"%PDF-1.4\n/Title (\xfe\xff" + "Report".encode("utf-16-be") + b")\n"
    packed = [b"\x1f\x8b\0" + random.Random(seed).randbytes(20_000) for seed in range(50)]

    assert all(is_binary(data) for data in (PNG, FONT, pdf, *packed))


@pytest.mark.parametrize(
    "content",
    [SECRET.encode("utf-16"), SECRET.encode("utf-16-be"), b"user=1\n" + SECRET.encode("utf-16-le")],
    ids=["marked", "unmarked", "appended"],
)
def test_utf_16_under_a_pattern_rule_is_cannot_tell(empty, content):
    ruled(empty, RULE)
    empty.write("src/app.ini", content)

    refusal = staged(empty)

    assert refusal.returncode == 1
    assert "src/app.ini holds UTF-16 or UTF-32, which is not read; save it as UTF-8" in refusal.output


def test_a_file_that_git_stores_as_utf_8_is_read(empty):
    ruled(empty, RULE)
    empty.write(".gitattributes", "*.ini working-tree-encoding=UTF-16\n")
    empty.write("src/app.ini", SECRET.encode("utf-16"))

    assert "src/app.ini:1" in staged(empty).output


def test_what_adds_no_line_or_is_outside_a_rule_is_not_refused_for_its_encoding(empty):
    empty.write("src/old.ini", SECRET.encode("utf-16"))
    spaces = {"id": "spaces", "paths": ["art"], "forbid": "[ \t]+$"}
    ruled(empty, RULE, spaces, {"id": "calls", "paths": ["lib"], "forbid_ast": "eval($$$)"})
    empty.git("mv", "src/old.ini", "src/new.ini")
    empty.write("art/logo.png", PNG)
    empty.write("src/font.ttf", FONT)
    empty.write("src/latin.ini", "señal=1\n".encode("latin-1"))
    empty.write("lib/notes.txt", "eval(this)\n".encode("utf-16"))
    assert staged(empty).returncode == 0

    empty.write("lib/run.py", "eval(this)\n".encode("utf-16"))

    assert "lib/run.py holds UTF-16" in staged(empty).output


def test_a_nul_hides_no_line(empty):
    ruled(empty, RULE)
    empty.write("src/a.ini", b"a\0b\npassword=1\n")
    empty.write("src/b.ini", b"user=1\n\0password=1\n")
    empty.write("src/c.bin", PNG + b"\npassword=1\n")

    output = staged(empty).output

    assert all(place in output for place in ("src/a.ini:2", "src/b.ini:2", "src/c.bin:4"))


def test_latin_1_is_cannot_tell_for_a_pattern_beyond_ascii(empty):
    empty.write("src/app.ini", "señal=1\n".encode("latin-1"))
    ruled(empty, RULE | {"forbid": "contraseña"})
    empty.write("src/app.ini", "señal=1\nuser=2\n".encode("latin-1"))
    assert staged(empty).returncode == 0

    empty.write("src/app.ini", "señal=1\ncontraseña=2\n".encode("latin-1"))

    assert "src/app.ini:2 may hold the pattern, but it is not UTF-8" in staged(empty).output


@pytest.mark.parametrize(("name", "target"), [("src/app.ini", "../lib/app.ini"), ("src/conf", "../lib")])
def test_a_link_out_of_a_pattern_rule_is_cannot_tell(empty, name, target):
    ruled(empty, RULE | {"paths": ["src/**/*.ini"]})
    empty.write("lib/app.ini", SECRET)
    link(empty, name, target)
    assert f"{name} is a symbolic link that leads to lib/app.ini" in staged(empty).output

    empty.configure(rules=[RULE | {"paths": ["src/**/*.ini", "lib"]}])
    assert "lib/app.ini:1" in staged(empty).output

    empty.write("lib/app.ini", "user=1\n")
    assert staged(empty).returncode == 0


def test_everyday_links_refuse_nothing(empty):
    ruled(empty, RULE, RULE | {"id": "prose", "paths": ["**/*.md"]})
    empty.write("AGENTS.md", "Be kind.\n")
    empty.write("src/app.ini", "user=1\n")
    empty.write("art/logo.png", PNG)
    empty.write(TASKS, "- [ ] T1 Cap the fee\n")
    empty.write("deploy/config/prd.json", '{"pool": 5}')
    empty.write(".agents/rules/style.md", "Be plain.\n")
    links = {
        "CLAUDE.md": "AGENTS.md",
        "src/default.ini": "app.ini",
        "src/logo.png": "../art/logo.png",
        "src/built": "../build/out",
        "src/local.ini": "/no/such/app.ini",
        "src/loop": "loop",
        "here": ".",
        "specs/current": "001-fees",
        "config": "deploy/config",
        "live/prd.json": "/no/such/prd.json",
        "backlog/tasks/README.md": "../../AGENTS.md",
        ".claude": ".agents",
        ".codex": ".agents",
    }
    for name, target in links.items():
        link(empty, name, target)

    assert staged(empty).returncode == 0
    empty.save()
    for command in (["gate", "--tree"], ["gate", "HEAD~1..HEAD"], ["status"], ["audit", "HEAD"]):
        assert empty.json(*command)["problems"] == []


@pytest.mark.parametrize("name", [TASKS, "specs/001-fees", "specs"])
def test_a_tracker_that_starts_behind_a_link_is_refused_and_reported(empty, name):
    ruled(empty)
    empty.write(TASKS, "- [ ] T1 Cap the fee\n")
    move_behind_link(empty, name, "work/real")
    said = f"{TASKS}:1: cannot tell what is done, since"
    assert (staged(empty).returncode, said in staged(empty).output) == (2, True)

    empty.save()
    for command in (["gate", "--tree"], ["gate", "HEAD~1..HEAD"], ["status"], ["doctor"], ["audit", "HEAD"]):
        assert said in empty.edikt(*command, check=False).output, command

    empty.write("README.md", "Fees\n")
    empty.save()
    empty.edikt("gate", "HEAD~1..HEAD")
    empty.replace(TASKS, "[ ]", "[x]")
    empty.save()
    assert empty.edikt("gate", "HEAD~1..HEAD", check=False).returncode == 2


def test_a_tracker_that_links_out_of_the_repository_is_refused(empty):
    link(empty, TASKS, "../../../tasks.md")

    assert "since it is a symbolic link" in staged(empty).output


@pytest.mark.parametrize(
    "name",
    [
        CONFIG,
        ".edikt",
        CRITERIA,
        "docs/architecture/invariants/INV-001-whole-cents.edikt.yaml",
        "docs/architecture",
        ".claude/rules",
        ".edikt/allowed_signers",
        ".edikt/receipts",
        ".codex/verification.json",
        "docs/plans/verdicts",
    ],
)
def test_policy_behind_a_link_is_refused(library, name):
    library.write(".edikt/allowed_signers", "")
    library.write(".edikt/receipts/a.json", "{}")
    library.write(".codex/verification.json", "{}")
    library.write("docs/plans/verdicts/PLAN-late-fees/phase-1.json", "{}")
    library.save()
    move_behind_link(library, name, "shared/real")

    refusal = staged(library)

    assert refusal.returncode == 2
    assert "is a symbolic link; commit the file itself" in refusal.output


def test_a_policy_file_that_links_to_nothing_is_refused(empty):
    link(empty, CRITERIA, "absent.yaml")

    refusal = staged(empty)

    assert refusal.returncode == 2 and f"{CRITERIA}:1: cannot be read, since" in refusal.output


def test_a_broken_tracker_behind_a_link_is_refused(empty):
    empty.write(TASKS, "- [x] T1 Cap the fee\n".encode("utf-16"))
    move_behind_link(empty, "specs", "work/real")

    refusal = staged(empty)

    assert refusal.returncode == 2 and f"{TASKS}:1: cannot tell what is done, since specs" in refusal.output


def test_a_projects_own_governance_folder_behind_a_link_is_refused(empty):
    sidecar = "packages/api/rules/style.edikt.yaml"
    empty.configure(projects=["packages/*"])
    empty.write(f"packages/api/{CONFIG}", "paths: {guidelines: rules}\ngit: {}\n")
    empty.write(sidecar, "topic: style\ndirectives: [Be brief.]\n")
    move_behind_link(empty, "packages/api/rules", "shared/real")

    refusal = staged(empty)

    assert refusal.returncode == 2 and f"{sidecar}:1: cannot be read, since" in refusal.output


@pytest.mark.parametrize("name", [CONFIG, ".edikt", f"packages/api/{CONFIG}", "packages/api/.edikt"])
def test_a_config_that_was_always_a_link_refuses_later_changes_too(empty, name):
    empty.configure(projects=["packages/*"])
    empty.write(f"packages/api/{CONFIG}", f"git: {json.dumps({'rules': [RULE]})}\n")
    move_behind_link(empty, name, "shared/real")
    empty.save()
    empty.write("packages/api/src/app.ini", SECRET)

    for answer in (staged(empty), empty.edikt("status", check=False)):
        assert answer.output.count("config.yaml:1: cannot be read, since") == 1


def test_verify_diff_does_not_take_utf_16_or_a_stray_nul_for_binary(library):
    for content in ("FEE = 0.5\n".encode("utf-16"), b"FEE = 0.5  # \0\n"):
        library.write("src/loans/fees.py", content)
        library.save()

        assert json.loads(library.edikt("verify-diff").stdout.splitlines()[-1])["status"] == "ok"


def test_the_judge_passes_no_change_of_which_a_part_is_utf_16(library, tmp_path):
    judge = CommandJudge(tmp_path / "judge")
    library.configure(judge=judge.config)
    library.save()
    library.append("src/catalog/search.py", "LIMIT = 5\n")
    library.write("src/catalog/fetch.py", "import requests\n".encode("utf-16"))
    library.git("add", "-A")

    assert "PASS" not in {finding["status"] for finding in library.json("gate", "--judge")["findings"]}
    evaluated = library.edikt("evaluate", "late-fees", "--phase", "1", check=False)
    assert "src/catalog/fetch.py holds UTF-16" in evaluated.output
    assert judge.asked == []


def test_the_trace_does_not_find_work_in_a_file_that_it_did_not_read(empty):
    stub = "def cap(fee):\n    raise NotImplementedError\n"
    tasks = "- [ ] T1 Add `cap()` to src/wide.py\n- [ ] T2 Create src/linked.py\n- [ ] T3 Create src/real.py\n"
    empty.write(TASKS, tasks)
    empty.write("lib/empty.py", "")
    empty.save()
    empty.write("src/wide.py", stub.encode("utf-16"))
    link(empty, "src/linked.py", "../lib/empty.py")
    empty.write("src/real.py", "RATE = 25\n")
    empty.write(TASKS, tasks.replace("[ ]", "[x]"))
    empty.save()

    verdicts = [claim["trace"]["verdict"] for claim in empty.json("audit", "HEAD")["claims"]]

    assert verdicts == ["unknown", "unknown", "found"]
