//! Bounds on an expression over an interval of time, by interval arithmetic on polynomials in Bernstein form.
//!
//! A polynomial lies between its least and greatest Bernstein coefficients: Cargo and Shisha, "The Bernstein form
//! of a polynomial", J. Res. Nat. Bur. Standards 70B, 1966.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use falsum_core::signal::Range;
use falsum_stl::expr::{Algebra, BinaryOperator, UnaryOperator};

use super::condition::Atom;

/// The number of evenly spaced values that determine a quartic, as the explicit solver's dense output is.
pub(super) const NODE_COUNT: usize = 5;

const UNBOUNDED: Range = Range { low: f64::NEG_INFINITY, high: f64::INFINITY };

/// The value of each slot at [`NODE_COUNT`] evenly spaced times.
pub(super) struct Enclosure {
    node_values: Vec<[f64; NODE_COUNT]>,
}

impl Enclosure {
    /// An enclosure in which each slot is constant.
    pub fn new(slots: &[f64]) -> Self {
        Self { node_values: slots.iter().map(|&value| [value; NODE_COUNT]).collect() }
    }

    pub fn set_value(&mut self, slot: usize, node_index: usize, value: f64) {
        self.node_values[slot][node_index] = value;
    }

    /// Sets `slot` to the quartic with these `values` at the first, middle and last node, and these `slopes` at the
    /// first and last. The slopes are per length of the interval.
    pub fn set_quartic(&mut self, slot: usize, values: [f64; 3], slopes: [f64; 2]) {
        let [start, middle, end] = values;
        let [start_slope, end_slope] = slopes;
        let rise = end - start;
        // The quartic is the cubic Hermite interpolant, plus a multiple of s^2 (1 - s)^2.
        let residual = middle - start - rise / 2.0 - (start_slope - end_slope) / 8.0;
        let first_quarter = 10.0 * rise + 9.0 * start_slope - 3.0 * end_slope + 36.0 * residual;
        let last_quarter = 54.0 * rise + 3.0 * start_slope - 9.0 * end_slope + 36.0 * residual;
        self.node_values[slot] =
            [start, start + first_quarter / 64.0, middle, start + last_quarter / 64.0, end];
    }

    /// Bounds on the margin of `atom` between the first node and the last. They are NaN if it is undefined.
    pub fn bound_margin(&self, atom: &Atom) -> Range {
        let Some(affine) = &atom.affine else {
            let mut arithmetic = IntervalArithmetic(self);
            let greater = atom.greater.interpret(&mut arithmetic);
            let lesser = atom.lesser.interpret(&mut arithmetic);
            return arithmetic.binary(BinaryOperator::Subtract, greater, lesser);
        };
        let mut margins = [affine.constant; NODE_COUNT];
        for &(slot, weight) in &affine.weights {
            for (margin, value) in margins.iter_mut().zip(self.node_values[slot]) {
                *margin += weight * value;
            }
        }
        bound_quartic(margins)
    }
}

/// The time of the node at `node_index` within `times`.
pub(super) fn get_node_time(times: Range, node_index: usize) -> f64 {
    times.denormalize(node_index as f64 / (NODE_COUNT - 1) as f64)
}

/// Bounds on the quartic through these evenly spaced `values`.
pub(super) fn bound_quartic(values: [f64; NODE_COUNT]) -> Range {
    // Differences keep a constant exact.
    let [_, d1, d2, d3, d4] = values.map(|value| value - values[0]);
    let inner_coefficients = [
        (48.0 * d1 - 36.0 * d2 + 16.0 * d3 - 3.0 * d4) / 12.0,
        (-64.0 * d1 + 120.0 * d2 - 64.0 * d3 + 13.0 * d4) / 18.0,
        (16.0 * d1 - 36.0 * d2 + 48.0 * d3 - 13.0 * d4) / 12.0,
    ];
    let [b1, b2, b3] = inner_coefficients.map(|coefficient| values[0] + coefficient);
    compute_hull([values[0], b1, b2, b3, values[NODE_COUNT - 1]])
}

/// The smallest range that contains those of the `values` that are not NaN.
fn compute_hull<const N: usize>(values: [f64; N]) -> Range {
    Range {
        low: values.into_iter().fold(f64::NAN, f64::min),
        high: values.into_iter().fold(f64::NAN, f64::max),
    }
}

fn contains_zero(range: Range) -> bool {
    range.low <= 0.0 && range.high >= 0.0
}

/// The part of `range` that is not negative; NaN if there is none.
fn clamp_to_non_negative(range: Range) -> Range {
    if range.high >= 0.0 { Range { low: range.low.max(0.0), ..range } } else { compute_hull([f64::NAN]) }
}

/// Bounds on `operator`, which is a sine or cosine with a maximum at `peak`.
fn bound_sinusoid(operator: UnaryOperator, operand: Range, peak: f64) -> Range {
    let contains_phase = |phase: f64| ((operand.low - phase) / TAU).ceil() * TAU + phase <= operand.high;
    let ends = compute_hull([operator.apply(operand.low), operator.apply(operand.high)]);
    Range {
        low: if contains_phase(peak + PI) { -1.0 } else { ends.low },
        high: if contains_phase(peak) { 1.0 } else { ends.high },
    }
}

