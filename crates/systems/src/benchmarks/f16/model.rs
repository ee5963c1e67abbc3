//! The autopilot and the inner control loop around the airframe.

use std::f64::consts::FRAC_PI_2;

use super::airframe::{self, Controls, GRAVITY, Tables};
use super::state::State;
use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::{dot, step_rk4, wrap_angle};

pub const MODEL: Builtin = Builtin {
    name: "f16",
    inputs: &[],
    parameters: &[
        Parameter::required("roll"),
        Parameter::required("pitch"),
        Parameter::required("yaw"),
        Parameter::optional("initial_altitude", 2338.0),
    ],
    outputs: &["altitude", "mode", "phi", "theta"],
    step: 0.01,
    compute_outputs,
};

/// Time is counted in ticks, on which both the samples and the autopilot's 30 Hz decisions fall.
const TICKS_PER_SECOND: usize = 300;
const TICKS_PER_SAMPLE: usize = 3;
const TICKS_PER_DECISION: usize = 10;

#[derive(Clone, Copy)]
enum Mode {
    Standby,
    Roll,
    Pull,
}

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [phi, theta, psi, altitude] = inputs.parameters();
    let alpha = 2.1215f64.to_radians();
    let mut x = State { airspeed: 540.0, alpha, phi, theta, psi, altitude, power: 9.0, ..State::default() };
    let mut mode = Mode::Roll;
    let mut mode_start_tick = 0;
    let mut tick = 0;
    let mut tables = Tables::new();
    inputs.record_outputs(|k| {
        let outputs = [x.altitude, f64::from(mode as u8), x.phi, x.theta];
        let end = (k + 1) * TICKS_PER_SAMPLE;
        while tick < end {
            let next = end.min((tick + 1).next_multiple_of(TICKS_PER_DECISION));
            let h = (next - tick) as f64 / TICKS_PER_SECOND as f64;
            let derivative =
                |x: [f64; 16]| bytemuck::cast(compute_derivative(&bytemuck::cast(x), mode, &mut tables));
            x = bytemuck::cast(step_rk4(bytemuck::cast(x), h, derivative));
            tick = next;
            if tick % TICKS_PER_DECISION == 0
                && let Some(next_mode) = find_transition(&x, mode, tick - mode_start_tick)
            {
                mode = next_mode;
                mode_start_tick = tick;
            }
        }
        outputs
    })
}

fn find_transition(x: &State, mode: Mode, ticks_in_mode: usize) -> Option<Mode> {
    let is_climbing = wrap_angle(x.theta - x.alpha) > 0.0;
    let is_level = wrap_angle(x.phi).abs() < 5f64.to_radians() && x.p.abs() < 10f64.to_radians();
    match mode {
        Mode::Roll => is_level.then_some(Mode::Pull),
        Mode::Pull => (is_climbing && ticks_in_mode >= 2 * TICKS_PER_SECOND).then_some(Mode::Standby),
        Mode::Standby => (!is_climbing && x.altitude < 1000.0).then_some(Mode::Roll),
    }
}

/// The normal load and roll rate that the autopilot commands. In standby it flies to a distant waypoint.
fn compute_commands(x: &State, mode: Mode, climb_rate: f64) -> (f64, f64) {
    match mode {
        Mode::Roll => (0.0, -4.0 * wrap_angle(x.phi) - 2.0 * x.p),
        Mode::Pull => (5.0, 0.0),
        Mode::Standby => {
            let heading_error = wrap_angle((-x.east).atan2(20000.0 - x.north) - x.psi);
            let bank = (5.0 * heading_error - 0.5 * x.r).clamp(-65f64.to_radians(), 65f64.to_radians());
            let turn_load = if x.phi.abs() < FRAC_PI_2 { x.phi.cos().recip() - 1.0 } else { 0.0 };
            let load = 0.005 * (1500.0 - x.altitude) - 0.02 * climb_rate + turn_load;
            let min_load = if x.altitude >= 1500.0 && x.phi.abs() >= 15f64.to_radians() { 0.0 } else { -1.0 };
            (load.clamp(min_load, 4.0), 0.75 * (bank - x.phi) - 0.5 * x.p)
        }
    }
}

/// The closed loop: an LQR inner loop, which follows the autopilot's commands, around the airframe.
fn compute_derivative(x: &State, mode: Mode, tables: &mut Tables) -> State {
    let off_trim = x.alpha - 0.0389;
    let lateral = [x.beta, x.p, x.r, x.roll_integral, x.side_integral];
    let deflect = |degrees: f64, limit: f64| degrees.clamp(-limit, limit).to_radians();
    let boost = if let Mode::Standby = mode { (0.25 * (550.0 - x.airspeed)).max(0.0) } else { 0.0 };
    let controls = Controls {
        elevator: deflect(-0.7496 + 156.8802 * off_trim + 31.037 * x.q + 38.7298 * x.normal_integral, 25.0),
        aileron: deflect(dot([-37.84483, 25.40956, 6.82876, 332.88343, 17.15997], lateral), 21.5),
        rudder: deflect(dot([23.91233, -5.69968, 21.63431, -64.49490, 88.36203], lateral), 30.0),
        throttle: (0.1395 + boost).min(1.0),
    };
    let (rates, [side, normal]) = airframe::compute_motion(x, &controls, tables);
    let (load, roll_rate) = compute_commands(x, mode, rates.altitude);
    // Loads are measured at the pilot's seat, 15 ft ahead of the centre of gravity.
    State {
        normal_integral: (15.0 * rates.q - normal) / GRAVITY - 1.0 - load,
        roll_integral: x.p * off_trim.cos() + x.r * off_trim.sin() - roll_rate,
        side_integral: (side + 15.0 * rates.r) / GRAVITY + x.r,
        ..rates
    }
}
