//! The airframe of Stevens and Lewis, "Aircraft Control and Simulation", with Morelli's polynomial
//! aerodynamics.

use std::array;

use super::state::State;
use crate::numerics::{Axis, evaluate_polynomial};

pub const GRAVITY: f64 = 32.17;
const INVERSE_MASS: f64 = 1.57e-3;
const WING_AREA: f64 = 300.0;
const SPAN: f64 = 30.0;
const CHORD: f64 = 11.32;
const ENGINE_MOMENTUM: f64 = 160.0;

/// Deflections in radians, and the throttle from 0 to 1.
pub struct Controls {
    pub elevator: f64,
    pub aileron: f64,
    pub rudder: f64,
    pub throttle: f64,
}

pub struct Tables {
    machs: Axis,
    altitudes: Axis,
    attack_degrees: Axis,
}

impl Tables {
    pub fn new() -> Self {
        Self {
            machs: Axis::new(&MACHS),
            altitudes: Axis::new(&ALTITUDES),
            attack_degrees: Axis::new(&ATTACK_DEGREES),
        }
    }
}

/// The rates of the airframe's states, and its side and normal aerodynamic accelerations.
pub fn compute_motion(x: &State, controls: &Controls, tables: &mut Tables) -> (State, [f64; 2]) {
    let State { airspeed, p, q, r, .. } = *x;
    let cooling = 1.0 - 0.703e-5 * x.altitude;
    let temperature = if x.altitude >= 35000.0 { 390.0 } else { 519.0 * cooling };
    let thrust = compute_thrust(x, airspeed / (1.4 * 1716.3 * temperature).sqrt(), tables);
    let force = 0.5 * 2.377e-3 * cooling.powf(4.14) * airspeed * airspeed * WING_AREA;
    let [fx, fy, fz, rolling, pitching, yawing] =
        compute_coefficients(x, controls, tables).map(|c| c * force);

    let (sin_alpha, cos_alpha) = x.alpha.sin_cos();
    let (sin_beta, cos_beta) = x.beta.sin_cos();
    let (sin_phi, cos_phi) = x.phi.sin_cos();
    let (sin_theta, cos_theta) = x.theta.sin_cos();
    let (sin_psi, cos_psi) = x.psi.sin_cos();
    let [u, v, w] = [cos_alpha * cos_beta, sin_beta, sin_alpha * cos_beta].map(|cosine| cosine * airspeed);
    let du = r * v - q * w - GRAVITY * sin_theta + INVERSE_MASS * (fx + thrust);
    let dv = p * w - r * u + GRAVITY * cos_theta * sin_phi + INVERSE_MASS * fy;
    let dw = q * u - p * v + GRAVITY * cos_theta * cos_phi + INVERSE_MASS * fz;
    let acceleration = (u * du + v * dv + w * dw) / airspeed;
    let turn_rate = (q * sin_phi + r * cos_phi) / cos_theta;
    let down = v * sin_phi + w * cos_phi;
    let side = v * cos_phi - w * sin_phi;
    let forward = u * cos_theta + down * sin_theta;
    let rates = State {
        airspeed: acceleration,
        alpha: (u * dw - w * du) / (u * u + w * w),
        beta: (airspeed * dv - v * acceleration) * cos_beta / (u * u + w * w),
        phi: p + turn_rate * sin_theta,
        theta: q * cos_phi - r * sin_phi,
        psi: turn_rate,
        p: (0.02755 * p - 0.77 * r + ENGINE_MOMENTUM * 1.642e-6) * q
            + SPAN * (1.055e-4 * rolling + 1.642e-6 * yawing),
        q: (0.9604 * p - ENGINE_MOMENTUM * 1.792e-5) * r
            + 0.01759 * (r * r - p * p)
            + CHORD * 1.792e-5 * pitching,
        r: (-0.7336 * p - 0.02755 * r + ENGINE_MOMENTUM * 1.587e-5) * q
            + SPAN * (1.642e-6 * rolling + 1.587e-5 * yawing),
        north: forward * cos_psi - side * sin_psi,
        east: forward * sin_psi + side * cos_psi,
        altitude: u * sin_theta - down * cos_theta,
        power: compute_power_rate(x.power, controls.throttle),
        ..State::default()
    };
    (rates, [INVERSE_MASS * fy, INVERSE_MASS * fz])
}

