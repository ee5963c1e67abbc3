//! Integrators, table look-ups and activations for the built-in models.

use std::array;
use std::f64::consts::{LOG2_E, TAU};

/// `state + h * sum(weights * derivatives)`. The newest stage is added last, which shortens the dependency chain.
#[inline(always)]
fn add_weighted_stages<const N: usize, const S: usize>(
    mut state: [f64; N],
    h: f64,
    weights: [f64; S],
    derivatives: [&[f64; N]; S],
) -> [f64; N] {
    for stage in 0..S {
        for i in 0..N {
            state[i] += h * weights[stage] * derivatives[stage][i];
        }
    }
    state
}

/// One step of the classical Runge-Kutta method.
#[inline(always)]
pub fn step_rk4<const N: usize>(
    x: [f64; N],
    h: f64,
    mut derivative: impl FnMut([f64; N]) -> [f64; N],
) -> [f64; N] {
    let k1 = derivative(x);
    let k2 = derivative(add_weighted_stages(x, h, [0.5], [&k1]));
    let k3 = derivative(add_weighted_stages(x, h, [0.5], [&k2]));
    let k4 = derivative(add_weighted_stages(x, h, [1.0], [&k3]));
    add_weighted_stages(x, h, [1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0], [&k1, &k2, &k3, &k4])
}

/// One fifth-order step of Dormand and Prince, "A family of embedded Runge-Kutta formulae", 1980.
/// `derivative` also receives whether its stage lies at the end of the step.
#[inline(always)]
pub fn step_dormand_prince<const N: usize>(
    x: [f64; N],
    h: f64,
    mut derivative: impl FnMut([f64; N], bool) -> [f64; N],
) -> [f64; N] {
    let k1 = derivative(x, false);
    let k2 = derivative(add_weighted_stages(x, h, [0.2], [&k1]), false);
    let k3 = derivative(add_weighted_stages(x, h, [0.075, 0.225], [&k1, &k2]), false);
    let k4 = derivative(
        add_weighted_stages(x, h, [44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0], [&k1, &k2, &k3]),
        false,
    );
    let weights = [19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0];
    let k5 = derivative(add_weighted_stages(x, h, weights, [&k1, &k2, &k3, &k4]), false);
    let weights = [9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0];
    let k6 = derivative(add_weighted_stages(x, h, weights, [&k1, &k2, &k3, &k4, &k5]), true);
    let weights = [35.0 / 384.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0];
    add_weighted_stages(x, h, weights, [&k1, &k3, &k4, &k5, &k6])
}

/// One axis of a table that is linear between its knots, and extrapolates its end segments.
/// It caches the current segment, because consecutive look-ups are usually in the same one.
pub struct Axis {
    knots: &'static [f64],
    segment: usize,
    /// The values that map to `segment`.
    domain: std::ops::Range<f64>,
    start: f64,
    inverse_length: f64,
}

/// A point on an [`Axis`].
#[derive(Clone, Copy)]
pub struct AxisPoint {
    segment: usize,
    offset: f64,
    inverse_length: f64,
}

impl Axis {
    pub fn new(knots: &'static [f64]) -> Self {
        Self { knots, segment: 0, domain: 0.0..0.0, start: 0.0, inverse_length: 0.0 }
    }

    #[inline(always)]
    pub fn locate(&mut self, x: f64) -> AxisPoint {
        if !self.domain.contains(&x) {
            self.find_segment(x);
        }
        AxisPoint { segment: self.segment, offset: x - self.start, inverse_length: self.inverse_length }
    }

    #[cold]
    fn find_segment(&mut self, x: f64) {
        let inner = &self.knots[1..self.knots.len() - 1];
        self.segment = inner.partition_point(|&knot| knot <= x);
        self.start = self.knots[self.segment];
        self.inverse_length = (self.knots[self.segment + 1] - self.start).recip();
        let low = if self.segment == 0 { f64::NEG_INFINITY } else { self.start };
        self.domain = low..inner.get(self.segment).copied().unwrap_or(f64::INFINITY);
    }
}

