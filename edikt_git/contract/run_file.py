"""The ledger of a run: `run.json` and the pointer to the latest. It is a report, and never evidence."""

import json
import os
import re
from contextlib import suppress
from typing import Any

from edikt_git import files
from edikt_git.errors import EdiktError
from edikt_git.git.repo import Repo
from edikt_git.policy.config import LEDGER
from edikt_git.policy.contract import Contract

Json = dict[str, Any]


def located(repo: Repo, contract: Contract, *path: str) -> str:
    """The file's path on disk. A link that leads out of the repository is an error."""
    file = os.path.join(repo.root, *path)
    if not os.path.realpath(file).startswith(os.path.realpath(repo.root) + os.sep):
        raise EdiktError(f"{contract.path}: {'/'.join(path)} leads out of the repository through a link")
    return file


def prepare(repo: Repo, contract: Contract) -> None:
    """git ignores the ledger, so that a run does not change the content that it is about."""
    if not os.path.exists(ignore := located(repo, contract, contract.state_dir, ".gitignore")):
        files.write(ignore, "".join(f"/{name}\n" for name in LEDGER).encode())


def _read(repo: Repo, contract: Contract, name: str) -> Json:
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(found := json.loads(files.read(located(repo, contract, contract.state_dir, name))), dict):
            return found
    return {}


def saved(repo: Repo, contract: Contract, id: object) -> Json:
    """Nothing for a run that is missing, damaged or another tool's."""
    found = _read(repo, contract, f"runs/{id}/run.json") if re.fullmatch("[0-9a-f]{16}", str(id)) else {}
    lists = (found.get("checks"), found.get("transitions"))
    return found if all(isinstance(rows, list) and all(type(r) is dict for r in rows) for rows in lists) else {}


def latest(repo: Repo, contract: Contract) -> Json:
    return saved(repo, contract, _read(repo, contract, "latest.json").get("runId"))


def save(repo: Repo, contract: Contract, report: Json) -> None:
    path = f"runs/{report['runId']}/run.json"
    for name, value in ((path, report), ("latest.json", {"runId": report["runId"], "path": path})):
        files.write(
            located(repo, contract, contract.state_dir, name), json.dumps(value, indent=2).encode() + b"\n"
        )
