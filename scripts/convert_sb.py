"""Converts the networks of the benchmarks SB1 to SB5 from MATLAB files to safetensors files.

The networks are at github.com/lyudeyun/FalBenchGen_ARCHCOMP25. This needs SciPy and safetensors, not MATLAB.
"""

import argparse
import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

MAT_HEADER_BYTES = 128
INNER_HEADER_BYTES = 8
NETWORKS = {
    "sb1": "phi1_m2_vr001_k5_2",
    "sb2": "phi2_m1_vr01_k2_2",
    "sb3": "phi3_m2_vr001_k3_2",
    "sb4": "phi4_m2_vr001_k5_3",
    "sb5": "phi5_m1_vr01_k5_2",
}


def read_unnamed_variable(data: bytes) -> Any:
    """The first variable with no name in a MAT-file. MATLAB keeps its objects there."""
    key = "__function_workspace__"
    file: Any = io.BytesIO(data)
    return loadmat(file, variable_names=[key])[key]


def read_layers(data: bytes) -> list[Any]:
    """The saved layers, as structs. They lie in a second MAT-file inside the first, with a short header."""
    inner_file = data[:MAT_HEADER_BYTES] + read_unnamed_variable(data).tobytes()[INNER_HEADER_BYTES:]
    cells = read_unnamed_variable(inner_file)["MCOS"].item()["arr"].item()
    return [cell for cell in cells.flat if cell.dtype.names]


def extract_tensors(layers: list[Any]) -> dict[str, NDArray[np.float32]]:
    """The weights of the one LSTM layer and the one linear layer. The gate order is the same as MATLAB's."""
    (lstm,) = (layer for layer in layers if "RecurrentWeights" in layer.dtype.names)
    (linear,) = (layer for layer in layers if "Weights" in layer.dtype.names)

    def read_weights(layer: Any, field: str) -> NDArray[np.float32]:
        return np.ascontiguousarray(layer[field].item()["Value"].item(), dtype=np.float32)

    return {
        "lstm_input_weight": read_weights(lstm, "InputWeights"),
        "lstm_recurrent_weight": read_weights(lstm, "RecurrentWeights"),
        "lstm_bias": read_weights(lstm, "Bias").ravel(),
        "output_weight": read_weights(linear, "Weights"),
        "output_bias": read_weights(linear, "Bias").ravel(),
    }


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of the authors' repository")
    parser.add_argument("out", type=Path, help="the directory of the problem files, such as models")
    options = parser.parse_args(arguments)
    for name, network_name in NETWORKS.items():
        source = options.checkout / "benchmark" / "lstm" / f"{network_name}.mat"
        target = options.out / f"{name}.safetensors"
        try:
            weights = extract_tensors(read_layers(source.read_bytes()))
            options.out.mkdir(parents=True, exist_ok=True)
            target.write_bytes(save(weights))
        except OSError as error:
            sys.exit(f"{error.filename or source}: {error.strerror or error}")
        except (LookupError, ValueError, MatReadError):
            sys.exit(f"{source}: not a MATLAB network of one LSTM layer and one linear layer")
        print(target)


if __name__ == "__main__":
    main(sys.argv[1:])