impl AxisPoint {
    /// The table's value here, given its value at each knot.
    #[inline(always)]
    pub fn interpolate(self, values: &[f64]) -> f64 {
        self.interpolate_segment(values[self.segment], values[self.segment + 1])
    }

    /// The value of a table whose rows lie along this axis and whose columns lie along that of `column`.
    #[inline(always)]
    pub fn interpolate_grid<const N: usize>(self, column: AxisPoint, rows: &[[f64; N]]) -> f64 {
        let at = |j: usize| self.interpolate_segment(rows[self.segment][j], rows[self.segment + 1][j]);
        column.interpolate_segment(at(column.segment), at(column.segment + 1))
    }

    #[inline(always)]
    fn interpolate_segment(self, first: f64, second: f64) -> f64 {
        first + (second - first) * self.inverse_length * self.offset
    }
}

/// Coefficients run from the constant term up.
#[inline(always)]
pub fn evaluate_polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients[..N - 1].iter().rev().fold(coefficients[N - 1], |sum, coefficient| sum * x + coefficient)
}

/// Like `f64::signum`, but 0 at 0.
#[inline(always)]
pub fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { 1f64.copysign(x) }
}

/// The same angle, within half a turn of 0.
pub fn wrap_angle(angle: f64) -> f64 {
    if angle.abs() < TAU / 2.0 { angle } else { angle - TAU * (angle / TAU).round() }
}

/// `1 / (1 + exp(-x))`, to within 1e-15. Unlike the C library's `exp`, plain arithmetic vectorises, and
/// rounds alike on every machine, which a chaotic model needs if its counterexamples are to replay.
#[inline(always)]
pub fn sigmoid(x: f64) -> f64 {
    /// Adding this leaves an integer, plus the exponent's bias, in the lowest bits.
    const ROUNDER: f64 = (3u64 << 51) as f64 + 1023.0;
    let exponent = (-x).clamp(-600.0, 600.0);
    let rounded = exponent * LOG2_E + ROUNDER;
    let r = exponent - (rounded - ROUNDER) * std::f64::consts::LN_2;
    // The diagonal Padé approximant of order 6: exp(r) = (even + odd) / (even - odd).
    let even = evaluate_polynomial(r * r, [665280.0, 75600.0, 840.0, 1.0]);
    let odd = r * evaluate_polynomial(r * r, [332640.0, 10080.0, 42.0]);
    (even - odd) / ((even - odd) + (even + odd) * f64::from_bits(rounded.to_bits() << 52))
}

#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

#[inline(always)]
pub fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    array::from_fn::<_, N, _>(|i| a[i] * b[i]).iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integrators_converge_with_their_order() {
        let error = |steps: i32, step: fn([f64; 2], f64) -> [f64; 2]| {
            let end = (0..steps).fold([0.0, 1.0], |x, _| step(x, 1.0 / f64::from(steps)));
            (end[0] - 1f64.sin()).hypot(end[1] - 1f64.cos())
        };
        let order = |step| (error(10, step) / error(20, step)).log2();
        assert!((order(|x, h| step_rk4(x, h, |[p, v]| [v, -p])) - 4.0).abs() < 0.1);
        assert!((order(|x, h| step_dormand_prince(x, h, |[p, v], _| [v, -p])) - 5.0).abs() < 0.1);
    }

    #[test]
    fn axis_extrapolates_end_segments() {
        let mut axis = Axis::new(&[0.0, 1.0, 3.0]);
        let values = [2.0, -1.0, 5.0, 1.0, 0.5].map(|x| axis.locate(x).interpolate(&[0.0, 2.0, 1.0]));
        assert_eq!(values, [1.5, -2.0, 0.0, 2.0, 1.0]);
    }

    #[test]
    fn activations_match_the_standard_library() {
        for x in (-4000..4000).map(|k| f64::from(k) * 0.0123).chain([-1e300, 1e300]) {
            assert!((sigmoid(x) - 1.0 / (1.0 + (-x).exp())).abs() < 1e-15, "{x}");
            assert!((tanh(x) - x.tanh()).abs() < 1e-15, "{x}");
        }
        assert!(sigmoid(f64::NAN).is_nan());
    }
}
