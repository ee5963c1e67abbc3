"""Run with `pytest scripts`. The MATLAB files here are synthetic, in the layout of a saved network."""

import io
import struct

import convert_sb
import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.io import savemat

RNG = np.random.default_rng(0)
SHAPES = {
    "lstm_input_weight": (12, 2),
    "lstm_recurrent_weight": (12, 3),
    "lstm_bias": (12,),
    "output_weight": (2, 3),
    "output_bias": (2,),
}
WEIGHTS = {name: RNG.random(shape, dtype=np.float32) for name, shape in SHAPES.items()}


def encode_element(type_code, data):
    return struct.pack("<II", type_code, len(data)) + data + bytes(-len(data) % 8)


def encode_matrix(type_code, *parts):
    return encode_element(14, encode_element(6, struct.pack("<II", type_code, 0)) + b"".join(parts))


def encode_shape(*sizes):
    return encode_element(5, struct.pack("<2i", *sizes))


def encode_mat_file(value):
    file = io.BytesIO()
    savemat(file, {"x": value}, oned_as="column")
    return file.getvalue()


def encode_network():
    def select_weights(**fields):
        return {field: {"Value": WEIGHTS[name]} for field, name in fields.items()}

    layers = [
        np.zeros(4),
        select_weights(
            InputWeights="lstm_input_weight", RecurrentWeights="lstm_recurrent_weight", Bias="lstm_bias"
        ),
        select_weights(Weights="output_weight", Bias="output_bias"),
    ]
    file = encode_mat_file(np.array(layers, dtype=object))
    empty_name = encode_element(1, b"")
    opaque = encode_matrix(
        17, empty_name, encode_element(1, b"MCOS"), encode_element(1, b"FileWrapper__"), file[128:]
    )
    fields = encode_element(5, struct.pack("<i", 5)) + encode_element(1, b"MCOS\0")
    inner = file[124:128] + bytes(4) + encode_matrix(2, encode_shape(1, 1), empty_name, fields, opaque)
    inner += encode_matrix(9, encode_shape(1, 1), empty_name, encode_element(2, b"x"))
    return file[:128] + encode_matrix(9, encode_shape(1, len(inner)), empty_name, encode_element(2, inner))


def convert_networks(directory, data):
    sources = directory / "benchmark" / "lstm"
    sources.mkdir(parents=True)
    for name in convert_sb.NETWORKS.values():
        (sources / f"{name}.mat").write_bytes(data)
    convert_sb.main([str(directory), str(directory / "out")])


def test_converted_weights_are_unchanged(tmp_path):
    convert_networks(tmp_path, encode_network())
    for number in range(1, 6):
        np.testing.assert_equal(load_file(tmp_path / "out" / f"sb{number}.safetensors"), WEIGHTS)


@pytest.mark.parametrize("data", [b"", b"text" * 99, encode_mat_file(1.0), encode_network()[:400]], ids=len)
def test_error_names_an_invalid_file(tmp_path, data):
    with pytest.raises(SystemExit, match="phi1_m2_vr001_k5_2.mat: "):
        convert_networks(tmp_path, data)


def test_error_names_a_missing_file(tmp_path):
    with pytest.raises(SystemExit, match="phi1_m2_vr001_k5_2.mat: No such file"):
        convert_sb.main([str(tmp_path), str(tmp_path)])
