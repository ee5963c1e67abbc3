//! A requirement on the grid.
//!
//! Robustness is a monotone function of the *literal values*: the scaled margin of each literal at each grid
//! step. A surrogate only has to predict those.

use std::ops::Range;

use super::{SignalBatch, SignalLayout, Standardizer, pack_lanes};
use falsum_core::history::History;
use falsum_stl::expr::{Expr, F32x16, LANE_COUNT, Numeric, dispatch_simd};
use falsum_stl::stl::{Buffers, Formula, Lattice, Literal, Op, Plan, Relation, TimeDirection};

/// A surrogate is never exact, so `a == b` holds on it if the two sides differ by at most this much.
pub(crate) const EQUALITY_TOLERANCE: f32 = 0.5;
/// The limit on the size of a margin that breaks a tie in time robustness.
const MAX_TIE_BREAKING_MARGIN: f64 = 1e9;

/// A formula that is bound to the grid, with the layout of its literal values.
pub struct GridFormula {
    /// The formula, with time counted in grid steps.
    pub formula: Formula,
    /// Its evaluation plan on the grid.
    pub plan: Plan,
    /// For each signal reference of the formula, its index among the task's signals.
    pub columns: Vec<usize>,
    /// The literals, in the order of the plan.
    pub literals: Vec<LiteralRange>,
    /// The number of grid steps on which the formula depends.
    pub step_count: usize,
    /// For each predicate, the divisor of its margin.
    pub scales: Vec<f64>,
    /// If the objective is time robustness: its direction, and the grid's timestamps.
    pub timing: Option<(TimeDirection, Vec<f64>)>,
}

/// The values of one literal.
#[derive(Clone, Debug)]
pub struct LiteralRange {
    /// The predicate and its polarity.
    pub literal: Literal,
    /// The grid steps at which the formula reads it.
    pub steps: Range<usize>,
    /// The index of each of those steps among all literal values.
    pub indices: Range<usize>,
    /// Whether the literal reads no output, so that a surrogate predicts it without error.
    pub is_exact: bool,
}

impl GridFormula {
    /// Binds `formula` to the grid of `history`. Every scale starts at 1.
    pub fn new(history: &History, formula: &Formula) -> Self {
        let formula = formula.to_step_units(history.grid.step);
        let grid_step_count = history.grid.time.len();
        let plan = Plan::new(&formula, &(0..grid_step_count).map(|step| step as f64).collect::<Vec<_>>());
        let find_column = |name: &String| {
            let column = history.task.iter_signal_names().position(|signal| signal == name);
            column.expect("a formula reads only the task's signals")
        };
        let columns: Vec<usize> =
            formula.readings().iter().map(|reference| find_column(&reference.signal)).collect();
        let input_count = history.task.space.iter_ranges().count();
        let mut literals: Vec<LiteralRange> = Vec::new();
        for plan_step in &plan.steps {
            let Op::Literal(literal) = plan_step.op else { continue };
            let steps = plan_step.get_known_samples();
            let first_index = literals.last().map_or(0, |range| range.indices.end);
            let indices = first_index..first_index + steps.len();
            let margin = &formula.predicates()[literal.predicate].margin;
            let is_exact = margin.iter_variables().all(|reference| columns[reference] < input_count);
            literals.push(LiteralRange { literal, steps, indices, is_exact });
        }
        let timing = history.time_shift.map(|shift| (shift, history.grid.time.clone()));
        let steps = if timing.is_some() {
            // An event that determines time robustness may occur at any step.
            grid_step_count
        } else {
            let lookahead = formula.readings().iter().map(|reference| reference.shift).fold(0.0, f64::max);
            let ends = literals.iter().map(|range| range.steps.end.saturating_add(lookahead as usize));
            ends.fold(2, usize::max).min(grid_step_count)
        };
        let scales = vec![1.0; formula.predicates().len()];
        Self { formula, plan, columns, literals, step_count: steps, scales, timing }
    }

    /// The number of literal values.
    pub fn value_count(&self) -> usize {
        self.literals.last().map_or(0, |range| range.indices.end)
    }

    /// Iterates over the literals that read an output.
    pub fn iter_inexact_literals(&self) -> impl Iterator<Item = &LiteralRange> {
        self.literals.iter().filter(|range| !range.is_exact)
    }

    /// Returns, for each literal value, the reciprocal of its predicate's scale.
    pub fn compute_scale_factors(&self) -> Vec<f32> {
        let mut factors = vec![0.0; self.value_count()];
        for range in &self.literals {
            factors[range.indices.clone()].fill((1.0 / self.scales[range.literal.predicate]) as f32);
        }
        factors
    }

