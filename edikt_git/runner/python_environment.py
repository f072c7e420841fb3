"""Python environments for the private checkout, so that an install there does not change the user's."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from glob import escape, glob
from typing import NamedTuple

from edikt_git import files
from edikt_git.model import fingerprint
from edikt_git.runner.copies import copy_folder, is_link_to, relocated, remove
from edikt_git.runner.process import execute
from edikt_git.runner.workspace import GUARD, guard_variables

IN_PROJECT = (".venv", "venv")
DESCRIBE = (
    "from sys import executable, prefix; from sysconfig import get_path, get_python_version; "
    "print(executable, prefix, get_path('scripts'), get_python_version(), sep='\\n')"
)
MAX_SHEBANG = 127  # Longer ones are cut by older kernels.


class Python(NamedTuple):
    """The Python that a command would run. `found_in` is its folder on PATH, which may hold only a shim."""

    found_in: str
    executable: str
    prefix: str
    scripts: str
    version: str


class Environments:
    """The environments of one private checkout. They stay in `folder`, so later runs copy only changes."""

    def __init__(self, folder: str, work_tree: str, checkout: str, other_copies: Sequence[str]) -> None:
        self.folder, self.work_tree, self.checkout = folder, work_tree, checkout
        self._guard = guard_variables(checkout, other_copies, {})
        self.moves: dict[str, str] = {}  # From each of the user's environments to its copy.

    def activate(self, has_python_code: bool) -> dict[str, str]:
        """Copy the active environments. Returns variables to set, to which the caller applies `moves`."""
        python = _python(self.checkout)
        for prefix in filter(_is_virtual, map(os.environ.get, ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"))):
            self._copy(str(prefix))
        if python and _is_virtual(python.prefix):
            return _first_on_path(self._copy(python.prefix), python)
        if not python or not has_python_code:
            return {}
        layer = self._layer_over(python)
        # Installers take an active conda environment for their target, unless a virtual one is active too.
        return _first_on_path(layer, python) | ({"VIRTUAL_ENV": layer} if "CONDA_PREFIX" in os.environ else {})

    def remove_links(self, folders: Iterable[str]) -> None:
        """A failed setup may leave a link to the user's environment, and the next would write there."""
        for source, target in self._in_project(folders):
            if is_link_to(target, source):
                remove(target)

    def provide(self, folders: Iterable[str]) -> None:
        """For an environment inside the project, as `provide_packages` does for node_modules."""
        for source, target in self._in_project(folders):
            ours = (os.path.realpath(source), self._place_of(source))
            is_linked = os.path.dirname(os.path.realpath(os.path.join(target, "pyvenv.cfg"))) in ours
            if _is_virtual(source) and (is_linked or not os.path.lexists(target)):
                remove(target)
                os.mkdir(target)  # A folder of links, since `ln -sfn` in a setup would replace a link.
                for entry in os.scandir(self._copy(source)):
                    os.symlink(entry.path, os.path.join(target, entry.name))

    def _in_project(self, folders: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each place where a project may keep an environment: in the work tree, and in the checkout."""
        for path in (os.path.join(folder, name) for folder in folders for name in IN_PROJECT):
            yield os.path.join(self.work_tree, path), os.path.join(self.checkout, path)

    def _place_of(self, prefix: str) -> str:
        return os.path.join(self.folder, fingerprint(os.path.realpath(prefix))[:8])

    def _copy(self, prefix: str) -> str:
        source, target = os.path.realpath(prefix), self._place_of(prefix)
        copied = source in self.moves
        self.moves |= {source: target, prefix.rstrip("/"): target}
        if not copied:
            copy_folder(source, target, self.moves)
            for script in _scripts(os.path.join(target, "bin")):
                _write_script(script, relocated(os.fsdecode(files.read(script)), self.moves))
            self._load_guard(target)
        return target

    def _layer_over(self, python: Python) -> str:
        """An empty virtual environment that sees the packages of a Python outside any, such as conda's."""
        layer, executable = self._place_of(python.executable), os.path.realpath(python.executable)
        settings = f"home = {os.path.dirname(executable)}\ninclude-system-site-packages = true\n"
        files.write(os.path.join(layer, "pyvenv.cfg"), os.fsencode(settings))
        for folder in ("bin", f"lib/python{python.version}/site-packages"):
            files.make_folder(os.path.join(layer, folder))
        for name in ("python", "python3", f"python{python.version}"):
            remove(link := os.path.join(layer, "bin", name))
            os.symlink(executable, link)
        for script in (*_scripts(os.path.dirname(python.executable)), *_scripts(python.scripts)):
            shebang, _, body = os.fsdecode(files.read(script)).partition("\n")
            if os.path.realpath(shebang[2:].strip()) == executable:
                copy = os.path.join(layer, "bin", os.path.basename(script))
                _write_script(copy, f"#!{layer}/bin/python\n{body}")
        self._load_guard(layer)
        return layer

    def _load_guard(self, environment: str) -> None:
        """From the environment itself, since a test may start Python with none of our variables."""
        variables = {name: value for name, value in self._guard.items() if name != "PYTHONPATH"}
        line = f"import os, sys; os.environ.update({variables!a}); sys.path.insert(0, {GUARD!a})\n"
        for packages in glob(f"{escape(environment)}/lib*/*/site-packages"):
            files.write(os.path.join(packages, "edikt-git-guard.pth"), line.encode())


def _python(folder: str) -> Python | None:
    if not (program := shutil.which("python") or shutil.which("python3")):
        return None
    done = execute([program, "-I", "-c", DESCRIBE], folder, timeout=60)
    answers = os.fsdecode(done.stdout.tail).splitlines()[-4:]
    if done.code or len(answers) < 4:  # A shim with no Python behind it.
        return None
    return Python(os.path.dirname(program), *answers)


def _is_virtual(prefix: str | None) -> bool:
    return bool(prefix and os.path.isabs(prefix) and os.path.isfile(os.path.join(prefix, "pyvenv.cfg")))


def _first_on_path(environment: str, python: Python) -> dict[str, str]:
    """PATH with the environment just before the Python that it replaces, so it hides no other program."""
    path = os.get_exec_path()
    at = next((n for n, folder in enumerate(path) if os.path.normpath(folder) == python.found_in), 0)
    return {"PATH": os.pathsep.join([*path[:at], os.path.join(environment, "bin"), *path[at:]])}


def _scripts(folder: str) -> list[str]:
    """The files in the folder that may name their environment's path."""
    paths = (path for path in glob(f"{escape(folder)}/*") if os.path.isfile(path) and not os.path.islink(path))
    return [path for path in paths if os.path.basename(path).startswith("activate") or _has_shebang(path)]


def _has_shebang(path: str) -> bool:
    if not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"#!"


def _write_script(path: str, text: str) -> None:
    """A `#!` line cannot hold every path, so such a script starts as sh. Python reads that part as a string."""
    shebang, _, body = text.partition("\n")
    if re.fullmatch(r"#!/.*/bin/python[\d.]*", shebang) and (" " in shebang or len(shebang) > MAX_SHEBANG):
        text = f"#!/bin/sh\n'''exec' {shlex.quote(shebang[2:])} \"$0\" \"$@\"\n' '''\n{body}"
    files.write(path, os.fsencode(text), 0o755)