/// Bounds on an `operator` that is monotone in each operand.
fn bound_at_corners(operator: BinaryOperator, left: Range, right: Range) -> Range {
    compute_hull([
        operator.apply(left.low, right.low),
        operator.apply(left.low, right.high),
        operator.apply(left.high, right.low),
        operator.apply(left.high, right.high),
    ])
}

fn bound_power(base: Range, exponent: Range) -> Range {
    if !exponent.is_point() || exponent.low.fract() != 0.0 {
        return bound_at_corners(BinaryOperator::Power, clamp_to_non_negative(base), exponent);
    }
    let ends = bound_at_corners(BinaryOperator::Power, base, exponent);
    if !contains_zero(base) {
        ends
    } else if exponent.low < 0.0 {
        UNBOUNDED
    } else {
        compute_hull([ends.low, ends.high, 0f64.powf(exponent.low)])
    }
}

struct IntervalArithmetic<'a>(&'a Enclosure);

impl Algebra for IntervalArithmetic<'_> {
    type Value = Range;

    fn constant(&mut self, value: f64) -> Range {
        Range { low: value, high: value }
    }

    fn variable(&mut self, slot: usize) -> Range {
        bound_quartic(self.0.node_values[slot])
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Range) -> Range {
        let bound_at_ends =
            |range: Range| compute_hull([operator.apply(range.low), operator.apply(range.high)]);
        match operator {
            UnaryOperator::Abs if contains_zero(operand) => Range { low: 0.0, ..bound_at_ends(operand) },
            UnaryOperator::Abs | UnaryOperator::Negate | UnaryOperator::Exp => bound_at_ends(operand),
            UnaryOperator::Sqrt | UnaryOperator::Log => bound_at_ends(clamp_to_non_negative(operand)),
            UnaryOperator::Sin => bound_sinusoid(operator, operand, FRAC_PI_2),
            UnaryOperator::Cos => bound_sinusoid(operator, operand, 0.0),
        }
    }

    fn binary(&mut self, operator: BinaryOperator, left: Range, right: Range) -> Range {
        match operator {
            BinaryOperator::Divide if contains_zero(right) && !right.is_point() => UNBOUNDED,
            BinaryOperator::Power => bound_power(left, right),
            _ => bound_at_corners(operator, left, right),
        }
    }
}

#[cfg(test)]
mod tests {
    use falsum_stl::expr::Expr;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn generate_expression(depth: usize, rng: &mut Xoshiro256PlusPlus) -> Expr {
        use {BinaryOperator::*, UnaryOperator::*};
        if depth == 0 {
            return Expr::variable(rng.random_range(0..2));
        }
        let operand = generate_expression(depth - 1, rng);
        match rng.random_range(0..3) {
            0 => operand.apply_unary([Negate, Abs, Sqrt, Exp, Log, Sin, Cos][rng.random_range(0..7)]),
            1 => operand
                .apply_binary(Power, Expr::constant([-2.0, -1.0, 0.5, 2.0, 3.0][rng.random_range(0..5)])),
            _ => {
                let operator = [Add, Subtract, Multiply, Divide, Min, Max][rng.random_range(0..6)];
                operand.apply_binary(operator, generate_expression(depth - 1, rng))
            }
        }
    }

    #[test]
    fn quartic_is_recovered_from_three_values_and_two_slopes() {
        let quartic = |s: f64| 1.0 + 2.0 * s - 3.0 * s.powi(2) + 5.0 * s.powi(3) - 7.0 * s.powi(4);
        let mut enclosure = Enclosure::new(&[0.0]);
        enclosure.set_quartic(0, [0.0, 0.5, 1.0].map(quartic), [2.0, -17.0]);
        assert_eq!(enclosure.node_values[0], [0.0, 0.25, 0.5, 0.75, 1.0].map(quartic));
    }

    #[test]
    fn bounds_contain_every_value_of_a_random_expression_of_quartics() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for _ in 0..2_000 {
            let polynomials = [(); 2].map(|()| [(); NODE_COUNT].map(|()| rng.random_range(-3.0..3.0)));
            let evaluate_slots = |time: f64| {
                polynomials.map(|coefficients| coefficients.iter().fold(0.0, |sum, term| sum * time + term))
            };
            let node_values =
                [0, 1].map(|slot| [0.0, 0.25, 0.5, 0.75, 1.0].map(|time| evaluate_slots(time)[slot]));
            let atom = Atom::new(generate_expression(2, &mut rng), Expr::constant(0.0), false, "");
            let bounds = Enclosure { node_values: node_values.into() }.bound_margin(&atom);
            for index in 0..=50 {
                let value = atom.greater.evaluate_at(&evaluate_slots(f64::from(index) / 50.0));
                let tolerance = 1e-9 * (1.0 + value.abs());
                let is_contained = bounds.low <= value + tolerance && value - tolerance <= bounds.high;
                assert!(is_contained || !value.is_finite(), "{value} outside {bounds:?}: {:?}", atom.greater);
            }
        }
    }
}
