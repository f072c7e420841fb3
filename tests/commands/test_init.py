import re
import tomllib

import pytest
import yaml

from edikt_git.policy.config_writer import Draft

from conftest import CONFIG

TASKS = "openspec/changes/holds/tasks.md"
LAYOUTS = [
    "",
    "# Only a comment",
    "paths: {plans: plans}  # No line end",
    "\ufeffgit:\r\n    jobs: 2  # Two\r\n\r\npaths:\r\n    plans: plans\r\n",
    "git:\r  jobs: 2\r",
    "---\ngit:  # Later\nfeatures: {}\n",
    "git:\n  # Checks\n  checks:\n    tests: other\n  claims:\n  - require: [tests]\n  receipts: no  # Off\n",
    "git:\n  claims:\n\n      - {paths: [a], require: [approval]}\n  receipts: true\n",
    "git: {jobs: 2, claims: [{require: [approval]}], checks: {}, receipts: false}\n",
    'git: {\n  "checks": {\n    "lint": "ruff"\n  },\n  "receipts": false\n}\n',
    '{"paths": {"plans": "plans"}}',
    "{}",
]


def config(project):
    return yaml.safe_load(project.read(CONFIG))["git"]


def test_a_new_project_goes_from_init_to_a_proven_claim(empty):
    empty.write(TASKS, "- [x] 1.1 Old work\n- [ ] 1.2 Place a hold\n")
    empty.save()

    said = empty.edikt("init", "--check", "test -f 'holds: #1'", cwd="openspec").stdout

    assert "Found 1 openspec file." in said
    assert "git add ../.edikt" in said
    empty.git("add", ".edikt")
    empty.commit()
    empty.replace(TASKS, "[ ]", "[x]")
    empty.write("holds: #1", "")
    empty.git("add", "-A")
    assert "commit refused" in empty.commit(check=False).stderr
    empty.edikt("verify")
    empty.commit()


def test_init_works_before_the_first_commit_and_a_second_changes_nothing(empty):
    assert "No tracker was found" in empty.edikt("init", "--check", "true", "--receipts").stdout
    first = empty.read(CONFIG)

    assert empty.edikt("init", "--check", "true", "--receipts").stdout.startswith("Kept")
    assert empty.read(CONFIG) == first


def test_plain_init_names_strict_which_then_keeps_every_comment(empty):
    empty.write("pyproject.toml", "[tool.poetry]\n[tool.pytest.ini_options]\n")
    assert empty.edikt("init").stdout.endswith("`edikt-git init --strict`.\n")
    plain = config(empty)
    assert set(plain) == {"checks", "claims", "setup", "on_commit"}
    assert (plain["checks"], plain["on_commit"]) == ({"tests": "poetry run pytest -q"}, "refuse")
    empty.write(CONFIG, empty.read(CONFIG).replace("\n", "  # Ours\n"))
    comments = empty.read(CONFIG).count("# Ours")

    assert "init --strict" not in empty.edikt("init", "--strict").stdout

    run = 'poetry run pytest -q --junitxml="$EDIKT_JUNIT"'
    checks = {"tests": {"run": run, "junit": True, "pin": f'{run} "$@"'}}
    assert config(empty) == plain | {"on_commit": "verify", "trace": "block", "checks": checks}
    assert empty.read(CONFIG).count("# Ours") == comments
    assert empty.edikt("init", "--strict", "--check", "poetry run pytest -q").stdout.startswith("Kept")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("git:\r\n  setup: a#b, c  # Why\r\n", "git:\r\n  setup: new  # Why\r\n"),
        ("git:\n  setup:  # Later\n  jobs: 2\n", "git:\n  setup: new  # Later\n  jobs: 2\n"),
        ("git:\n  setup: 'it''s # so'\n", "git:\n  setup: new\n"),
        ('git: {"setup": "a \\" b", jobs: 2}', 'git: {"setup": new, jobs: 2}'),
        ("git: {setup: a b}", "git: {setup: new}"),
    ],
)
def test_a_value_is_replaced_where_it_stands(before, after):
    draft = Draft(before.encode())

    draft.put(["git", "setup"], "new")

    assert draft.data.decode() == after


def test_agents_get_one_block_and_the_stop_hook(empty):
    empty.write("AGENTS.md", "# Ours\r\nBe brief.")
    empty.write("CLAUDE.md", "Be kind.\n")

    said = empty.edikt("init", "--agents").stdout
    assert "git add .edikt AGENTS.md .claude/settings.json" in said
    assert "@AGENTS.md" in said
    assert "edikt-git hook stop" in empty.read(".claude/settings.json")
    first = (empty.path / "AGENTS.md").read_bytes()
    assert first.startswith(b"# Ours\r\nBe brief.\r\n\r\n<!-- edikt-git -->\r\n")

    empty.write("AGENTS.md", first.replace(b"Marking", b"Old") + b"More.\r\n")
    empty.edikt("init", "--agents")
    assert (empty.path / "AGENTS.md").read_bytes() == first + b"More.\r\n"


