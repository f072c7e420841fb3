"""This work tree as a hook repository that the real pre-commit installs without a network."""

import json
import shutil
import tomllib
import zipfile
from importlib.metadata import distribution

from packaging.requirements import Requirement

from conftest import ROOT
from scratch import Scratch, sealed_environment

IDS = ("edikt", "edikt-message", "edikt-record", "edikt-push")


def repack(requirements, folder):
    """Wheels of these packages and all that they need, made from the copies that are installed here."""
    for requirement in map(Requirement, requirements):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        package = distribution(requirement.name)
        tag = next(line[5:] for line in package.read_text("WHEEL").splitlines() if line.startswith("Tag: "))
        tag = tag.replace("py2-", "py3-")
        with zipfile.ZipFile(
            folder / f"{package.name.replace('-', '_')}-{package.version}-{tag}.whl", "w"
        ) as z:
            for file in package.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    z.write(file.locate(), file)
        repack(package.requires or (), folder)


def config(source, ids=IDS):
    hooks = [{"id": id} for id in ids]
    return json.dumps(
        {
            "default_install_hook_types": ["pre-commit", "commit-msg", "post-commit", "pre-push"],
            "repos": [{"repo": str(source.path), "rev": source.rev(), "hooks": hooks}],
        }
    )


def build(folder):
    """The repository, whose `env` names a pre-commit cache that holds its environment. Built only once."""
    env = sealed_environment(folder / "home") | {
        "PRE_COMMIT_HOME": str(folder / "cache"),
        "GIT_DEFAULT_HASH": "sha1",  # pre-commit cannot fetch a hook from any other kind.
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": (folder / "wheels").as_uri(),
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
    }
    if (folder / "built").exists():
        return Scratch(folder / "edikt-git", env)
    (folder / "wheels").mkdir()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    repack(project["build-system"]["requires"] + project["project"]["dependencies"], folder / "wheels")
    source = Scratch.create(folder / "edikt-git", env)
    shutil.copytree(ROOT / "edikt_git", source.path / "edikt_git", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, source.path)
    source.save()
    source.write(".pre-commit-config.yaml", config(source))
    source.run("pre-commit", "install-hooks")
    (folder / "built").touch()
    return source
