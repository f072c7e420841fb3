"""`schema` and `completion`: the product described to editors and shells."""

from argparse import Namespace
from typing import Any

import msgspec

from edikt_git.cli.parser import build
from edikt_git.policy.config import Git
from edikt_git.report.terminal import as_json


def run(options: Namespace) -> int:
    if options.command == "completion":
        import shtab

        print(shtab.complete(build()[0], options.shell))
        return 0
    (section,), definitions = msgspec.json.schema_components([Git])
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": ".edikt/config.yaml",
        "type": "object",
        "properties": {"git": {"anyOf": [section, {"type": "null"}]}},
        "$defs": _one_or_many(definitions),
    }
    print(as_json(schema))
    return 0


def _one_or_many(node: Any) -> Any:
    """The reader takes one value where the types say a list."""
    if not isinstance(node, dict):
        return node
    if node.get("type") == "array":
        return {"anyOf": [node, node["items"]]}
    return {key: _one_or_many(value) for key, value in node.items()}
