//! A car with a four-speed automatic transmission.
//!
//! Hoxha, Abbas and Fainekos, "Benchmarks for temporal logic requirements for automotive systems", ARCH 2015.

use std::f64::consts::TAU;

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::{Axis, sign, step_dormand_prince};

pub const MODEL: Builtin = Builtin {
    name: "at",
    inputs: &["throttle", "brake"],
    // Added to the speeds at which it shifts up from the first, second and third gear, in mph.
    parameters: &[
        Parameter::optional("upshift_offset_1", 0.0),
        Parameter::optional("upshift_offset_2", 0.0),
        Parameter::optional("upshift_offset_3", 0.0),
    ],
    outputs: &["speed", "rpm", "gear"],
    step: 0.01,
    compute_outputs,
};

const MPH_PER_WHEEL_RPM: f64 = TAU * 60.0 / 5280.0;
const GEAR_RATIOS: [f64; 4] = [2.393, 1.450, 1.000, 0.677];
const FINAL_DRIVE: f64 = 3.23;
const ENGINE_INERTIA: f64 = 0.021991488283555904;
const VEHICLE_INERTIA: f64 = 12.094147857312473;
const SHIFT_DELAY_UPDATES: u32 = 2;
const MIN_RPM: f64 = 600.0;
const MAX_RPM: f64 = 6000.0;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let mut throttles = Axis::new(&THROTTLES);
    let mut rpms = Axis::new(&RPMS);
    let mut speed_ratios = Axis::new(&SPEED_RATIOS);
    let mut gearbox = Gearbox::new(inputs.parameters());
    let [mut rpm, mut wheel] = [1000.0, 0.0];
    inputs.record_outputs(|k| {
        let now = inputs.get_sample(k);
        let next = inputs.get_sample(k + 1);
        let [throttle, _] = now;
        if k > 0 && k % 4 == 0 {
            gearbox.update(wheel * MPH_PER_WHEEL_RPM, throttle);
        }
        let outputs = [wheel * MPH_PER_WHEEL_RPM, rpm, (gearbox.gear + 1) as f64];
        let ratio = GEAR_RATIOS[gearbox.gear] * FINAL_DRIVE;
        [rpm, wheel] = step_dormand_prince(
            [rpm, wheel],
            MODEL.step,
            #[inline(always)]
            |[rpm, wheel], at_end| {
                // As in Simulink, the stage at the end of the step already sees the next input.
                let [throttle, brake] = if at_end { next } else { now };
                let rpm = rpm.clamp(MIN_RPM, MAX_RPM);
                let converter = speed_ratios.locate(ratio * wheel / rpm);
                let impeller = (rpm / converter.interpolate(&CAPACITY)).powi(2);
                let engine = throttles.locate(throttle).interpolate_grid(rpms.locate(rpm), &ENGINE_TORQUE);
                let net_torque = engine - impeller;
                let at_limit = (rpm >= MAX_RPM && net_torque > 0.0) || (rpm <= MIN_RPM && net_torque < 0.0);
                let speed = wheel * MPH_PER_WHEEL_RPM;
                let load = sign(speed) * (40.0 + 0.02 * speed * speed + brake);
                [
                    net_torque * if at_limit { 0.0 } else { ENGINE_INERTIA.recip() },
                    (ratio * converter.interpolate(&TORQUE_RATIO) * impeller - load)
                        * VEHICLE_INERTIA.recip(),
                ]
            },
        );
        rpm = rpm.clamp(MIN_RPM, MAX_RPM);
        outputs
    })
}

/// The shift logic. It shifts when the speed has been past a threshold on three consecutive updates.
struct Gearbox {
    /// The zero-based index of the gear.
    gear: usize,
    pending: Option<Shift>,
    pending_update_count: u32,
    up_offsets: [f64; 4],
    up_throttles: Axis,
    down_throttles: Axis,
}

#[derive(Clone, Copy)]
enum Shift {
    Up,
    Down,
}

impl Gearbox {
    fn new([first, second, third]: [f64; 3]) -> Self {
        let up_throttles = Axis::new(&UP_THROTTLES);
        let down_throttles = Axis::new(&DOWN_THROTTLES);
        Self {
            gear: 0,
            pending: None,
            pending_update_count: 0,
            up_offsets: [first, second, third, 0.0],
            up_throttles,
            down_throttles,
        }
    }

