"""A car with cruise control on a hilly road, served over falsum's simulator protocol.

To test a model of your own, replace `simulate` and keep `main`.
"""

import json
import math
import sys
import traceback

Signals = dict[str, list[float]]

GRAVITY = 9.81  # m/s^2
DRAG = 0.45  # N/(m/s)^2
ENGINE_LAG = 0.8  # s
MAX_DRIVE = 3000.0  # N
MAX_BRAKE = 1500.0  # N
PROPORTIONAL = 900.0  # N/(m/s)
INTEGRAL = 120.0  # N/m


def simulate(time: list[float], inputs: Signals, parameters: dict[str, float]) -> Signals:
    """Returns one value of each output for each time stamp."""
    mass = parameters["mass"]
    speed = inputs["setpoint"][0]
    force = integral = DRAG * speed**2
    outputs: Signals = {"speed": [speed], "force": [force]}
    for k in range(len(time) - 1):
        step = time[k + 1] - time[k]
        error = inputs["setpoint"][k] - speed
        # The flaw: the integral keeps growing while the engine is at its limit.
        integral += INTEGRAL * error * step
        demand = min(max(PROPORTIONAL * error + integral, -MAX_BRAKE), MAX_DRIVE)
        slope = mass * GRAVITY * math.sin(math.atan(inputs["grade"][k] / 100))
        speed += (force - DRAG * speed**2 - slope) / mass * step
        force += (demand - force) / ENGINE_LAG * step
        outputs["speed"].append(speed)
        outputs["force"].append(force)
    return outputs


def main() -> None:
    """Answers one request a line, until the input ends."""
    for line in sys.stdin:
        request = json.loads(line)
        reply = {"id": request["id"]}
        try:
            reply["outputs"] = simulate(request["time"], request["inputs"], request["parameters"])
        except Exception:  # noqa: BLE001 - any error costs only this simulation
            reply["error"] = traceback.format_exc()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
