//! A reference implementation that resamples a trace on a fine grid, and applies the definitions literally.
//!
//! Grid times are integers. An even time is an instant, and an odd time is the open interval between its neighbours.

use falsum_stl::stl::{Evaluation, TimeDirection, Verdict};

use crate::random::{Bounds, Comparison, RandomTrace, TICK_SECONDS, Tree};

const INFINITY: f64 = f64::INFINITY;

/// The bounds of robustness.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub lower: f64,
    pub upper: f64,
}

impl Value {
    const TRUE: Self = Self::from_number(INFINITY);
    const FALSE: Self = Self::from_number(-INFINITY);
    const UNKNOWN: Self = Self { lower: -INFINITY, upper: INFINITY };

    const fn from_number(number: f64) -> Self {
        Self { lower: number, upper: number }
    }

    fn negate(self) -> Self {
        Self { lower: -self.upper, upper: -self.lower }
    }

    fn meet(self, other: Self) -> Self {
        Self { lower: self.lower.min(other.lower), upper: self.upper.min(other.upper) }
    }

    fn join(self, other: Self) -> Self {
        Self { lower: self.lower.max(other.lower), upper: self.upper.max(other.upper) }
    }
}

/// How a comparison is scored.
#[derive(Clone, Copy)]
pub enum Semantics<'a> {
    Space,
    /// Plus or minus infinity.
    Boolean,
    Time(TimeDirection),
    /// QB-robustness: `Space` along this path of operand indices, and `Boolean` elsewhere.
    Focused(&'a [usize]),
}

#[derive(Clone, Copy)]
struct Point {
    time: i64,
    /// The sample in force.
    sample_index: usize,
}

pub struct Grid<'a> {
    trace: &'a RandomTrace,
    units_per_tick: i64,
    /// Whether the points are the samples alone.
    is_discrete: bool,
    points: Vec<Point>,
    /// For each sample, its index in `points`.
    sample_points: Vec<usize>,
}

impl<'a> Grid<'a> {
    /// The grid for `tree` on `trace`. `units_per_tick` must be even.
    pub fn new(tree: &Tree, trace: &'a RandomTrace, units_per_tick: i64) -> Self {
        let is_discrete = tree.is_aligned_with(&trace.ticks);
        let mut points = Vec::new();
        let mut sample_points = Vec::new();
        for (sample_index, &tick) in trace.ticks.iter().enumerate() {
            let start = tick * units_per_tick;
            let next_tick = trace.ticks.get(sample_index + 1).filter(|_| !is_discrete);
            let end = next_tick.map_or(start, |next_tick| next_tick * units_per_tick).max(start + 1);
            sample_points.push(points.len());
            points.extend((start..end).map(|time| Point { time, sample_index }));
        }
        Self { trace, units_per_tick, is_discrete, points, sample_points }
    }

    /// The value of `tree` at each sample.
    pub fn evaluate_samples(&self, tree: &Tree, semantics: Semantics) -> Vec<Value> {
        let values = self.evaluate_points(tree, semantics);
        self.sample_points.iter().map(|&index| values[index]).collect()
    }

    /// The verdict and space robustness of `tree` at each sample.
    pub fn compute_evaluations(&self, tree: &Tree) -> Vec<Evaluation> {
        let create_evaluation = |(Value { lower, upper }, truth): (Value, Value)| {
            let verdict = match truth {
                Value::TRUE => Verdict::Satisfied,
                Value::FALSE => Verdict::Violated,
                _ => Verdict::Inconclusive,
            };
            Evaluation { verdict, lower, upper }
        };
        let truths = self.evaluate_samples(tree, Semantics::Boolean);
        self.evaluate_samples(tree, Semantics::Space).into_iter().zip(truths).map(create_evaluation).collect()
    }

