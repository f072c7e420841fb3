"""`edikt-git`, forked from a process that has done its imports. Those are most of what a short command costs.

Hooks, other threads, and tests that set a PYTHON* variable still start the installed program.
"""

import gc
import io
import json
import os
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
from functools import cache
from importlib import import_module
from tempfile import TemporaryDirectory


@cache
def _server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, __file__], **pipes, env={"LANG": "C.UTF-8"})


def run(command, cwd, env, input, timeout, **options):
    """Stands where subprocess.run would."""
    cold = (
        any(name.startswith(("PYTHON", "LC_")) for name in env)
        or threading.current_thread().name != "MainThread"
    )
    if command[0] != "edikt-git" or cold:
        return subprocess.run(command, cwd=cwd, env=env, input=input, timeout=timeout, **options)
    with TemporaryDirectory() as folder:
        paths = [os.path.join(folder, name) for name in "012"]
        with open(paths[0], "w", errors="surrogateescape") as file:
            file.write(input)
        _server().stdin.write(json.dumps([command[1:], str(cwd), env, paths, timeout]).encode() + b"\n")
        _server().stdin.flush()
        code = int(_server().stdout.readline())
        with open(paths[1], errors="replace") as out, open(paths[2], errors="replace") as err:
            return subprocess.CompletedProcess(command, code, out.read(), err.read())


def _child(words, cwd, env, paths, timeout):
    from edikt_git.cli import main

    signal.alarm(timeout)
    for number, path in enumerate(paths):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    sys.stdin = io.TextIOWrapper(io.BufferedReader(io.FileIO(0)))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    code = main(words)
    sys.stdout.flush()
    return code


def _serve():
    import edikt_git

    for module in pkgutil.walk_packages(edikt_git.__path__, "edikt_git."):
        import_module(module.name)
    for name in ("yaml", "re2", "sqlite3"):
        import_module(name)
    gc.freeze()
    for line in sys.stdin:
        if not (pid := os.fork()):
            try:
                os._exit(_child(*json.loads(line)))
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
