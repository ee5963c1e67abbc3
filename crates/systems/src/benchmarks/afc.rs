//! Air-fuel ratio control of a petrol engine: a mean-value plant under a sampled controller.
//!
//! Jin, Deshmukh, Kapinski, Ueda and Butts, "Powertrain control verification benchmark", HSCC 2014, model 1.
//!
//! The manifold pressure is stiff at wide throttle, so it takes implicit steps (Alexander's two-stage
//! SDIRK). The linear lags follow their exact solutions.

use std::collections::VecDeque;
use std::f64::consts::{FRAC_1_SQRT_2, PI};

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::{Axis, evaluate_polynomial};

pub const MODEL: Builtin = Builtin {
    name: "afc",
    inputs: &["throttle", "engine_speed"],
    parameters: &[],
    outputs: &["mu", "mode"],
    step: 0.01,
    compute_outputs,
};

const SUBSTEPS: usize = 4;
const H: f64 = MODEL.step / SUBSTEPS as f64;
const GAMMA: f64 = 1.0 - FRAC_1_SQRT_2;
const MAX_NEWTON_ITERATIONS: usize = 50;
const NEWTON_TOLERANCE: f64 = 1e-7;
const STOICHIOMETRIC: f64 = 14.7;
const INITIAL_PRESSURE: f64 = 0.982;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let mut engine = Engine::new();
    let mut controller = Controller::new();
    inputs.record_outputs(|k| {
        let [throttle, rpm] = inputs.get_sample(k);
        let rpm = rpm.clamp(900.0, 1100.0);
        if k > 0 {
            let angle = compute_plate_angle(engine.pedal);
            let flow = compute_plate_area(angle) * compute_orifice_flow(engine.vacuum).0;
            controller.update([rpm * PI / 30.0, angle, flow, engine.sensed].map(|value| value as f32));
        }
        let error = if k < 100 { 0.0 } else { engine.sensed / f64::from(controller.target) - 1.0 };
        for _ in 0..SUBSTEPS {
            engine.step(throttle, rpm, controller.fuel.into());
        }
        [error, controller.open_loop.into()]
    })
}

fn compute_plate_angle(pedal: f64) -> f64 {
    (pedal + 8.8).clamp(0.0, 90.0)
}

fn compute_plate_area(angle: f64) -> f64 {
    evaluate_polynomial(angle, [2.821, -0.05231, 0.10299, -0.00063])
}

/// The pressure in bar. The flow is smooth in `vacuum`, though not in the pressure.
fn compute_pressure(vacuum: f64) -> f64 {
    1.0 - vacuum * vacuum.abs()
}

/// The flow past the throttle plate per unit of area, and its derivative by `vacuum`.
fn compute_orifice_flow(vacuum: f64) -> (f64, f64) {
    match compute_pressure(vacuum) {
        p if !(0.5..=2.0).contains(&p) => (vacuum.signum(), 0.0),
        p if p <= 1.0 => (2.0 * vacuum * p.sqrt(), (4.0 * p - 2.0) / p.sqrt()),
        p => (2.0 * vacuum / p, (4.0 - 2.0 * p) / (p * p)),
    }
}

struct Engine {
    /// The throttle input after its lag.
    pedal: f64,
    vacuum: f64,
    /// Fuel on the walls.
    film: f64,
    /// The air-fuel ratio in the exhaust, and at the sensor.
    exhaust: f64,
    sensed: f64,
    pipe: Pipe,
    film_rpms: Axis,
    film_charges: Axis,
    delay_rpms: Axis,
    delay_charges: Axis,
}

impl Engine {
    fn new() -> Self {
        Self {
            pedal: 0.0,
            vacuum: (1.0 - INITIAL_PRESSURE).sqrt(),
            film: 0.0112,
            exhaust: STOICHIOMETRIC,
            sensed: STOICHIOMETRIC,
            pipe: Pipe::default(),
            film_rpms: Axis::new(&FILM_RPMS),
            film_charges: Axis::new(&FILM_CHARGES),
            delay_rpms: Axis::new(&DELAY_RPMS),
            delay_charges: Axis::new(&DELAY_CHARGES),
        }
    }

    fn step(&mut self, throttle: f64, rpm: f64, fuel: f64) {
        let speed = rpm * (PI / 30.0);
        // The air that the cylinders draw, as a polynomial in the pressure.
        let pump = [-0.366, (0.08979 + 0.0001 * speed) * speed, -0.0337 * speed].map(|term| 0.9 * term);
        let pedal_after = |time: f64| throttle + (self.pedal - throttle) * (-10.0 * time).exp();
        let early_pedal = pedal_after(GAMMA * H);
        let pedal = pedal_after(H);
        let before = compute_pressure(self.vacuum);
        let early = self.solve_pressure(before, early_pedal, pump);
        let after = self.solve_pressure(before + (early - before) * ((1.0 - GAMMA) / GAMMA), pedal, pump);
        self.pedal = pedal;

        let air = evaluate_polynomial(0.5 * (before + after), pump);
        let charge = air * (PI / speed);
        let row = self.film_rpms.locate(rpm);
        let column = self.film_charges.locate(charge);
        let direct = row.interpolate_grid(column, &KAPPA);
        let evaporation = row.interpolate_grid(column, &TAU).recip();
        let film = (self.film + 0.5 * H * (1.0 - direct) * fuel) / (1.0 + 0.5 * H * evaporation);
        self.film = 2.0 * film - self.film;

        let delay = self.delay_rpms.locate(rpm).interpolate_grid(self.delay_charges.locate(charge), &DELAY);
        let arriving = self.pipe.advance_flow(air / (direct * fuel + film * evaporation), H / delay);
        let slow = (-10.0 * H).exp();
        let fast = (-50.0 * H).exp();
        let excess = self.exhaust - arriving;
        self.sensed = arriving + (self.sensed - arriving) * fast + 1.25 * (slow - fast) * excess;
        self.exhaust = arriving + excess * slow;
    }

