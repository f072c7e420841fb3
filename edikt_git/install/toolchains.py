"""How a project runs its tests, as far as its files say."""

import glob
import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from edikt_git import files
from edikt_git.install.detect import text

# A lock file, its package manager, and the command that installs packages in a private checkout.
NODE = (
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("bun.lock", "bun", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun", "bun install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci --prefer-offline --no-audit --no-fund"),
    ("package.json", "npm", "npm install --no-package-lock --no-audit --no-fund"),
)
ALL_PACKAGES = {
    "npm": "npm test --workspaces --if-present",
    "pnpm": "pnpm -r test",
    "bun": "bun run --filter '*' test",
}
LOCAL_PROGRAM = {"npm": "npx --no-install", "pnpm": "pnpm exec", "bun": "bunx --no-install", "yarn": "yarn run"}
# Poetry would install the private checkout into the user's own environment, if one is active.
POETRY = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true poetry install --no-interaction"
NODE_REPORT = (
    "--test-reporter=spec --test-reporter-destination=stdout "
    '--test-reporter=junit --test-reporter-destination="$EDIKT_JUNIT"'
)
JEST_REPORT = 'JEST_JUNIT_OUTPUT_FILE="$EDIKT_JUNIT" JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true'
NEXTEST = (
    """printf '[profile.default.junit]\\npath = "%s"\\n' "$EDIKT_JUNIT" >"$EDIKT_JUNIT.toml"; """
    'cargo nextest run --no-fail-fast --tool-config-file "edikt:$EDIKT_JUNIT.toml"'
)
SCRIPT = re.compile(r"(npm|pnpm|yarn)(?: run)? test|(bun) run test")
STANDS_IN = re.compile(
    r"(?:^node --test --test-|^bun test --|(?:vitest run|jest) --)reporters?=(?:spec|junit|default)"
)
PYTEST = re.compile(r"(?:(?:uv|poetry) run (?:\S+ )*?)?(?:python3? -m )?pytest((?: \S+)*)")


class Suite(NamedTuple):
    run: str = ""
    setup: str = ""


class Reporting(NamedTuple):
    """A command that writes a JUnit report, or else the program that is needed for one."""

    run: str = ""
    pin: str = ""
    needs: str = ""


def suite(root: str) -> Suite:
    found = [tool(root) for tool in TOOLS]
    if re.search(r"^test *:(?!=)", text(os.path.join(root, "Makefile")), re.M):
        return Suite("make test", " && ".join(filter(None, (each.setup for each in found))))
    chosen = next((each for each in found if each.run), Suite())
    return Suite(chosen.run) if chosen.run.startswith("uv run") else chosen  # `uv run` needs no setup.


def setup_for(root: str, command: str) -> str:
    """The setup for a command that the user chose, if the command names a package manager."""
    words = set(command.replace("npx", "npm").replace("bunx", "bun").split()) & {*LOCAL_PROGRAM, "poetry"}
    return " && ".join(setup for tool in TOOLS if words & set((setup := tool(root).setup).split()))


def reporting(root: str, command: str) -> Reporting:
    """The same tests with a report, where the runner is known."""
    if re.search(r"[;&|<>#\n]|\$\(|junit", command, re.I):  # Flags at its end might not reach the runner.
        return Reporting()
    if script := SCRIPT.fullmatch(command):
        return _reporting_for_script(root, command, script[1] or script[2])
    if pytest := PYTEST.fullmatch(command):
        run = f'{command} --junitxml="$EDIKT_JUNIT"'
        return _with_pin(run) if all(word.startswith("-") for word in pytest[1].split()) else Reporting(run)
    if command == "bun test":
        return _with_pin('bun test --reporter=junit --reporter-outfile="$EDIKT_JUNIT"')
    if command == "node --test":
        return _with_pin(f"node --test {NODE_REPORT}")
    if command == "go test ./...":
        return _if_installed("gotestsum", 'gotestsum --junitfile "$EDIKT_JUNIT" -- ./...')
    if command == "cargo test":  # nextest leaves out the examples in documentation.
        library = _has(root, "src/lib.rs") or "[workspace]" in text(os.path.join(root, "Cargo.toml"))
        return _if_installed("cargo-nextest", f"{NEXTEST} && cargo test --doc" if library else NEXTEST)
    return Reporting()


def _with_pin(run: str, flag: str = "") -> Reporting:
    return Reporting(run, f'{run}{flag} "$@"')


def _if_installed(program: str, run: str) -> Reporting:
    return Reporting(run) if shutil.which(program) else Reporting(needs=program)


def _reporting_for_script(root: str, command: str, manager: str) -> Reporting:
    package = _package(root)
    scripts = _table(package, "scripts")
    script, local = str(scripts.get("test", "")).strip(), LOCAL_PROGRAM[manager]
    if re.fullmatch(r"node [^;&|]*(?<= )--test( [^;&|]*)?", script) and "--test-reporter" not in script:
        options = NODE_REPORT.replace('"', '\\"')
        if script != "node --test" or scripts.keys() & {"pretest", "posttest"}:
            return Reporting(f'NODE_OPTIONS="{options}" {command}')
    if scripts.keys() & {"pretest", "posttest"}:  # Calling the runner itself would skip them.
        return Reporting()
    if script in ("vitest", "vitest run", "vitest --run"):
        flags = '--reporter=default --reporter=junit --outputFile.junit="$EDIKT_JUNIT"'
        return _with_pin(f"{local} vitest run {flags}")
    if script == "jest" and "jest-junit" not in _table(package, "devDependencies"):
        return Reporting(needs="jest-junit")
    if script == "jest":
        return _with_pin(
            f"{JEST_REPORT} {local} jest --reporters=default --reporters=jest-junit", " --runTestsByPath"
        )
    return reporting(root, script) if script in ("node --test", "bun test") else Reporting()


def _node(root: str) -> Suite:
    if not _has(root, "package.json"):
        return Suite()
    package = _package(root)
    manager, setup = next((manager, setup) for lock, manager, setup in NODE if _has(root, lock))
    workspaces = _table(package, "workspaces").get("packages") or package.get("workspaces")
    places = list(map(str, workspaces)) if isinstance(workspaces, list) else []
    places += re.findall(r"""^ *- *["']?([^"'\s]+)""", text(os.path.join(root, "pnpm-workspace.yaml")), re.M)
    if not (places or package.get("dependencies") or package.get("devDependencies")):
        setup = ""
    if _has_test_script(package):
        return Suite("bun run test" if manager == "bun" else f"{manager} test", setup)
    members = (folder for place in places for folder in glob.glob(place, root_dir=root))
    if manager in ALL_PACKAGES and any(
        _has_test_script(_package(os.path.join(root, folder))) for folder in members
    ):
        return Suite(ALL_PACKAGES[manager], setup)
    bun_tests = manager == "bun" and any(glob.glob(f"{at}*.test.*", root_dir=root) for at in ("", "*/", "*/*/"))
    return Suite("bun test" if bun_tests else "", setup)


def _python(root: str) -> Suite:
    source, project = text(os.path.join(root, "pyproject.toml")), {}
    with suppress(ValueError):
        project = tomllib.loads(source)
    tested = "pytest" in source or _has(root, "pytest.ini") or _has(root, "tests/conftest.py")
    tool = _table(project, "tool")
    if _has(root, "uv.lock") or ("uv" in tool and not _has(root, "poetry.lock")):
        flags = _pytest_flag(project)
        if "workspace" in _table(tool, "uv"):
            flags = f" --all-packages{flags}"
        run, setup = f"uv run{flags} pytest -q", f"uv sync{flags}"
    elif _has(root, "poetry.lock") or "poetry" in tool:
        run, setup = "poetry run pytest -q", POETRY
        if "--extra" in (flag := _pytest_flag(project)):
            setup += flag.replace("--extra", "--extras")
    else:
        run, setup = "pytest -q", ""
    return Suite(run if tested else "", setup)


def _pytest_flag(project: dict[str, Any]) -> str:
    """The flag that makes uv install pytest. Empty if it is installed by default."""
    groups, own = _table(project, "dependency-groups"), _table(project, "project")
    if "pytest" in f"{groups.get('dev')}{own.get('dependencies')}":
        return ""
    for flag, table in (("--group", groups), ("--extra", _table(own, "optional-dependencies"))):
        for name, needs in table.items():
            if "pytest" in str(needs) and re.fullmatch(r"[\w.-]+", name):
                return f" {flag} {name}"
    return ""


TOOLS: tuple[Callable[[str], Suite], ...] = (
    _node,
    lambda root: Suite("cargo test" if _has(root, "Cargo.toml") else ""),
    lambda root: Suite("go test ./..." if _has(root, "go.mod") else ""),
    _python,
)


def _has(root: str, file: str) -> bool:
    return os.path.isfile(os.path.join(root, file))


def _package(folder: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(package := json.loads(files.read(os.path.join(folder, "package.json"))), dict):
            return package
    return {}


def _table(holder: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := holder.get(key), dict) else {}


def _has_test_script(package: dict[str, Any]) -> bool:
    script = _table(package, "scripts").get("test")
    return bool(script) and "no test specified" not in str(script)


def changed_test_script(root: str, run: str) -> str:
    """The `test` script, if `run` was derived from it and the script has changed since."""
    if not STANDS_IN.search(run) or not _has_test_script(package := _package(root)):
        return ""
    same = any(run == _reporting_for_script(root, "", manager).run for manager in LOCAL_PROGRAM)
    return "" if same else str(package["scripts"]["test"])
