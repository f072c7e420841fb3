"""The CI recipes as the manual and the action give them."""

import re
import sys

import yaml

from conftest import ROOT


def recipe(heading, page="ci.md"):
    """The first block of code under a heading of the manual."""
    text = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    return re.search(r"^```\w+\n(.*?)^```", text, re.M | re.S)[1]


def run_action(runner, temp, **env):
    """The action's last step, with this environment standing in for the one that it installs."""
    if not (installed := temp / "edikt-git").exists():
        installed.symlink_to(sys.prefix)
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    env |= {"RUNNER_TEMP": str(temp), "EDIKT_PYTHON": sys.executable}
    return runner.run("bash", "-eo", "pipefail", "-c", step["run"], env=env, check=False)
