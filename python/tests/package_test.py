"""The entry points and the module structure."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from helpers import run_cli

import falsum


def test_cli_starts_without_importing_numpy():
    script = "import sys, falsum.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
    assert run_cli("--version").stdout == f"falsum {falsum.__version__}\n"
    assert run_cli("run", "absent.toml").returncode == 2
    assert all(getattr(falsum, name) for name in falsum.__all__)


def test_modules_have_no_import_cycle():
    dependencies = {}
    for path in Path(falsum.__file__).parent.glob("*.py*"):
        imports = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        dependencies[path.stem] = {node.module or node.names[0].name for node in imports if node.level == 1}
    order = list(TopologicalSorter(dependencies).static_order())
    assert order.index("_types") < order.index("_core") < order.index("_run")
