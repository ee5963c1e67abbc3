//! Random formulas and traces, with all times in whole ticks.

use std::fmt;

use falsum_stl::signal::Trace;
use falsum_stl::stl::{Formula, Scope};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng as Rng;

pub const TICK_SECONDS: f64 = 0.1;

pub fn create_rng(test_seed: u64, case: u64) -> Rng {
    Rng::seed_from_u64(test_seed << 32 | case)
}

/// `x[t + x_shift] - y[t + y_shift]`, compared with `threshold`.
#[derive(Clone)]
pub struct Comparison {
    pub x_shift: i64,
    pub y_shift: i64,
    pub operator: &'static str,
    pub threshold: f64,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub lower: i64,
    pub upper: Option<i64>,
    pub is_lower_open: bool,
    pub is_upper_open: bool,
}

#[derive(Clone)]
pub enum Tree {
    Comparison(Comparison),
    Operation { operator: &'static str, bounds: Option<Bounds>, operands: Vec<Tree> },
}

/// What a random formula may contain.
#[derive(Clone, Copy)]
pub struct Grammar {
    pub comparisons: &'static [&'static str],
    pub has_shifts: bool,
    pub has_unbounded_future: bool,
    /// Whether it may have `next` and `prev`.
    pub has_sample_operators: bool,
    /// The widths of bounded windows.
    pub widths: &'static [i64],
}

impl Grammar {
    pub const FULL: Self = Self {
        comparisons: &["<", "<=", ">", ">=", "==", "!="],
        has_shifts: true,
        has_unbounded_future: true,
        has_sample_operators: true,
        widths: &[0, 1, 2, 3, 4, 6, 7],
    };

    pub fn generate_tree(self, depth: usize, rng: &mut Rng) -> Tree {
        if depth == 0 {
            let mut generate_shift =
                || if self.has_shifts && rng.random_bool(0.1) { rng.random_range(-4..=4) } else { 0 };
            return Tree::Comparison(Comparison {
                x_shift: generate_shift(),
                y_shift: generate_shift(),
                operator: self.comparisons.choose(rng).unwrap(),
                threshold: rng.random_range(-2..=2).into(),
            });
        }
        let operators = [
            "next",
            "prev",
            "not",
            "and",
            "or",
            "->",
            "<->",
            "always",
            "always",
            "eventually",
            "eventually",
            "historically",
            "once",
            "until",
            "release",
            "since",
        ];
        let operator = *operators[if self.has_sample_operators { 0 } else { 2 }..].choose(rng).unwrap();
        let bounds = match operator {
            "historically" | "once" | "since" => Some(self.generate_bounds(true, rng)),
            "always" | "eventually" | "until" | "release" => {
                Some(self.generate_bounds(self.has_unbounded_future, rng))
            }
            _ => None,
        };
        let is_binary = ["and", "or", "->", "<->", "until", "release", "since"].contains(&operator);
        let operands = (0..=usize::from(is_binary))
            .map(|_| self.generate_tree(rng.random_range(0..depth), rng))
            .collect();
        Tree::Operation { operator, bounds, operands }
    }

    fn generate_bounds(self, may_be_unbounded: bool, rng: &mut Rng) -> Bounds {
        let lower = rng.random_range(0..4) * rng.random_range(0..3);
        let upper =
            (!may_be_unbounded || rng.random_bool(0.8)).then(|| lower + self.widths.choose(rng).unwrap());
        let may_be_open = upper != Some(lower) && rng.random_bool(0.2);
        Bounds {
            lower,
            upper,
            is_lower_open: may_be_open && rng.random(),
            is_upper_open: may_be_open && rng.random(),
        }
    }
}

impl Tree {
    pub fn to_formula(&self) -> Formula {
        Formula::parse(&self.to_string(), &Scope::of_signals(["x", "y"]))
            .unwrap_or_else(|error| panic!("{self}: {error}"))
    }

    /// Whether `step` divides every time bound and time shift.
    fn is_multiple_of(&self, step: i64) -> bool {
        match self {
            Self::Comparison(comparison) => comparison.x_shift % step == 0 && comparison.y_shift % step == 0,
            Self::Operation { bounds, operands, .. } => {
                bounds.is_none_or(|bounds| bounds.lower % step == 0 && bounds.upper.unwrap_or(0) % step == 0)
                    && operands.iter().all(|operand| operand.is_multiple_of(step))
            }
        }
    }

