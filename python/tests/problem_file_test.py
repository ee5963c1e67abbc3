"""Searches of problem files and benchmarks."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import integrate, run_cli

import falsum


def test_served_function_runs_from_a_problem_file():
    Path("model.py").write_text(
        "import falsum, numpy\n"
        "def simulate(time, inputs, parameters):\n"
        "    print('{ debug output', end='')\n"
        "    return {'y': 0.1 * numpy.cumsum(inputs['u']), 'note': None}\n"
        "falsum.serve(simulate)\n"
    )
    Path("problem.toml").write_text(
        f"[system]\ncommand = [{sys.executable!r}, 'model.py']\nhorizon = 10\nstep = 0.1\noutputs = ['y']\n"
        "[inputs.u]\nrange = [-1, 1]\nsegments = 10\n[requirements]\nr = 'always (y < 9.9)'\n"
    )
    result = falsum.run("problem.toml")
    assert result.violated and not result.failures
    assert "{ debug output" in (result.folder / "log.txt").read_text()
    assert run_cli("run", "problem.toml", "--expect", "violated").returncode == 0
    assert falsum.run(falsum.Problem.load("problem.toml", integrate)).violated


@pytest.mark.skipif(sys.platform != "linux", reason="the FMU is built for Linux")
def test_fmu_runs_without_falsum_on_the_path(monkeypatch):
    source = Path(__file__).parents[2] / "tests/data/tank.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-DFMI=2", source, "-o", "tank.so"], check=True)
    with zipfile.ZipFile("tank.fmu", "w") as fmu:
        fmu.write("tank.so", "binaries/linux64/tank.so")
        fmu.writestr("resources/marker.txt", "42")
        fmu.writestr(
            "modelDescription.xml",
            """<fmiModelDescription fmiVersion="2.0" guid="tank-token">
            <CoSimulation modelIdentifier="tank"/><ModelVariables>
            <ScalarVariable name="flow" valueReference="0" causality="input"><Real start="1"/></ScalarVariable>
            <ScalarVariable name="level" valueReference="5" causality="output"><Real/></ScalarVariable>
            </ModelVariables></fmiModelDescription>""",
        )
    Path("problem.toml").write_text(
        "system = {fmu = 'tank.fmu', horizon = 1, step = 0.1}\ninputs.flow = {range = [0, 1], segments = 1}\n"
        "requirements.r = 'always (level < -1)'"
    )
    Path("falsum.py").write_text("raise SystemExit('not the package')")
    monkeypatch.setenv("PATH", "")
    assert falsum.run("problem.toml").violated


def test_benchmark_result_embeds_its_report_in_a_notebook():
    assert "at-2" in falsum.benchmarks()
    result = falsum.run("at-2", attack="AT2", progress=False)
    assert result.requirements["AT2"].counterexample["rpm"].max() >= 4750
    iframe = result._repr_html_()
    assert iframe.startswith("<iframe") and iframe.count("<") == 2 and "AT2" in iframe