    fn evaluate_points(&self, tree: &Tree, semantics: Semantics) -> Vec<Value> {
        let (operator, bounds, operands) = match tree {
            Tree::Comparison(comparison) => return self.evaluate_comparison(comparison, semantics),
            Tree::Operation { operator, bounds, operands } => (*operator, bounds, operands),
        };
        let evaluate_operand = |index: usize| match semantics {
            Semantics::Focused(path) if path[0] == index => {
                self.evaluate_points(&operands[index], Semantics::Focused(&path[1..]))
            }
            Semantics::Focused(_) => self.evaluate_points(&operands[index], Semantics::Boolean),
            _ => self.evaluate_points(&operands[index], semantics),
        };
        let left =
            if operands.len() == 2 { evaluate_operand(0) } else { vec![Value::TRUE; self.points.len()] };
        let right = evaluate_operand(operands.len() - 1);
        let negate_all = |values: &[Value]| values.iter().map(|value| value.negate()).collect::<Vec<_>>();
        if let Some(bounds) = *bounds {
            let is_past = ["historically", "once", "since"].contains(&operator);
            return match operator {
                "always" | "historically" => {
                    negate_all(&self.evaluate_until(&left, &negate_all(&right), bounds, is_past))
                }
                "release" => {
                    negate_all(&self.evaluate_until(&negate_all(&left), &negate_all(&right), bounds, is_past))
                }
                _ => self.evaluate_until(&left, &right, bounds, is_past),
            };
        }
        let evaluate_point = |(index, point): (usize, &Point)| {
            let sample_point = self.sample_points[point.sample_index];
            // A sample-based connective also takes its operands at the sample in force.
            let held = if is_sample_based(tree) { sample_point } else { index };
            let imply = |premise: &[Value], conclusion: &[Value], index: usize| {
                premise[index].negate().join(conclusion[index])
            };
            match operator {
                "next" => {
                    self.sample_points.get(point.sample_index + 1).map_or(Value::UNKNOWN, |&next| right[next])
                }
                "prev" if point.sample_index == 0 => Value::TRUE,
                "prev" => right[self.sample_points[point.sample_index - 1]],
                "not" => right[index].negate(),
                "and" => left[index].meet(right[index]).meet(left[held]).meet(right[held]),
                "or" => left[index].join(right[index]).join(left[held]).join(right[held]),
                "->" => imply(&left, &right, index).join(imply(&left, &right, held)),
                _ => imply(&left, &right, held).meet(imply(&right, &left, held)),
            }
        };
        self.points.iter().enumerate().map(evaluate_point).collect()
    }

    /// `until`, or `since` if `is_past`.
    fn evaluate_until(&self, left: &[Value], right: &[Value], bounds: Bounds, is_past: bool) -> Vec<Value> {
        let lower = bounds.lower * self.units_per_tick;
        let upper = bounds.upper.map_or(i64::MAX, |upper| upper * self.units_per_tick);
        let last_index = self.points.len() - 1;
        let evaluate_point = |(index, now): (usize, &Point)| {
            // Seen from an open interval, each end of the window is inside another open interval.
            let is_interval = now.time % 2 != 0;
            let mut result = Value::FALSE;
            let mut left_so_far = Value::TRUE;
            let mut other = index;
            loop {
                let distance = (self.points[other].time - now.time).abs();
                if distance > upper {
                    break;
                }
                // In discrete time, a sample also stands for the time until the next.
                let is_held = self.is_discrete && other < last_index;
                let includes_lower = !bounds.is_lower_open || is_interval || is_held && !is_past;
                let includes_upper = !bounds.is_upper_open || is_interval || is_held && is_past;
                if (distance > lower || distance == lower && includes_lower)
                    && (distance < upper || includes_upper)
                {
                    let starts_inside =
                        distance == lower && (bounds.is_lower_open || is_interval && lower > 0);
                    let value = left_so_far.meet(right[other]);
                    result = result.join(if starts_inside { value.meet(left[other]) } else { value });
                }
                left_so_far = left_so_far.meet(left[other]);
                if other == if is_past { 0 } else { last_index } {
                    break;
                }
                other = if is_past { other - 1 } else { other + 1 };
            }
            let lookahead = if bounds.upper.is_some() { upper } else { lower };
            let is_past_end = !is_past && now.time + lookahead > self.points[last_index].time;
            if is_past_end { result.join(left_so_far.meet(Value::UNKNOWN)) } else { result }
        };
        self.points.iter().enumerate().map(evaluate_point).collect()
    }

