# shellcheck shell=bash
# Sourced from the project's root: enters a Python environment with the tools of the tests and lints.
python3 -m venv target/ci-venv
. target/ci-venv/bin/activate
pip install --quiet --disable-pip-version-check 'ruff~=0.17.8' 'mypy~=2.5.0' 'maturin~=1.17' pytest \
    numpy pandas scipy scipy-stubs safetensors 'psy-taliro~=3.2' 'rtamt~=0.4.10' 'sentil~=0.3.1'
