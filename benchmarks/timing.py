"""Making repositories, and timing commands against each other."""

import os
import subprocess
import sys
import time
from statistics import median


def run(path, *command, input=None):
    done = subprocess.run(command, cwd=path, input=input, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def inline(name, text):
    return f"M 100644 inline {name}\ndata {len(text.encode())}\n{text}\n"


def commit_header(ref):
    return f"commit {ref}\ncommitter Dev <dev@example.com> 1700000000 +0000\ndata 5\nWork\n"


def repository(path, files):
    """One commit with these files, checked out."""
    run(".", "git", "init", "-q", "-b", "main", path)
    stream = commit_header("refs/heads/main") + "".join(inline(*file) for file in files.items())
    run(path, "git", "fast-import", "--quiet", input=stream)
    run(path, "git", "checkout", "-q", "main")
    time.sleep(1)  # Until the index is younger than the files, git reads them all again.
    run(path, "git", "status")


def race(entrants, rounds, prepare=lambda folder: None):
    """Median seconds for each (folder, *command), after a warm-up. Taking turns shares any noise out."""
    times = {name: [] for name in entrants}
    for _ in range(rounds + 1):
        for name, entrant in entrants.items():
            prepare(entrant[0])
            started = time.perf_counter()
            run(*entrant)
            times[name].append(time.perf_counter() - started)
    return {name: median(found[1:]) for name, found in times.items()}


def row(work, ours, theirs, against, most):
    measured = f"{ours * 1000:,.0f} ms, {ours / theirs:.3g} times {against} ({theirs * 1000:,.0f} ms)"
    return work, measured, f"at most {most:.3g}", ours <= most * theirs


def cost(path, *command):
    """Seconds on the clock, and the peak memory of its largest process in MB. Any exit code will do."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=path, stdout=subprocess.DEVNULL)
    *_, usage = os.wait4(process.pid, 0)
    process.returncode = 0
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
