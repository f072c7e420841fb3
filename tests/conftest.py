import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from scratch import Scratch, sealed_environment

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def env(tmp_path, monkeypatch):
    """A sealed environment, for this process as well as its children."""
    sealed = sealed_environment(tmp_path / "home")
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in sealed.items():
        monkeypatch.setenv(name, value)
    return sealed


@pytest.fixture
def empty(tmp_path, env):
    """A repository with no commit and no hooks, at a path with a space and an accent."""
    return Scratch.create(tmp_path / "my prójet", env)


@pytest.fixture
def shared():
    """Other people's sample files, which are kept outside the repository."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the outside sample files are not beside this checkout")
    return folder
