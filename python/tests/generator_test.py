"""Simulators that are generators."""

import sys
import threading
from pathlib import Path

import pytest

import falsum

INPUTS = {"u": falsum.Input(range=(0, 1), segments=4)}
SETUP = {"inputs": INPUTS, "horizon": 20, "step": 1, "outputs": ["y"], "progress": False}


@pytest.mark.parametrize("jobs", [1, 2])
def test_generator_is_closed_on_its_own_thread_once_decided(jobs):
    closings = []

    def simulate(time, inputs, parameters):
        thread = threading.get_ident()
        try:
            for timestamp in time:
                yield {"y": [timestamp]}
        finally:
            closings.append((timestamp, thread == threading.get_ident()))

    result = falsum.falsify(simulate, "always[0,5] (y < 99)", budget=4, jobs=jobs, **SETUP)
    assert closings == [(6, True)] * 4 and result.stopped_early == 4


def test_exception_in_a_generator_fails_one_simulation():
    calls = []

    def simulate(time, inputs, parameters):
        calls.append(1)
        yield {"time": [0, 0.5], "y": [0, 0]}
        yield {"time": [], "y": []}
        if len(calls) == 1:
            raise ValueError("stiff")
        yield {"time": [20], "y": [0]}

    result = falsum.falsify(simulate, "always (y < 1)", budget=2, **{**SETUP, "outputs": None})
    assert [failure.message.splitlines()[0] for failure in result.failures] == ["ValueError: stiff"]
    assert result.robustness == 1


def test_custom_methods_receive_only_simulated_steps():
    observations = set()

    class RecordingStrategy(falsum.Strategy):
        def propose(self, round):
            observations.update((len(sample.trace["y"]), sample.robustness[0]) for sample in round.samples)
            return round.rng.random(self.task.dimension)

    class RecordingSurrogate(falsum.Surrogate):
        def fit(self, inputs, outputs, rng):
            observations.add(outputs["y"].shape[1])

        def predict(self, inputs):
            return {"y": inputs["u"]}

    def simulate(time, inputs, parameters):
        yield from ({"y": [timestamp]} for timestamp in time)

    falsum.falsify(
        simulate,
        "always[0,5] (y < 9)",
        budget=3,
        strategy=RecordingStrategy,
        options={"objective": "time"},
        **SETUP,
    )
    falsum.falsify(simulate, "always[0,5] (y < 9)", budget=3, strategy=RecordingSurrogate, **SETUP)
    assert observations == {(10, 4), 7}


@pytest.mark.parametrize(("parts", "stopped_count"), [("true", 2), ("false", 0)])
def test_serve_sends_the_chunks_of_a_generator(parts, stopped_count):
    Path("model.py").write_text(
        "import falsum\n"
        "def simulate(time, inputs, parameters):\n"
        "    for start in range(0, len(time), 4):\n"
        "        yield {'y': time[start : start + 4]}\n"
        "falsum.serve(simulate)\n"
    )
    system = f"command = ['{sys.executable}', 'model.py']\nhorizon = 20\nstep = 1\noutputs = ['y']\nparts = {parts}"
    inputs = "[inputs.u]\nrange = [0, 1]\nsegments = 2\n[requirements]\n"
    for formula, expected in [("always[0,5] (y < 99)", (stopped_count, 94)), ("always (y < 99)", (0, 79))]:
        Path("p.toml").write_text(f"[system]\n{system}\n{inputs}r = '{formula}'")
        result = falsum.run("p.toml", budget=2, progress=False)
        assert (result.stopped_early, result.robustness) == expected and not result.failures


@pytest.mark.parametrize("parts", ["true", "false"])
@pytest.mark.parametrize(("limit", "expected_verdict"), [(2, "violated"), (9, "undecided")])
def test_serve_keeps_the_chunks_before_an_exception(parts, limit, expected_verdict):
    Path("model.py").write_text(
        "import falsum\n"
        "def simulate(time, inputs, parameters):\n"
        "    yield {'y': time[:4]}\n"
        "    raise ValueError('stiff')\n"
        "falsum.serve(simulate)\n"
    )
    Path("problem.toml").write_text(
        f"[system]\ncommand = ['{sys.executable}', 'model.py']\nhorizon = 20\nstep = 1\noutputs = ['y']\n"
        f"parts = {parts}\n[inputs.u]\nrange = [0, 1]\nsegments = 2\n[requirements]\nr = 'always (y < {limit})'"
    )
    result = falsum.run("problem.toml", budget=1, progress=False)
    assert (result.verdict, result.robustness) == (expected_verdict, limit - 3)
    assert result.violated or "ValueError: stiff" in result.failures[0].message
