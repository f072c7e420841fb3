"""The private checkout as a place to run commands: its variables, its packages and its setup."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

from edikt_git.errors import REFUSED, EdiktError
from edikt_git.git.checkout import private_checkout
from edikt_git.git.repo import Repo, scrubbed_environment
from edikt_git.git.worktree import work_trees
from edikt_git.globs import globs
from edikt_git.model import Check
from edikt_git.runner.copies import relocated
from edikt_git.runner.packages import provide_packages, refresh_packages
from edikt_git.runner.python_environment import Environments
from edikt_git.runner.scratch_home import scratch_home
from edikt_git.runner.shell import depth, run_shell
from edikt_git.runner.workspace import Workspace, guard_variables

SETUP_TIMEOUT = 1800
# CI jobs often keep these inside the project's folder.
TOOLCHAIN_VARIABLE = re.compile(r"(?i)cache|_HOME$|^(?:HOME|PATH|GOPATH|TMPDIR)$").search


@contextmanager
def in_private_checkout(
    repo: Repo,
    tree: str,
    commit: str | None,
    setup: str,
    *,
    isolated: bool = False,
    with_packages: bool = False,
    number: int = 0,
) -> Iterator[Workspace]:
    """`isolated` is for code that the user did not choose to run: it gets a scratch HOME.

    That, or `with_packages`, also gives it a copy of the project's packages where `setup` installs none.
    Runs that go on at once each need their own `number`.
    """
    depth()
    # Isolated runs have checkouts of their own, so that what they build never serves another run.
    name = f"isolated{number}" if isolated else "checkout"
    with (
        private_checkout(repo, tree, commit, name) as checkout,
        scratch_home(f"{checkout.root}-home") if isolated else nullcontext(dict[str, str]()) as home,
    ):
        work_tree, root = os.path.realpath(repo.root), os.path.realpath(checkout.root)
        node_folders = _folders_with(checkout, tree, "package.json")
        refresh_packages(work_tree, root, node_folders)
        python = Environments(f"{root}-python", work_tree, root)
        activated = python.activate(has_python_code=bool(_folders_with(checkout, tree, "*.py")))

        checkouts = (str(path.parent) for path in Path(root).parent.glob("*/.git"))
        other_copies = [*work_trees(repo), *checkouts]

        def variables() -> dict[str, str]:
            env = {name: relocated(value, python.moves) for name, value in scrubbed_environment().items()}
            env |= {name: relocated(value, python.moves) for name, value in activated.items()}
            env = _turned_to_checkout(env, work_tree, root, isolated) | home
            env |= guard_variables(root, other_copies, env)
            return env | {"EDIKT_WORK_TREE": work_tree, "PYTHONDONTWRITEBYTECODE": "1"}

        if setup:
            _set_up(setup, root, variables())
        provide_packages(work_tree, root, node_folders, isolated or with_packages)
        python.provide({"", *_folders_with(checkout, tree, "pyproject.toml")}, isolated or with_packages)
        yield Workspace(checkout, tree, variables())


def _folders_with(checkout: Repo, tree: str, name: str) -> set[str]:
    return {os.path.dirname(path) for path in checkout.files(tree, globs((f"**/{name}",)))}


def _turned_to_checkout(env: Mapping[str, str], work_tree: str, root: str, isolated: bool) -> dict[str, str]:
    """The variables, with each path into the work tree leading to the checkout, if that has the file.

    An isolated run does not get the work tree's ignored files either, toolchains aside.
    """

    def turned(name: str, path: str) -> str:
        if (new := relocated(path, {work_tree: root})) == path or root in path or name == "HOME":
            return path
        return new if os.path.lexists(new) or (isolated and not TOOLCHAIN_VARIABLE(name)) else path

    return {
        name: os.pathsep.join(turned(name, path) for path in value.split(os.pathsep))
        for name, value in env.items()
    }


def _set_up(setup: str, root: str, env: dict[str, str]) -> None:
    result, _ = run_shell(Check("command", setup, timeout=SETUP_TIMEOUT), root, env)
    if result.exit_code:
        raise EdiktError(f"git.setup failed in the private checkout ({result.detail}):\n{result.tail}", REFUSED)