/// Above a power of 50 the afterburner is lit.
fn compute_power_rate(power: f64, throttle: f64) -> f64 {
    let commanded_power = if throttle <= 0.77 { 64.94 * throttle } else { 217.38 * throttle - 117.38 };
    if power >= 50.0 {
        return 5.0 * (if commanded_power >= 50.0 { commanded_power } else { 40.0 } - power);
    }
    let gap = if commanded_power >= 50.0 { 60.0 } else { commanded_power } - power;
    gap * (1.9 - 0.036 * gap).clamp(0.1, 1.0)
}

fn compute_thrust(x: &State, mach: f64, tables: &mut Tables) -> f64 {
    let row = tables.machs.locate(mach);
    let column = tables.altitudes.locate(if x.altitude < 0.0 { 0.01 } else { x.altitude });
    let military = row.interpolate_grid(column, &MIL_THRUST);
    let extreme = row.interpolate_grid(column, if x.power < 50.0 { &IDLE_THRUST } else { &MAX_THRUST });
    military + (extreme - military) * (x.power / 50.0 - 1.0).abs()
}

/// The coefficients of force along, and of moment about, the three body axes.
fn compute_coefficients(x: &State, controls: &Controls, tables: &mut Tables) -> [f64; 6] {
    let a = x.alpha;
    let b = x.beta;
    let Controls { elevator, aileron, rudder, .. } = *controls;
    let [p, q, r] = [SPAN * x.p, CHORD * x.q, SPAN * x.r].map(|rate| rate * (0.5 / x.airspeed));
    // The table and the polynomial each describe the whole damping. The original adds them, so we do too.
    let point = tables.attack_degrees.locate(a.to_degrees());
    let [xq, yr, yp, zq, lr, lp, mq, nr, np] = array::from_fn(|i| {
        point.interpolate(&DAMPING_TABLES[i]) + evaluate_polynomial(a, DAMPING_POLYNOMIALS[i])
    });
    [
        evaluate_polynomial(a, [-0.01943367, 0.2136104, 0.6988016, -0.9035381])
            + elevator * (-0.003348641 - 0.2060504 * a - 0.2903457 * elevator)
            + xq * q,
        -1.145916 * b + 0.06016057 * aileron + 0.1642479 * rudder + yp * p + yr * r,
        evaluate_polynomial(a, [-0.1378278, -4.211369, 4.775187, -10.26225, 8.399763]) * (1.0 - b * b)
            - 0.4354 * elevator
            + zq * q,
        b * evaluate_polynomial(a, [-0.105853, -0.5776677, -0.01672435, 3.464156, -2.835451])
            + b * b * evaluate_polynomial(a, [0.1357256, 0.2172952, -1.098104])
            + aileron * evaluate_polynomial(a, [-0.1463144, -0.0407391, 0.4851209, -0.3213068])
            + aileron * b * evaluate_polynomial(a, [0.03253159, 0.297885, -0.3746393])
            + rudder * (0.02635729 - 0.0219291 * a - 0.01579864 * b * b)
            + rudder * b * evaluate_polynomial(a, [-0.003152901, -0.05817803, 0.4516159, -0.4928702])
            + (lp * p + lr * r),
        (-0.0202937 + 0.04660702 * a)
            + elevator * evaluate_polynomial(a, [-0.6012308, -0.08062977, 0.5018538])
            + elevator * elevator * (0.08320429 + 0.4226356 * a + 0.6378864 * elevator)
            + mq * q,
        b * evaluate_polynomial(a, [0.2993363, 0.06594004, -2.107885, 0.8476901])
            + b * b * evaluate_polynomial(a, [-0.2003125, -0.06233977, 2.14142])
            + aileron * evaluate_polynomial(a, [-0.03348717, 0.04276655, 0.2302543, -0.2512876])
            + aileron * b * evaluate_polynomial(a, [0.006573646, 0.3535831, -1.373308, 1.237582])
            + aileron * b * b * b * (0.1588105 - 0.5199526 * a)
            + rudder * evaluate_polynomial(a, [-0.08115894, -0.0115658, 0.1004297])
            + rudder * b * evaluate_polynomial(a, [0.02514167, 0.2038748, -0.3337476])
            + (np * p + nr * r),
    ]
}

