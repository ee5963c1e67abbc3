#!/usr/bin/env bash
# Installs the last commit in each way that users do, outside the checkout, and runs a search with each.
#
#   scripts/check-install.sh [git-locked] [git] [crate] [wheel] [pip-git]      (default: all)
#
# Each is a release build. Set CARGO_TARGET_DIR to keep the compiled dependencies between calls.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
CARGO_TARGET_DIR=$(mkdir -p "${CARGO_TARGET_DIR:-$scratch/target}" && cd "$_" && pwd)
export CARGO_TARGET_DIR PIP_DISABLE_PIP_VERSION_CHECK=1
git clone --quiet "$(git -C "$(dirname "$0")" rev-parse --show-toplevel)" "$scratch/source"
url=file://$scratch/source

test_command() {
    "$1" run at-2 --requirement AT2 --expect violated --out benchmark
    test -s benchmark/report.html
    "$1" init example
    "$1" run example/*.toml --expect violated --out example-run
    "$1" matlab | grep -c '^function falsum_serve' >/dev/null
}

install_with_cargo() {
    cargo install --quiet --root . "$@"
    test_command bin/falsum
}

install_with_pip() {
    python3 -m venv venv
    venv/bin/pip install --quiet "$1"
    test_command venv/bin/falsum
    venv/bin/python - <<'PYTHON'
from importlib.resources import files

import falsum

def simulate(time, inputs, parameters):
    return {"y": 0.1 * inputs["u"].cumsum()}

result = falsum.falsify(simulate, {"r": "always[0,10] (y < 9.9)"},
                        inputs={"u": falsum.Input(range=(-1, 1), segments=10)},
                        horizon=10, step=0.1, budget=20, out="run")
assert result.violated and falsum.robustness("always (y < 9.9)", result.counterexample) <= 0
assert all((files("falsum") / name).is_file() for name in ("py.typed", "_core.pyi"))
PYTHON
}

[ $# -gt 0 ] || set -- git-locked git crate wheel pip-git
for route; do
    mkdir "$scratch/$route"
    cd "$scratch/$route"
    case $route in
    git-locked) install_with_cargo --git "$url" --locked ;;
    git) install_with_cargo --git "$url" ;;
    crate)
        rm -f "$CARGO_TARGET_DIR"/package/falsum-*.crate
        cargo package --quiet --no-verify --workspace --exclude falsum-python --manifest-path ../source/Cargo.toml
        # With the archives' old dates, cargo would reuse an earlier build.
        for archive in "$CARGO_TARGET_DIR"/package/falsum-*.crate; do tar -xmf "$archive"; done
        # The unpacked workspace crates replace those that a registry would serve.
        patches=()
        for directory in falsum-[a-z]*; do
            patches+=(--config "patch.crates-io.${directory%-*}.path='$PWD/$directory'")
        done
        install_with_cargo --path falsum-[0-9]*/ "${patches[@]}"
        ;;
    wheel)
        python3 -m venv builder
        builder/bin/pip wheel --quiet --no-deps ../source
        install_with_pip falsum-*-abi3-*.whl
        ;;
    pip-git) install_with_pip "git+$url" ;;
    *) echo "unknown installation route: $route" >&2 && exit 2 ;;
    esac
    echo "ok: $route"
done