    /// Writes the scaled literal values of `batch` to `values`.
    pub fn evaluate_literals(&self, layout: &SignalLayout, batch: &SignalBatch, values: &mut [F32x16]) {
        dispatch_simd(
            #[inline(always)]
            || {
                for LiteralRange { literal, steps, indices, .. } in &self.literals {
                    let evaluated_steps =
                        if self.timing.is_some() { 0..self.step_count } else { steps.clone() };
                    let predicate = &self.formula.predicates()[literal.predicate];
                    let mut margins = if self.fits_single_precision(&predicate.margin, layout) {
                        self.evaluate_margin_f32(&predicate.margin, &evaluated_steps, layout, batch)
                    } else {
                        self.evaluate_margin_f64(&predicate.margin, &evaluated_steps, layout, batch)
                    };
                    if predicate.relation == Relation::Zero {
                        for margin in &mut margins {
                            *margin = -margin.abs() + EQUALITY_TOLERANCE;
                        }
                    }
                    if let Some((shift, timestamps)) = &self.timing {
                        convert_to_time_robustness(*shift, timestamps, &mut margins);
                    }
                    let factor = (literal.sign() / self.scales[literal.predicate]) as f32;
                    let margins = &margins[steps.start - evaluated_steps.start..];
                    for (value, &margin) in values[indices.clone()].iter_mut().zip(margins) {
                        *value = margin * factor;
                    }
                }
            },
        );
    }

    fn fits_single_precision(&self, margin: &Expr, layout: &SignalLayout) -> bool {
        margin.iter_variables().all(|reference| {
            layout.standardizers[layout.find_signal(self.columns[reference])].fits_single_precision()
        })
    }

    #[inline(always)]
    fn evaluate_margin_f32(
        &self,
        margin: &Expr,
        steps: &Range<usize>,
        layout: &SignalLayout,
        batch: &SignalBatch,
    ) -> Vec<F32x16> {
        margin.evaluate_columns(
            steps.len(),
            #[inline(always)]
            |reference| {
                let signal = layout.find_signal(self.columns[reference]);
                let Standardizer { center, spread, .. } = layout.standardizers[signal];
                let mut values = Vec::with_capacity(steps.len());
                for step in steps.clone() {
                    let value = batch.row(self.plan.get_source_index(reference, step))[signal];
                    values.push(value * spread as f32 + center as f32);
                }
                values.into()
            },
        )
    }

    fn evaluate_margin_f64(
        &self,
        margin: &Expr,
        steps: &Range<usize>,
        layout: &SignalLayout,
        batch: &SignalBatch,
    ) -> Vec<F32x16> {
        let margins: Vec<f64> = margin.evaluate_columns(steps.len() * LANE_COUNT, |reference| {
            let signal = layout.find_signal(self.columns[reference]);
            let values = steps
                .clone()
                .flat_map(|step| batch.row(self.plan.get_source_index(reference, step))[signal].0);
            values.map(|value| layout.standardizers[signal].to_physical(value)).collect()
        });
        margins.chunks(LANE_COUNT).map(|margins| pack_lanes(margins, |&margin| margin as f32)).collect()
    }

    /// Returns the upper bound of robustness, given the literal `values`.
    pub fn compute_robustness(&self, values: &[F32x16], buffers: &mut Buffers<F32x16>) -> F32x16 {
        let mut literals = self.literals.iter().filter(|range| !range.steps.is_empty());
        dispatch_simd(
            #[inline(always)]
            || {
                self.plan.evaluate(buffers, F32x16::TOP, |_, steps, output| {
                    if !steps.is_empty() {
                        let range = literals.next().expect("literals are in the order of the plan");
                        output.extend_from_slice(&values[range.indices.clone()]);
                    }
                })[0]
            },
        )
    }
}

/// Replaces a predicate's `margins` at `timestamps` by its time robustness, clamped to the horizon.
fn convert_to_time_robustness(shift: TimeDirection, timestamps: &[f64], margins: &mut [F32x16]) {
    let horizon = timestamps[timestamps.len() - 1];
    // Time robustness changes in whole steps, so the margin breaks ties by up to half a step.
    let half_step = 0.5 * (timestamps[1] - timestamps[0]);
    let mut scores = Vec::new();
    for lane in 0..LANE_COUNT {
        scores.clear();
        scores.extend(margins.iter().map(|margin| f64::from(margin.0[lane]).signum()));
        shift.score_truths(timestamps, &mut scores, f64::INFINITY);
        for (margin, score) in margins.iter_mut().zip(&scores) {
            let value = f64::from(margin.0[lane]).clamp(-MAX_TIE_BREAKING_MARGIN, MAX_TIE_BREAKING_MARGIN);
            let tie_breaker = half_step * value / (1.0 + value.abs());
            margin.0[lane] = (score.clamp(-horizon, horizon) + tie_breaker) as f32;
        }
    }
}