@pytest.mark.parametrize("before", LAYOUTS)
def test_every_character_of_an_existing_config_is_kept(empty, before):
    empty.write(CONFIG, before)

    empty.edikt("init", "--check", 'grep -q "é: #" x', "--receipts", "--strict")

    after, git = (empty.path / CONFIG).read_bytes().decode(), config(empty)
    assert git["checks"][git["claims"][0]["require"][0]] == 'grep -q "é: #" x'
    assert (git["receipts"], git["trace"], git["on_commit"]) == (True, "block", "verify")
    rest = iter(after)
    assert all(character in rest for character in re.sub(r" (no|false)\b", "", before))
    assert "\r" not in before or not re.search(r"(?<!\r)\n", after)


@pytest.mark.parametrize("nothing", ["", " {}", " ~", " null"])
def test_an_empty_section_is_filled(nothing):
    draft = Draft(f"git:{nothing}  # Ours\nfeatures: {{}}\n".encode())

    draft.add(["git", "checks"], "tests: pytest")

    assert draft.data == b"git:  # Ours\n  checks:\n    tests: pytest\nfeatures: {}\n"


@pytest.mark.parametrize(
    ("before", "message"),
    [
        ("git:\n  recipts: true\n", f"{CONFIG}:2"),
        ("usual: &usual {jobs: 2}\ngit: *usual\n", "no safe place"),
        ("git:\n  claims: {require: [approval]}\n", "no safe place for `- "),
        ("git: &ours\n  jobs: 2\ncopy: *ours\n", "no safe place"),
    ],
)
def test_a_config_that_cannot_be_extended_is_left_alone(empty, before, message):
    empty.write(CONFIG, before)

    refusal = empty.edikt("init", "--check", "true", check=False)

    assert refusal.returncode == 2
    assert message in refusal.stderr
    assert empty.read(CONFIG) == before


def test_doctor_names_trackers_and_configs_that_go_unread_and_init_adds_the_trackers(empty):
    empty.configure(jobs=2)
    for folder in ("packages/web", "packages/api", "tests/fixtures"):
        empty.write(f"{folder}/{TASKS}", "- [ ] 1.1 Place a hold\n")
        empty.write(f"{folder}/{CONFIG}", "git: {}\n")
    projects = 'projects: ["packages/api", "packages/web"]'

    said = empty.edikt("doctor", check=False).stdout
    assert f"ticks go unchecked in packages/api/{TASKS}, packages/web/{TASKS}\n" in said
    assert projects in said

    added = empty.edikt("init").stdout
    assert "Found 2 openspec files" in added
    assert projects in added
    assert config(empty)["trackers"] == yaml.safe_load(re.search("git.trackers: (.*)", said)[1])
    empty.replace(CONFIG, '"jobs"', f'{projects}, "jobs"')
    assert not re.search("unchecked|no hook reads", empty.edikt("doctor").stdout)


def test_a_blank_check_is_refused(empty):
    assert empty.edikt("init", "--check", " ", check=False).returncode == 3


def test_a_bare_repository_is_refused_and_nothing_is_written(empty):
    empty.git("init", "-q", "--bare", "bare.git")

    refusal = empty.edikt("init", cwd="bare.git", check=False)

    assert (refusal.returncode, "init needs a work tree" in refusal.stderr) == (3, True)
    assert not (empty.path / "bare.git/.edikt").exists()


@pytest.mark.parametrize(
    ("script", "said", "run"),
    [
        ("vitest", "edit it when the test script changes", "npx --no-install vitest run"),
        ("jest", "install jest-junit and run this again", "npm test"),
    ],
)
def test_strict_says_what_a_test_report_needs(empty, script, said, run):
    empty.write("package.json", f'{{"scripts": {{"test": "{script}"}}}}')

    assert said in empty.edikt("init", "--strict").stdout
    assert run in str(config(empty)["checks"]["tests"])


def test_an_ignored_config_is_pointed_out(empty):
    empty.write(".gitignore", ".edikt/\n")

    assert f"git ignores {CONFIG}" in empty.edikt("init").stdout


@pytest.mark.parametrize(
    ("file", "load"),
    [
        (".pre-commit-config.yaml", yaml.safe_load),
        ("prek.toml", tomllib.loads),
        ("lefthook.yml", yaml.safe_load),
    ],
)
def test_a_framework_gets_a_snippet_and_keeps_the_hook_files(empty, file, load):
    empty.write(file, "")

    said = empty.edikt("init").stdout

    assert not (empty.path / ".git/hooks/pre-commit").exists()
    assert "pre-push" in str(load(said.split("\n\n")[1]))
    assert "receipts" not in config(empty)


def test_the_husky_snippet_adds_to_its_scripts(empty):
    empty.write(".husky/pre-commit", "npm test")

    empty.run("sh", "-ec", empty.edikt("init").stdout.split("\n\n")[1])

    assert empty.read(".husky/pre-commit") == 'npm test\nedikt-git hook pre-commit "$@"\n'
    assert "has our hooks already" in empty.edikt("init").stdout


def test_pre_commit_ci_turns_receipts_on(empty):
    empty.write(".pre-commit-config.yaml", "repos: []\nci:\n  autofix_prs: false\n")
    empty.write(TASKS, "- [x] 1.1 Old work\n")

    assert "Recorded 1 item as already done" in empty.edikt("init").stdout
    assert config(empty)["receipts"] is True
