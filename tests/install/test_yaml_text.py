import pytest
import yaml

from edikt_git.documents import load_yaml
from edikt_git.yaml_text import flow


@pytest.mark.parametrize(
    "text", ["tests", "no", "null", "a - b", "end ", "1.10", "*.py", "a: b", "é", 'say "it\'s"', "a\nb", ""]
)
def test_text_reads_back_as_it_was_written(text):
    written = flow({"args": [text]})

    assert yaml.safe_load(written) == load_yaml(written, "file") == {"args": [text]}
