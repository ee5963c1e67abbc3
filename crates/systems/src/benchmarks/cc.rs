//! Five cars in a line. The inputs drive the first; each of the others reacts to the gap ahead of it.
//!
//! Hu, Lygeros and Sastry, "Towards a theory of stochastic hybrid systems", HSCC 2000.
//!
//! Every mode's flow has a closed form, and modes switch at the instant at which a guard is crossed.

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::evaluate_polynomial;

pub const MODEL: Builtin = Builtin {
    name: "cc",
    inputs: &["throttle", "brake"],
    parameters: &[],
    outputs: &["y1", "y2", "y3", "y4", "y5"],
    step: 0.01,
    compute_outputs,
};

const CAR_COUNT: usize = 5;
const MAX_ROOT_ITERATIONS: usize = 60;
const ROOT_TOLERANCE: f64 = 1e-11;

#[derive(Clone, Copy)]
enum Mode {
    Leading,
    Keeping,
    Chasing,
    Braking,
}

impl Mode {
    /// The mode lasts while the gap lies strictly between these.
    fn get_gap_bounds(self) -> (f64, f64) {
        match self {
            Self::Leading => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Keeping => (5.0, 15.0),
            Self::Chasing => (10.0, f64::INFINITY),
            Self::Braking => (f64::NEG_INFINITY, 20.0),
        }
    }

    /// If `gap` ends this mode: the gap at which it does, and the next mode.
    #[inline(always)]
    fn find_exit(self, gap: f64) -> Option<(f64, Mode)> {
        let (low, high) = self.get_gap_bounds();
        match self {
            _ if gap >= high => Some((high, Self::Chasing)),
            Self::Keeping if gap <= low => Some((low, Self::Braking)),
            Self::Chasing if gap <= low => Some((low, Self::Keeping)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
struct Car {
    mode: Mode,
    y: f64,
    v: f64,
}

impl Car {
    /// The car after `h` seconds. Forward is negative, and a keeping car backs away, as in the original.
    #[inline(always)]
    fn advance(self, h: f64, [throttle, brake]: [f64; 2]) -> Self {
        let Self { mode, y, v } = self;
        let (displacement, velocity_change) = match mode {
            Mode::Leading => {
                let acceleration = -throttle - brake * v;
                let (first, second) = integrate_decay(brake, h);
                (h * v + second * acceleration, first * acceleration)
            }
            Mode::Keeping => (h * v, 0.0),
            Mode::Chasing => (-h * (v + 0.5 * h), h),
            Mode::Braking => {
                let decay = v * integrate_decay(1.0, h).0;
                (-decay, -decay)
            }
        };
        Self { mode, y: y + displacement, v: v + velocity_change }
    }
}

/// The first and second integral of `exp(-rate t)` from 0 to `h`.
#[inline(always)]
fn integrate_decay(rate: f64, h: f64) -> (f64, f64) {
    let z = rate * h;
    let second = if z.abs() <= 0.02 {
        evaluate_polynomial(-z, [2.0, 6.0, 24.0, 120.0, 720.0, 5040.0, 40320.0].map(f64::recip))
    } else {
        (z + (-z).exp_m1()) / (z * z)
    };
    (h * (1.0 - z * second), h * h * second)
}

#[derive(Clone, Copy)]
struct ModeSwitch {
    delay: f64,
    car_index: usize,
    next_mode: Mode,
}

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let mut cars = [0.0, 10.0, 20.0, 30.0, 40.0].map(|y| Car { mode: Mode::Keeping, y, v: 0.0 });
    cars[0].mode = Mode::Leading;
    inputs.record_outputs(|k| {
        let positions = cars.map(|car| car.y);
        let pedals = inputs.get_sample(k);
        let mut remaining_time = MODEL.step;
        loop {
            let mut advanced_cars = cars;
            advanced_cars.iter_mut().for_each(|car| *car = car.advance(remaining_time, pedals));
            let mut first_switch: Option<ModeSwitch> = None;
            for i in 1..CAR_COUNT {
                if let Some((limit, next)) =
                    cars[i].mode.find_exit(advanced_cars[i].y - advanced_cars[i - 1].y)
                {
                    let gap = |h| cars[i].advance(h, pedals).y - cars[i - 1].advance(h, pedals).y;
                    let delay = find_root(|h| gap(h) - limit, remaining_time);
                    if first_switch.is_none_or(|switch| delay < switch.delay) {
                        first_switch = Some(ModeSwitch { delay, car_index: i, next_mode: next });
                    }
                }
            }
            let Some(ModeSwitch { delay, car_index, next_mode }) = first_switch else {
                cars = advanced_cars;
                return positions;
            };
            cars.iter_mut().for_each(|car| *car = car.advance(delay, pedals));
            cars[car_index].mode = next_mode;
            remaining_time -= delay;
        }
    })
}

/// The root of `residual` between 0 and `end`, or 0 if it keeps its sign. The Illinois method of Dowell
/// and Jarratt, "A modified regula falsi method for computing the root of an equation", BIT 11, 1971.
fn find_root(residual: impl Fn(f64) -> f64, end: f64) -> f64 {
    let mut other_time = 0.0;
    let mut other_value = residual(other_time);
    let mut time = end;
    let mut value = residual(time);
    if other_value == 0.0 || other_value * value > 0.0 {
        return 0.0;
    }
    for _ in 0..MAX_ROOT_ITERATIONS {
        if value.abs() < ROOT_TOLERANCE {
            break;
        }
        let next_time = time - value * (time - other_time) / (value - other_value);
        let next_value = residual(next_time);
        if next_value * value < 0.0 {
            other_time = time;
            other_value = value;
        } else {
            other_value *= 0.5;
        }
        time = next_time;
        value = next_value;
    }
    time
}
