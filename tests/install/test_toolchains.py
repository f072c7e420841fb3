import json

from edikt_git.install.toolchains import changed_test_script, reporting, setup_for, suite


def package(test=None, **more):
    return json.dumps({"scripts": {"test": test} if test else {}, "devDependencies": {"a": "1"}} | more)


DEV = '[dependency-groups]\ndev = ["pytest"]\n'
EXTRA = '[project.optional-dependencies]\ntest = ["pytest>=8"]\n'
MEMBER = {"packages/a/package.json": package("jest")}
# A project's files, its test command, a word of its set-up, and a word of its command with a report.
PROJECTS = [
    ({"pyproject.toml": DEV}, "pytest -q", "", "--junitxml"),
    ({"pyproject.toml": DEV, "uv.lock": ""}, "uv run pytest -q", "", "--junitxml"),
    ({"pyproject.toml": EXTRA, "uv.lock": ""}, "uv run --extra test pytest -q", "", "--junitxml"),
    ({"pyproject.toml": DEV, "poetry.lock": ""}, "poetry run pytest -q", "poetry install", "--junitxml"),
    ({"pyproject.toml": EXTRA, "poetry.lock": ""}, "poetry run pytest -q", " --extras test", "--junitxml"),
    ({"pyproject.toml": f"{DEV}[tool.uv.workspace]\n"}, "uv run --all-packages pytest -q", "", "--junitxml"),
    ({"pyproject.toml": DEV, "uv.lock": "", "Makefile": "test: all\n"}, "make test", "uv sync", ""),
    ({"pyproject.toml": "[[", "uv.lock": ""}, "", "", ""),
    ({"package.json": package("vitest"), "package-lock.json": ""}, "npm test", "npm ci", "vitest run"),
    ({"package.json": "\ufeff" + package("jest")}, "npm test", "npm install", ""),
    (
        {"package.json": package("jest", devDependencies={"jest-junit": "16"})},
        *("npm test", "npm install", "npx --no-install jest --reporters=default --reporters=jest-junit"),
    ),
    ({"package.json": package("node --test")}, "npm test", "npm install", "node --test --test-reporter=spec"),
    ({"package.json": package("vitest run"), "pnpm-lock.yaml": ""}, "pnpm test", "pnpm install", "pnpm exec"),
    (
        {"package.json": package("bun test"), "bun.lock": ""},
        "bun run test",
        "bun install",
        "--reporter-outfile",
    ),
    ({"package.json": "{}", "bun.lockb": "", "src/a.test.ts": ""}, "bun test", "", "--reporter-outfile"),
    ({"package.json": package("node --import tsx --test a.ts")}, "npm test", "npm", "NODE_OPTIONS"),
    ({"package.json": package(scripts={"test": "vitest", "pretest": "tsc"})}, "npm test", "npm", ""),
    (
        {"package.json": package(workspaces=["packages/*"])} | MEMBER,
        "npm test --workspaces --if-present",
        "npm",
        "",
    ),
    (
        {"package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages:\n- 'packages/*'\n"}
        | MEMBER,
        *("pnpm -r test", "pnpm install", ""),
    ),
    ({"package.json": package('echo "Error: no test specified" && exit 1')}, "", "", ""),
    ({"package.json": "[", "Cargo.toml": ""}, "cargo test", "", ""),
    ({"go.mod": ""}, "go test ./...", "", ""),
]


def test_each_kind_of_project_is_known(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for number, (files, command, setup, report) in enumerate(PROJECTS):
        for name, text in files.items():
            (file := tmp_path / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        found = suite(root := str(tmp_path / str(number)))
        reported = reporting(root, found.run).run

        assert found.run == command
        assert setup in found.setup and bool(setup) == bool(found.setup), files
        assert report in reported and bool(report) == ("$EDIKT_JUNIT" in reported), files


def test_only_a_plain_command_is_given_flags(tmp_path):
    assert not reporting(str(tmp_path), "pytest -q && mypy").run
    assert reporting(str(tmp_path), "pytest -q").pin.endswith(' "$@"')
    assert not reporting(str(tmp_path), "pytest tests/unit").pin


def test_a_chosen_command_gets_a_set_up_only_if_it_uses_the_tool(tmp_path):
    (tmp_path / "package.json").write_text(package())

    assert setup_for(str(tmp_path), "npx mocha").startswith("npm install")
    assert not setup_for(str(tmp_path), "grep -q install README")


def test_a_check_that_stands_in_for_the_test_script_is_held_to_it(tmp_path):
    (tmp_path / "package.json").write_text(package("vitest"))
    run = reporting(str(tmp_path), "npm test").run
    assert not changed_test_script(str(tmp_path), run)

    (tmp_path / "package.json").write_text(package("eslint && vitest"))
    assert changed_test_script(str(tmp_path), run) == "eslint && vitest"
