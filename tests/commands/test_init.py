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


@pytest.mark.parametrize(
    ("file", "content", "command"),
    [
        ("Makefile", "all:\ntest: all\n", "make test"),
        ("package.json", '{"scripts": {"test": "vitest run"}}', "npm test"),
        ("package.json", r'{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}', None),
        ("go.mod", "", "go test ./..."),
        ("pyproject.toml", "[tool.pytest.ini_options]\n", "pytest -q"),
    ],
)
def test_the_projects_test_command_is_proposed(empty, file, content, command):
    empty.write(file, content)

    empty.edikt("init")

    assert config(empty).get("checks") == (command and {"tests": command})


@pytest.mark.parametrize("before", LAYOUTS)
def test_every_character_of_an_existing_config_is_kept(empty, before):
    empty.write(CONFIG, before)

    empty.edikt("init", "--check", 'grep -q "é: #" x', "--receipts")

    after, git = (empty.path / CONFIG).read_bytes().decode(), config(empty)
    assert git["checks"][git["claims"][0]["require"][0]] == 'grep -q "é: #" x'
    assert git["receipts"] is True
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
        ("git: &ours\n  jobs: 2\ncopy: *ours\n", "no safe place"),
    ],
)
def test_a_config_that_cannot_be_extended_is_left_alone(empty, before, message):
    empty.write(CONFIG, before)

    refusal = empty.edikt("init", "--check", "true", check=False)

    assert refusal.returncode == 2
    assert message in refusal.stderr
    assert empty.read(CONFIG) == before


def test_a_blank_check_is_refused(empty):
    assert empty.edikt("init", "--check", " ", check=False).returncode == 3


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
    assert "pre-push" in str(load(said.partition("\n\n")[2].rsplit("\n\n", 1 + ("left" in file))[0]))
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