    fn evaluate_comparison(&self, comparison: &Comparison, semantics: Semantics) -> Vec<Value> {
        let differences: Vec<Option<f64>> =
            self.points.iter().map(|&point| self.read_difference(comparison, point)).collect();
        let truths: Vec<Option<bool>> = differences
            .iter()
            .map(|difference| difference.map(|value| compare(comparison, value).0))
            .collect();
        let evaluate_point = |(index, difference): (usize, &Option<f64>)| {
            let Some(difference) = *difference else { return Value::UNKNOWN };
            let (holds, robustness) = compare(comparison, difference);
            let magnitude = match semantics {
                Semantics::Space | Semantics::Focused(_) => return Value::from_number(robustness),
                Semantics::Boolean => Value::TRUE,
                Semantics::Time(direction) => self.measure_duration(&truths, index, direction),
            };
            if holds { magnitude } else { magnitude.negate() }
        };
        differences.iter().enumerate().map(evaluate_point).collect()
    }

    /// The seconds from the point `index` to a change of `truths`, which are `None` past the trace.
    fn measure_duration(&self, truths: &[Option<bool>], index: usize, direction: TimeDirection) -> Value {
        let differs = |other: &usize| truths[*other] != truths[index];
        let measure_seconds = |other: usize| {
            // An open interval starts at the instant before it.
            let time = self.points[other].time - self.points[other].time.rem_euclid(2);
            (time - self.points[index].time).abs() as f64 / self.units_per_tick as f64 * TICK_SECONDS
        };
        let left = (0..index)
            .rev()
            .find(differs)
            .map_or(Value::TRUE, |other| Value::from_number(measure_seconds(other + 1)));
        let right = (index..truths.len()).find(differs).map_or(Value::TRUE, |other| {
            let seconds = measure_seconds(other);
            Value { lower: seconds, upper: if truths[other].is_some() { seconds } else { INFINITY } }
        });
        match direction {
            TimeDirection::Left => left,
            TimeDirection::Right => right,
            TimeDirection::Both => left.meet(right),
        }
    }

    /// The left side of `comparison` at `point`; `None` if it reads past the trace.
    fn read_difference(&self, comparison: &Comparison, point: Point) -> Option<f64> {
        let read_signal = |signal: &[f64], shift: i64| {
            let time = point.time + shift * self.units_per_tick;
            let in_force =
                self.trace.ticks.iter().rposition(|tick| tick * self.units_per_tick <= time).unwrap_or(0);
            let sample_index = if shift == 0 { point.sample_index } else { in_force };
            (time <= self.points[self.points.len() - 1].time).then_some(signal[sample_index])
        };
        Some(
            read_signal(&self.trace.x, comparison.x_shift)? - read_signal(&self.trace.y, comparison.y_shift)?,
        )
    }
}

/// The truth value and robustness of `comparison`, given its left side.
fn compare(comparison: &Comparison, value: f64) -> (bool, f64) {
    let margin = value - comparison.threshold;
    let equality = if margin == 0.0 { 0.5 } else { -margin.abs() };
    match comparison.operator {
        "<" => (margin < 0.0, -margin),
        "<=" => (margin <= 0.0, -margin),
        ">" => (margin > 0.0, margin),
        ">=" => (margin >= 0.0, margin),
        "==" => (margin == 0.0, equality),
        _ => (margin != 0.0, -equality),
    }
}

/// Whether `tree` is `next`, `prev` or a connective of such.
fn is_sample_based(tree: &Tree) -> bool {
    match tree {
        Tree::Operation { operator: "next" | "prev", .. } => true,
        Tree::Operation { bounds: None, operands, .. } => operands.iter().any(is_sample_based),
        _ => false,
    }
}
