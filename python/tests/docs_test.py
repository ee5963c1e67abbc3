"""Runs the Python code blocks of the self-contained pages of the manual, in order."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ["python.md", "probability.md", "online.md", "migration.md", "mining.md", "conformance.md"]


@pytest.mark.parametrize("page", PAGES)
def test_page_examples_run(page):
    code = "".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))
    if page == "migration.md":
        pytest.importorskip("rtamt")
    assert "assert" in code
    exec(code, {})  # noqa: S102
