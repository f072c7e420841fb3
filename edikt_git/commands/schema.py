"""`schema`: the config, described to editors."""

from typing import Any

import msgspec

from edikt_git.commands import Output
from edikt_git.policy.config import Git
from edikt_git.report.terminal import as_json


def run() -> Output:
    (section,), definitions = msgspec.json.schema_components([Git])
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": ".edikt/config.yaml",
        "type": "object",
        "properties": {"git": {"anyOf": [section, {"type": "null"}]}},
        "$defs": _one_or_many(definitions),
    }
    return Output(lines=as_json(schema).splitlines)


def _one_or_many(node: Any) -> Any:
    """The reader takes one value where the types say a list."""
    if not isinstance(node, dict):
        return node
    if node.get("type") == "array":
        return {"anyOf": [node, node["items"]]}
    return {key: _one_or_many(value) for key, value in node.items()}