    /// Whether the formula is evaluated in discrete time on the timestamps `ticks`.
    pub fn is_aligned_with(&self, ticks: &[i64]) -> bool {
        let [first, second, ..] = *ticks else { return true };
        let step = second - first;
        step > 0
            && self.is_multiple_of(step)
            && ticks.array_windows().all(|[earlier, later]| later - earlier == step)
    }

    /// Whether it has no open end, and no `until`, `release` or `since` with a positive lower bound.
    pub fn is_right_continuous(&self) -> bool {
        let Self::Operation { bounds, operands, .. } = self else { return true };
        let is_closed = |bounds: Bounds| {
            !bounds.is_lower_open && !bounds.is_upper_open && (bounds.lower == 0 || operands.len() == 1)
        };
        bounds.is_none_or(is_closed) && operands.iter().all(Self::is_right_continuous)
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Comparison(Comparison { x_shift, y_shift, operator, threshold }) => {
                let [x_shift, y_shift] = [x_shift, y_shift].map(|&ticks| ticks as f64 / 10.0);
                write!(formatter, "x[t{x_shift:+}] - y[t{y_shift:+}] {operator} {threshold}")
            }
            Self::Operation { operator, bounds, operands } => {
                let bounds = bounds.map_or(String::new(), |bounds| bounds.to_string());
                match &operands[..] {
                    [left, right] => write!(formatter, "({left}) {operator}{bounds} ({right})"),
                    _ => write!(formatter, "{operator}{bounds} ({})", operands[0]),
                }
            }
        }
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let opening = if self.is_lower_open { '(' } else { '[' };
        let closing = if self.is_upper_open { ')' } else { ']' };
        let upper = self.upper.map_or(f64::INFINITY, |ticks| ticks as f64 / 10.0);
        write!(formatter, "_{opening}{},{upper}{closing}", self.lower as f64 / 10.0)
    }
}

/// Two signals with small whole values.
#[derive(Clone, Debug)]
pub struct RandomTrace {
    pub ticks: Vec<i64>,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

impl RandomTrace {
    /// Up to `max_sample_count` samples, which are evenly spaced, sparse, or uneven with repeated timestamps.
    pub fn new(max_sample_count: usize, rng: &mut Rng) -> Self {
        let step_choices: [&[i64]; 7] =
            [&[1], &[2], &[3], &[1, 1, 1, 1, 1, 1, 1, 4], &[1, 2, 3, 5, 9], &[2, 7, 11], &[0, 0, 1, 2, 5]];
        let steps = step_choices.choose(rng).unwrap();
        let mut ticks = vec![rng.random_range(-20..1000)];
        for _ in 1..rng.random_range(1..=max_sample_count) {
            ticks.push(ticks[ticks.len() - 1] + steps.choose(rng).unwrap());
        }
        Self::from_ticks(ticks, rng)
    }

    pub fn from_ticks(ticks: Vec<i64>, rng: &mut Rng) -> Self {
        let change_probability = *[0.3, 1.0].choose(rng).unwrap();
        let mut generate_signal = |amplitude: i32| {
            let mut value = 0.0;
            let generate_value = |_| {
                if rng.random_bool(change_probability) {
                    value = rng.random_range(-amplitude..=amplitude).into();
                }
                value
            };
            ticks.iter().map(generate_value).collect()
        };
        Self { x: generate_signal(3), y: generate_signal(1), ticks }
    }

    pub fn to_trace(&self) -> Trace {
        let time = self.ticks.iter().map(|&tick| tick as f64 * TICK_SECONDS).collect();
        Trace::new(time, [("x", self.x.clone()), ("y", self.y.clone())]).unwrap()
    }

    /// The first `sample_count` samples.
    pub fn to_prefix(&self, sample_count: usize) -> Self {
        Self {
            ticks: self.ticks[..sample_count].to_vec(),
            x: self.x[..sample_count].to_vec(),
            y: self.y[..sample_count].to_vec(),
        }
    }
}