    /// One implicit stage, `p = base + GAMMA H p'(p)`, by Newton's method.
    fn solve_pressure(&mut self, base: f64, pedal: f64, pump: [f64; 3]) -> f64 {
        const GAIN: f64 = GAMMA * H * 0.41328;
        let area = compute_plate_area(compute_plate_angle(pedal));
        for _ in 0..MAX_NEWTON_ITERATIONS {
            let p = compute_pressure(self.vacuum);
            let (flow, flow_derivative) = compute_orifice_flow(self.vacuum);
            let residual = p - base - GAIN * (area * flow - evaluate_polynomial(p, pump));
            let by_pressure = 1.0 + GAIN * (pump[1] + 2.0 * pump[2] * p);
            let correction =
                residual / (2.0 * self.vacuum.abs() * by_pressure + GAIN * area * flow_derivative);
            self.vacuum += correction;
            if correction.abs() < NEWTON_TOLERANCE {
                break;
            }
        }
        compute_pressure(self.vacuum)
    }
}

/// A transport delay: gas leaves the pipe when the flow has moved one pipe length since it entered.
#[derive(Default)]
struct Pipe {
    moved: f64,
    parcels: VecDeque<Parcel>,
}

/// The gas that entered the pipe in one step.
#[derive(Clone, Copy)]
struct Parcel {
    /// How far the flow had moved when it entered.
    position: f64,
    air_fuel_ratio: f64,
}

impl Pipe {
    /// Moves the flow by `distance` while `ratio` enters. Returns the ratio that leaves half-way through.
    fn advance_flow(&mut self, ratio: f64, distance: f64) -> f64 {
        let middle = self.moved + 0.5 * distance;
        self.parcels.push_back(Parcel { position: middle, air_fuel_ratio: ratio });
        self.moved += distance;
        let leaving = middle - 1.0;
        if leaving < 0.0 {
            return STOICHIOMETRIC;
        }
        while self.parcels.get(1).is_some_and(|parcel| parcel.position <= leaving) {
            self.parcels.pop_front();
        }
        let oldest = self.parcels[0];
        match self.parcels.get(1) {
            Some(next) if oldest.position < leaving => {
                let difference = next.air_fuel_ratio - oldest.air_fuel_ratio;
                oldest.air_fuel_ratio
                    + difference * (leaving - oldest.position) / (next.position - oldest.position)
            }
            _ => oldest.air_fuel_ratio,
        }
    }
}

/// Feedforward from an estimate of the air flow, trimmed by PI feedback. Single precision, as the original.
struct Controller {
    timer: f32,
    power: bool,
    open_loop: bool,
    pressure: f32,
    integral: f32,
    target: f32,
    fuel: f32,
}

impl Controller {
    fn new() -> Self {
        let pressure = INITIAL_PRESSURE as f32;
        let target = STOICHIOMETRIC as f32;
        Self { timer: 0.0, power: false, open_loop: false, pressure, integral: 0.0, target, fuel: 0.1726 }
    }

    fn update(&mut self, [speed, angle, flow, sensed]: [f32; 4]) {
        self.timer += 0.01;
        let warm = self.timer >= 10.0;
        self.power = angle >= if self.power { 50.0 } else { 70.0 };
        self.open_loop = self.power || !warm;
        self.target = if warm && self.power { 12.5 } else { STOICHIOMETRIC as f32 };
        let p = self.pressure;
        let air = -0.366 + 0.08979 * p * speed - 0.0337 * p * p * speed + 0.0001 * p * speed * speed;
        self.pressure += 0.41328 * (flow - air) * 0.01;
        let mut trim = 1.0;
        if !self.open_loop {
            let error = sensed - self.target;
            self.integral += 0.14 * error * 0.01;
            trim = (1.0 + 0.04 * error + self.integral).max(0.0);
        }
        self.fuel = (air / self.target * trim).clamp(0.13, 1.66);
    }
}

// Rows go by engine speed and columns by air charge. The speed is held to 1100 rpm, so higher rows are left out.
const FILM_RPMS: [f64; 2] = [1000.0, 1500.0];
const FILM_CHARGES: [f64; 4] = [0.1, 0.2, 0.3, 0.4];
/// The fraction of the fuel that misses the walls.
const KAPPA: [[f64; 4]; 2] = [[0.8, 0.7, 0.66, 0.6], [0.7, 0.66, 0.66, 0.6]];
/// The film's time constant.
const TAU: [[f64; 4]; 2] = [[0.4, 0.22, 0.2, 0.35], [0.3, 0.22, 0.22, 0.3]];
const DELAY_RPMS: [f64; 3] = [800.0, 1000.0, 1500.0];
const DELAY_CHARGES: [f64; 4] = [0.05, 0.15, 0.2, 0.25];
const DELAY: [[f64; 4]; 3] = [[0.8, 0.4, 0.3, 0.25], [0.6, 0.3, 0.25, 0.2], [0.4, 0.2, 0.2, 0.2]];
