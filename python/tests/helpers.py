"""A system and helpers that several test modules use."""

import json
import subprocess
import sys

import numpy as np

import falsum

PROBLEM = {"inputs": {"u": falsum.Input(range=(-1, 1), segments=10)}, "horizon": 10, "step": 0.1}
FALSIFIABLE = {"r": "always[0,10] (y < 9.9)"}
SAFE = {"r": "always (y < 11)"}


def integrate(time, inputs, parameters):
    return {"y": np.concatenate([[0], np.cumsum(inputs["u"][:-1] * np.diff(time))])}


def read_decisions(result):
    events = map(json.loads, (result.folder / "journal.jsonl").read_text().splitlines())
    return [event["decisions"] for event in events if "decisions" in event]


def run_cli(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "falsum", *arguments], capture_output=True, text=True, check=False
    )