// Thrust at idle, military and maximum power: rows by Mach number, columns by altitude.
const MACHS: [f64; 6] = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0];
const ALTITUDES: [f64; 6] = [0.0, 10000.0, 20000.0, 30000.0, 40000.0, 50000.0];
const IDLE_THRUST: [[f64; 6]; 6] = [
    [1060.0, 670.0, 880.0, 1140.0, 1500.0, 1860.0],
    [635.0, 425.0, 690.0, 1010.0, 1330.0, 1700.0],
    [60.0, 25.0, 345.0, 755.0, 1130.0, 1525.0],
    [-1020.0, -170.0, -300.0, 350.0, 910.0, 1360.0],
    [-2700.0, -1900.0, -1300.0, -247.0, 600.0, 1100.0],
    [-3600.0, -1400.0, -595.0, -342.0, -200.0, 700.0],
];
const MIL_THRUST: [[f64; 6]; 6] = [
    [12680.0, 9150.0, 6200.0, 3950.0, 2450.0, 1400.0],
    [12680.0, 9150.0, 6313.0, 4040.0, 2470.0, 1400.0],
    [12610.0, 9312.0, 6610.0, 4290.0, 2600.0, 1560.0],
    [12640.0, 9839.0, 7090.0, 4660.0, 2840.0, 1660.0],
    [12390.0, 10176.0, 7750.0, 5320.0, 3250.0, 1930.0],
    [11680.0, 9848.0, 8050.0, 6100.0, 3800.0, 2310.0],
];
const MAX_THRUST: [[f64; 6]; 6] = [
    [20000.0, 15000.0, 10800.0, 7000.0, 4000.0, 2500.0],
    [21420.0, 15700.0, 11225.0, 7323.0, 4435.0, 2600.0],
    [22700.0, 16860.0, 12250.0, 8154.0, 5000.0, 2835.0],
    [24240.0, 18910.0, 13760.0, 9285.0, 5700.0, 3215.0],
    [26070.0, 21075.0, 15975.0, 11115.0, 6860.0, 3950.0],
    [28886.0, 23319.0, 18300.0, 13484.0, 8642.0, 5057.0],
];

// The damping derivatives Xq, Yr, Yp, Zq, Lr, Lp, Mq, Nr and Np, by angle of attack.
const ATTACK_DEGREES: [f64; 12] = [-10.0, -5.0, 0.0, 5.0, 10.0, 15.0, 20.0, 25.0, 30.0, 35.0, 40.0, 45.0];
const DAMPING_TABLES: [[f64; 12]; 9] = [
    [-0.267, -0.11, 0.308, 1.34, 2.08, 2.91, 2.76, 2.05, 1.5, 1.49, 1.83, 1.21],
    [0.882, 0.852, 0.876, 0.958, 0.962, 0.974, 0.819, 0.483, 0.59, 1.21, -0.493, -1.04],
    [-0.108, -0.108, -0.188, 0.11, 0.258, 0.226, 0.344, 0.362, 0.611, 0.529, 0.298, -2.27],
    [-8.8, -25.8, -28.9, -31.4, -31.2, -30.7, -27.7, -28.2, -29.0, -29.8, -38.3, -35.3],
    [-0.126, -0.026, 0.063, 0.113, 0.208, 0.23, 0.319, 0.437, 0.68, 0.1, 0.447, -0.33],
    [-0.36, -0.359, -0.443, -0.42, -0.383, -0.375, -0.329, -0.294, -0.23, -0.21, -0.12, -0.1],
    [-7.21, -0.54, -5.23, -5.26, -6.11, -6.64, -5.69, -6.0, -6.2, -6.4, -6.6, -6.0],
    [-0.38, -0.363, -0.378, -0.386, -0.37, -0.453, -0.55, -0.582, -0.595, -0.637, -1.02, -0.84],
    [0.061, 0.052, 0.052, -0.012, -0.013, -0.024, 0.05, 0.15, 0.13, 0.158, 0.24, 0.15],
];
const DAMPING_POLYNOMIALS: [[f64; 6]; 9] = [
    [0.4833383, 8.644627, 11.31098, -74.22961, 60.75776, 0.0],
    [0.8071648, 0.1189633, 4.177702, -9.162236, 0.0, 0.0],
    [-0.1006733, 0.8679799, 4.260586, -6.923267, 0.0, 0.0],
    [-30.54956, -41.32305, 329.2788, -684.8038, 408.0244, 0.0],
    [0.06250437, 0.6067723, -1.101964, 9.100087, -11.92672, 0.0],
    [-0.4126806, -0.1189974, 1.247721, -0.7391132, 0.0, 0.0],
    [-5.19153, -3.554716, -35.98636, 224.7355, -412.0991, 241.175],
    [-0.3698756, -0.1167551, -0.7641297, 0.0, 0.0, 0.0],
    [0.02677652, -0.3298246, 0.1926178, 4.013325, -4.404302, 0.0],
];
