//! Piecewise linear signals, and their minima and maxima.

use crate::stl::cursor::{Position, PositionKind};
use crate::stl::lattice::Lattice;
use crate::stl::piecewise::Piecewise;

/// A linear function of time, from some start on. An infinite value has the slope 0.
#[derive(Clone, Copy)]
pub struct Line {
    /// The value at the start.
    pub value: f64,
    pub slope: f64,
}

impl Line {
    pub const fn from_constant(value: f64) -> Self {
        Self { value, slope: 0.0 }
    }

    pub fn new(value: f64, slope: f64) -> Self {
        Self { value, slope: if value.is_finite() { slope } else { 0.0 } }
    }

    /// The same function, starting `seconds` later.
    pub fn advance_by(self, seconds: f64) -> Self {
        Self { value: self.value + self.slope * seconds, ..self }
    }

    pub fn negate(self) -> Self {
        Self { value: -self.value, slope: -self.slope }
    }
}

/// A minimum or maximum of lines, up to the first time at which two of them may cross.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub line: Line,
    /// The result equals `line` for at least this many seconds.
    pub duration: f64,
    /// Lines whose values differ by at most this have just crossed.
    tolerance: f64,
}

impl Envelope {
    pub const fn new(line: Line, tolerance: f64) -> Self {
        Self { line, duration: f64::INFINITY, tolerance }
    }

    pub const fn from_constant(value: f64) -> Self {
        Self::new(Line::from_constant(value), 0.0)
    }

    pub fn negate(self) -> Self {
        Self { line: self.line.negate(), ..self }
    }
}

impl Lattice for Envelope {
    const TOP: Self = Self::from_constant(f64::TOP);
    const BOTTOM: Self = Self::from_constant(f64::BOTTOM);

    fn meet(self, other: Self) -> Self {
        let [lower, upper] = if self.line.value <= other.line.value {
            [self.line, other.line]
        } else {
            [other.line, self.line]
        };
        let tolerance = self.tolerance.max(other.tolerance);
        let mut result = Self { line: lower, duration: self.duration.min(other.duration), tolerance };
        if lower.slope > upper.slope {
            let distance = upper.value - lower.value;
            if distance <= tolerance {
                result.line.slope = upper.slope;
            } else {
                result.duration = result.duration.min(distance / (lower.slope - upper.slope));
            }
        }
        result
    }

    fn join(self, other: Self) -> Self {
        self.negate().meet(other.negate()).negate()
    }
}

/// Merges the pieces of `signal` that continue their predecessor, within `tolerance`. Samples stay.
pub fn simplify_signal(signal: &Piecewise<Line>, tolerance: f64) -> Piecewise<Line> {
    let is_close = |first: f64, second: f64| first == second || (first - second).abs() <= tolerance;
    let mut simplified: Piecewise<Line> = Piecewise::new();
    let mut pieces = signal.iter().peekable();
    while let Some((position, mut line)) = pieces.next() {
        let is_continuation = |(next, next_line): &(Position, Line)| {
            next.kind == PositionKind::After && is_close(next_line.value, line.value)
        };
        if let Some((_, next_line)) = pieces.next_if(is_continuation) {
            line.slope = next_line.slope;
        }
        let is_redundant = position.kind == PositionKind::Instant
            && simplified.last().is_some_and(|(last, last_line)| {
                last_line.slope == line.slope
                    && is_close(last_line.advance_by(position.time - last.time).value, line.value)
            });
        if !is_redundant {
            simplified.push(position, line);
        }
    }
    simplified
}
