"""Interrupts, threads and forks."""

import json
import multiprocessing
import os
import signal
import sys
import threading
from pathlib import Path
from time import sleep

import numpy as np
import pytest
from helpers import PROBLEM, SAFE, integrate, read_decisions, run_cli

import falsum


@pytest.mark.parametrize("stop_at", [1, 3])
def test_ctrl_c_interrupts_a_simulation_and_the_run_resumes_exactly(stop_at):
    calls = []

    def simulate(time, inputs, parameters):
        calls.append(1)
        if len(calls) == stop_at:
            os.kill(os.getpid(), signal.SIGINT)
            sleep(60)
        return {**integrate(time, inputs, parameters), "extra": np.cumsum(inputs["u"] ** 2)}

    with pytest.raises(KeyboardInterrupt):
        falsum.falsify(simulate, SAFE, **PROBLEM, budget=5, out="run")
    assert "falsum.resume(folder, simulate)" in run_cli("resume", "run").stderr
    with pytest.raises(falsum.InputError, match="began with the function `simulate "):
        falsum.resume("run", integrate)
    resumed = falsum.resume("run", simulate)
    assert (resumed.simulations, len(calls)) == (5, 6)
    assert read_decisions(resumed) == read_decisions(falsum.falsify(simulate, SAFE, **PROBLEM, budget=5))
    assert falsum.resume("run", simulate, budget=6).simulations == 6


def test_ctrl_c_interrupts_a_search_that_has_released_the_gil():
    # This thread can only run if the search does not hold the GIL.
    def interrupt_after_first_simulation(journal_path):
        while not (journal_path.exists() and journal_path.stat().st_size):
            sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    journal_path = Path("run/journal.jsonl").absolute()
    threading.Thread(target=interrupt_after_first_simulation, args=[journal_path], daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        falsum.run("at-2", strategy="random", budget=10**9, out="run")
    assert json.loads(Path("run/result.json").read_text())["stop_reason"] == "interrupted"


def test_workers_simulate_concurrently():
    barrier = threading.Barrier(3, timeout=30)

    def simulate(*arguments):
        barrier.wait()
        return integrate(*arguments)

    result = falsum.falsify(simulate, SAFE, **PROBLEM, outputs=["y"], jobs=3, budget=6)
    assert result.simulations == 6 and not result.failures
    with pytest.raises(SystemExit):
        falsum.falsify(lambda *_: sys.exit(), SAFE, **PROBLEM, outputs=["y"], jobs=2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_function_may_fork_processes_that_outlive_the_run():
    pools = []

    def simulate(*arguments):
        if not pools:
            pools.append(multiprocessing.get_context("fork").Pool(1))
        return pools[0].apply(integrate, arguments)

    directory = falsum.falsify(simulate, SAFE, **PROBLEM, budget=2).folder
    assert falsum.resume(directory, simulate, budget=3).simulations == 3
    pools[0].terminate()
