#!/usr/bin/env bash
# Runs the Rust tests and the Python tests. It needs Rust, a C compiler and Python 3.10 or later, and installs
# the rest under target/. The MATLAB tests run if GNU Octave is installed.
set -euo pipefail
cd "$(dirname "$0")/.."

. scripts/venv.sh
# With the whole workspace selected, the tests and the extension share their compiled dependencies.
cargo test --locked --workspace
maturin develop --locked --quiet --features reuse-test-build
pytest -q -p no:cacheprovider scripts python/tests