    fn update(&mut self, speed: f64, throttle: f64) {
        let up = self.up_throttles.locate(throttle).interpolate(&UP_SPEEDS[self.gear])
            + self.up_offsets[self.gear];
        let down = self.down_throttles.locate(throttle).interpolate(&DOWN_SPEEDS[self.gear]);
        self.pending_update_count += 1;
        match self.pending {
            None if speed > up => self.request_shift(Shift::Up),
            None if speed < down => self.request_shift(Shift::Down),
            Some(Shift::Up) if speed < up => self.pending = None,
            Some(Shift::Down) if speed > down => self.pending = None,
            Some(Shift::Up) if self.pending_update_count >= SHIFT_DELAY_UPDATES => {
                self.engage_gear((self.gear + 1).min(3))
            }
            Some(Shift::Down) if self.pending_update_count >= SHIFT_DELAY_UPDATES => {
                self.engage_gear(self.gear.saturating_sub(1))
            }
            _ => {}
        }
    }

    fn request_shift(&mut self, shift: Shift) {
        self.pending = Some(shift);
        self.pending_update_count = 0;
    }

    fn engage_gear(&mut self, gear: usize) {
        self.pending = None;
        self.gear = gear;
    }
}

// The engine torque: rows by throttle, columns by engine speed.
const THROTTLES: [f64; 10] = [0.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0, 100.0];
const RPMS: [f64; 11] =
    [800.0, 1200.0, 1600.0, 2000.0, 2400.0, 2800.0, 3200.0, 3600.0, 4000.0, 4400.0, 4800.0];
const ENGINE_TORQUE: [[f64; 11]; 10] = [
    [-40.0, -44.0, -49.0, -53.0, -57.0, -61.0, -65.0, -70.0, -74.0, -78.0, -82.0],
    [215.0, 117.0, 85.0, 66.0, 44.0, 29.0, 10.0, -2.0, -13.0, -22.0, -32.0],
    [245.0, 208.0, 178.0, 148.0, 122.0, 104.0, 85.0, 66.0, 48.0, 33.0, 18.0],
    [264.0, 260.0, 241.0, 219.0, 193.0, 167.0, 152.0, 133.0, 119.0, 96.0, 85.0],
    [264.0, 279.0, 282.0, 275.0, 260.0, 238.0, 223.0, 208.0, 189.0, 171.0, 152.0],
    [267.0, 290.0, 293.0, 297.0, 290.0, 275.0, 260.0, 256.0, 234.0, 212.0, 193.0],
    [267.0, 297.0, 305.0, 305.0, 305.0, 301.0, 293.0, 282.0, 267.0, 249.0, 226.0],
    [267.0, 301.0, 308.0, 312.0, 319.0, 323.0, 319.0, 316.0, 297.0, 279.0, 253.0],
    [267.0, 301.0, 312.0, 319.0, 327.0, 327.0, 327.0, 327.0, 312.0, 293.0, 267.0],
    [267.0, 301.0, 312.0, 319.0, 327.0, 334.0, 334.0, 334.0, 319.0, 305.0, 275.0],
];

// The torque converter, by the ratio of its output and input speeds.
const SPEED_RATIOS: [f64; 21] = [
    0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.81, 0.82, 0.83, 0.84, 0.85, 0.86, 0.87, 0.88, 0.89, 0.9,
    0.92, 0.94,
];
const CAPACITY: [f64; 21] = [
    137.4652089938063,
    137.06501915685197,
    135.86444964598905,
    135.6643547275119,
    137.56525645304487,
    140.3665853117251,
    145.2689108144154,
    152.87251771654735,
    162.97731109964374,
    164.2779280697452,
    166.17882979527823,
    167.97968406157264,
    170.08068070558275,
    172.78196210502438,
    175.3831960452274,
    179.58518933324765,
    183.58708770279083,
    189.8900776348212,
    197.69377945543027,
    215.90241703685155,
    244.51599037908485,
];
const TORQUE_RATIO: [f64; 21] = [
    2.232, 2.075, 1.975, 1.846, 1.72, 1.564, 1.409, 1.254, 1.096, 1.08, 1.061, 1.043, 1.028, 1.012, 1.002,
    1.002, 1.001, 0.998, 0.999, 1.001, 1.002,
];

// The shift thresholds: rows by gear, columns by throttle.
const UP_THROTTLES: [f64; 6] = [0.0, 25.0, 35.0, 50.0, 90.0, 100.0];
const UP_SPEEDS: [[f64; 6]; 4] = [
    [10.0, 10.0, 15.0, 23.0, 40.0, 40.0],
    [30.0, 30.0, 30.0, 41.0, 70.0, 70.0],
    [50.0, 50.0, 50.0, 60.0, 100.0, 100.0],
    [1000000.0, 1000000.0, 1000000.0, 1000000.0, 1000000.0, 1000000.0],
];
const DOWN_THROTTLES: [f64; 6] = [0.0, 5.0, 40.0, 50.0, 90.0, 100.0];
const DOWN_SPEEDS: [[f64; 6]; 4] = [
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    [5.0, 5.0, 5.0, 5.0, 30.0, 30.0],
    [20.0, 20.0, 25.0, 30.0, 50.0, 50.0],
    [35.0, 35.0, 40.0, 50.0, 80.0, 80.0],
];
