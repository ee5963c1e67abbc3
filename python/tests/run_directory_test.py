"""Operations on an existing run directory."""

import json
from pathlib import Path

import pytest
from helpers import FALSIFIABLE, PROBLEM, SAFE, integrate, read_decisions

import falsum


def test_imported_trace_is_a_counterexample_only_with_trust_files():
    gain = [1.0]

    def simulate(*arguments):
        return {"y": gain[0] * integrate(*arguments)["y"]}

    first = falsum.falsify(simulate, FALSIFIABLE, **PROBLEM, outputs=["y"])
    assert falsum.falsify(simulate, FALSIFIABLE, **PROBLEM, history=first.folder).simulations == 1
    assert [verdict.violated for verdict in falsum.replay(first.folder, simulate)] == [True]
    assert (
        falsum.falsify(
            simulate, FALSIFIABLE, **PROBLEM, outputs=["y"], history=first.folder, trust_files=True
        ).simulations
        == 0
    )
    gain[0] = 0.5
    assert not falsum.falsify(
        simulate, FALSIFIABLE, **PROBLEM, outputs=["y"], history=[first.folder], budget=2
    ).violated
    assert [verdict.verdict for verdict in falsum.replay(first.folder, simulate)] == ["satisfied"]


def test_shrink_simulates_the_function():
    directory = falsum.falsify(integrate, "always (y < 3)", **PROBLEM).folder
    assert falsum.shrink(directory, integrate, budget=10)["simulations"] > 0


def test_ask_and_tell_match_a_direct_run_after_reopening():
    problem = falsum.Problem(None, SAFE, **PROBLEM, outputs=["y"])
    with falsum.Search(problem, budget=3, out="run") as search:
        first = search.ask()
        with pytest.raises(falsum.InputError, match="102 values for 101"):
            search.tell(first, {"y": [1] * 102})
        assert search.ask().id == first.id
        search.tell(first, integrate(first.time, first.inputs, {}))
    with pytest.raises(falsum.InputError, match="closed"):
        search.ask()
    assert json.loads(Path("run/result.json").read_text())["simulations"] == 1
    with falsum.Search.open("run", budget=5) as search:
        for request in search:
            search.tell(request, integrate(request.time, request.inputs, request.parameters))
        assert search.result.stop_reason == "budget-spent"
        assert read_decisions(search.result) == read_decisions(
            falsum.falsify(integrate, SAFE, **PROBLEM, budget=5)
        )
    with falsum.Search.open("run", budget=9) as search:
        batch = search.ask_batch(3)
        assert [request.id for request in batch] == [6, 7, 8]
        search.fail(batch[1], "the rig tripped")
        assert search.result.failures[0].simulation == 7
