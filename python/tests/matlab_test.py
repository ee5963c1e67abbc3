"""falsum_serve.m under GNU Octave."""

import shutil
import subprocess
import sys

import pytest

import falsum

pytestmark = pytest.mark.skipif(not shutil.which("octave-cli"), reason="GNU Octave is not installed")

TANK = """
function outputs = tank(time, inputs, parameters)
  fprintf('output without a newline');
  outputs.level = parameters.start + [0; cumsum(inputs.flow(1:end - 1) .* diff(time))];
  outputs.third = ones(size(time')) / 3;
  outputs.full = outputs.level > 5;
  outputs.note = 'not a signal';
end
"""


def write_problem(directory, model, outputs):
    script = subprocess.run([sys.executable, "-m", "falsum", "matlab"], capture_output=True, check=True)
    (directory / "falsum_serve.m").write_bytes(script.stdout)
    (directory / "problem.toml").write_text(f"""
        [system]
        command = ["octave-cli", "--eval", "disp('started'); falsum_serve({model})"]
        horizon = 10
        step = 0.01
        outputs = {outputs}
        timeout = 60
        keep_alive = true
        [inputs.flow]
        range = [-1, 1]
        segments = 10
        [parameters.start]
        range = [0, 1]
        [requirements]
        r = "always (level < 10.5)"
    """)
    return directory / "problem.toml"


def test_one_process_serves_a_function_handle_at_full_precision(tmp_path):
    (tmp_path / "tank.m").write_text(TANK)
    path = write_problem(tmp_path, "@tank", ["level", "third", "full"])
    result = falsum.run(path, budget=20, counterexamples=2)
    trace = result.counterexample
    assert result.simulations > 1 and not result.failures
    assert trace["level"][-1] == pytest.approx(trace["start"][0] + trace["flow"][:-1].sum() / 100)
    assert (trace["third"] == 1 / 3).all() and trace["full"][-1] == 1
    assert (result.folder / "log.txt").read_text().count("started") == 1


@pytest.mark.parametrize(
    ("body", "expected_fragments"),
    [
        ("error('the \"solver\" gave up')", ['the "solver" gave up', "in broken, line 2"]),
        ("outputs.level = 0 ./ (time - time)", ["`level` is NaN at t = 0"]),
        ("outputs = time", ["must return one struct"]),
    ],
)
def test_invalid_reply_fails_the_simulation(tmp_path, body, expected_fragments):
    (tmp_path / "broken.m").write_text(f"function outputs = broken(time, varargin)\n{body};\nend\n")
    with pytest.raises(falsum.SimulatorError) as error_info:
        falsum.run(write_problem(tmp_path, "@broken", ["level"]), budget=1)
    assert all(fragment in str(error_info.value) for fragment in expected_fragments)
