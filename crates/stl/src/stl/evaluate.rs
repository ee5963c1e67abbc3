//! The evaluation of a plan, over any lattice.
//!
//! The semantics is the space robustness of Fainekos and Pappas, "Robustness of temporal logic specifications for
//! continuous-time signals", TCS 410, 2009. Negations are pushed down to the predicates, so every step is monotone:
//! substituting the top or bottom value for what is unknown gives the upper or lower bound of robustness (Deshmukh
//! et al., "Robust online monitoring of STL", RV 2015).

use std::ops::Range;

use super::column::Column;
use super::fold::{Fold, UntilState, fold_spans};
use super::lattice::{Lattice, get_identity, select_extreme};
use super::plan::Plan;
use super::step::{Literal, Op, Step};

/// Memory that calls of [`Plan::evaluate`] reuse.
pub struct Buffers<V> {
    step_values: Vec<Vec<V>>,
    unused: Vec<Vec<V>>,
    window_scratch: Vec<V>,
    until_scratch: Vec<UntilState<V>>,
}

impl<V> Default for Buffers<V> {
    fn default() -> Self {
        Self { step_values: vec![], unused: vec![], window_scratch: vec![], until_scratch: vec![] }
    }
}

impl Plan {
    /// Returns the result at the planned samples.
    ///
    /// `write_literal` appends a literal's value at each of the given samples, and `past_end` is substituted for
    /// whatever follows the trace.
    #[inline(always)]
    pub fn evaluate<'a, V: Lattice>(
        &self,
        buffers: &'a mut Buffers<V>,
        past_end: V,
        mut write_literal: impl FnMut(Literal, Range<usize>, &mut Vec<V>),
    ) -> &'a [V] {
        let Buffers { step_values, unused, window_scratch, until_scratch } = buffers;
        unused.extend(step_values.drain(..).filter(|buffer| buffer.capacity() > 0));
        for (index, step) in self.steps.iter().enumerate() {
            let mut values = unused.pop().unwrap_or_default();
            let output = &mut values;
            output.clear();
            let get_column = |operand: usize| Column {
                values: &step_values[operand],
                first_index: self.steps[operand].samples.start,
            };
            match step.op {
                _ if step.samples.is_empty() => {}
                Op::Literal(literal) => {
                    write_literal(literal, step.get_known_samples(), output);
                    output.resize(step.samples.len(), past_end);
                }
                Op::Junction { is_min, ref operands } => {
                    output.resize(step.samples.len(), get_identity(is_min));
                    for &operand in operands {
                        combine_operand(step, is_min, get_column(operand), output);
                    }
                }
                Op::Window { is_min: true, operand } => {
                    evaluate_window::<V, true>(step, get_column(operand), past_end, window_scratch, output);
                }
                Op::Window { is_min: false, operand } => {
                    evaluate_window::<V, false>(step, get_column(operand), past_end, window_scratch, output);
                }
                Op::Until { is_min, is_past, left, right } => {
                    let operands = [get_column(left), get_column(right)];
                    let scratch = &mut *until_scratch;
                    match (is_min, is_past) {
                        (true, true) => {
                            evaluate_until::<V, true, true>(step, operands, past_end, scratch, output)
                        }
                        (true, false) => {
                            evaluate_until::<V, true, false>(step, operands, past_end, scratch, output)
                        }
                        (false, true) => {
                            evaluate_until::<V, false, true>(step, operands, past_end, scratch, output)
                        }
                        (false, false) => {
                            evaluate_until::<V, false, false>(step, operands, past_end, scratch, output)
                        }
                    }
                }
            }
            let mut release_operand = |operand: usize| {
                if self.steps[operand].last_reader == index && step_values[operand].capacity() > 0 {
                    unused.push(std::mem::take(&mut step_values[operand]));
                }
            };
            // `Op::operands` would allocate.
            match step.op {
                Op::Literal(_) => {}
                Op::Junction { ref operands, .. } => operands.iter().copied().for_each(release_operand),
                Op::Window { operand, .. } => release_operand(operand),
                Op::Until { left, right, .. } => [left, right].into_iter().for_each(release_operand),
            }
            step_values.push(values);
        }
        &step_values[self.steps.len() - 1]
    }
}

/// Combines one operand of the junction `step` into `output`.
#[inline(always)]
fn combine_operand<V: Lattice>(step: &Step, is_min: bool, operand: Column<V>, output: &mut [V]) {
    // Only a sample-based junction on a refined timeline has spans: each is the sample in force.
    for (total, span) in output.iter_mut().zip(&step.spans) {
        *total = select_extreme(is_min, *total, operand.get_value(span.start as usize));
    }
    for (total, &value) in output.iter_mut().zip(operand.get_range(step.samples.clone())) {
        *total = select_extreme(is_min, *total, value).prevent_masked_store();
    }
}

struct ExtremeFold<'a, V, const IS_MIN: bool>(Column<'a, V>);

impl<V: Lattice, const IS_MIN: bool> Fold for ExtremeFold<'_, V, IS_MIN> {
    type Item = V;

    #[inline(always)]
    fn identity(&self) -> V {
        get_identity(IS_MIN)
    }

    #[inline(always)]
    fn combine(&self, earlier: V, later: V) -> V {
        select_extreme(IS_MIN, earlier, later)
    }

    #[inline(always)]
    fn get_items(&self, indices: Range<usize>) -> impl DoubleEndedIterator<Item = V> + ExactSizeIterator {
        self.0.get_range(indices).iter().copied()
    }
}

/// The left and the right operand.
struct UntilFold<'a, V, const IS_MIN: bool, const IS_PAST: bool>([Column<'a, V>; 2]);

impl<V: Lattice, const IS_MIN: bool, const IS_PAST: bool> Fold for UntilFold<'_, V, IS_MIN, IS_PAST> {
    type Item = UntilState<V>;

    #[inline(always)]
    fn identity(&self) -> Self::Item {
        UntilState::identity(IS_MIN)
    }

    #[inline(always)]
    fn combine(&self, earlier: Self::Item, later: Self::Item) -> Self::Item {
        earlier.combine(later, IS_MIN, IS_PAST)
    }

    #[inline(always)]
    fn get_items(
        &self,
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
        let [left, right] = self.0;
        let pairs = left.get_range(indices.clone()).iter().zip(right.get_range(indices));
        pairs.map(
            #[inline(always)]
            |(&left, &result)| UntilState { left, result },
        )
    }
}

#[inline(always)]
fn evaluate_window<V: Lattice, const IS_MIN: bool>(
    step: &Step,
    operand: Column<V>,
    past_end: V,
    scratch: &mut Vec<V>,
    output: &mut Vec<V>,
) {
    output.resize(step.spans.len(), past_end);
    fold_spans(
        &ExtremeFold::<V, IS_MIN>(operand),
        &step.spans,
        scratch,
        output,
        #[inline(always)]
        |value| value,
    );
    for value in &mut output[step.get_known_samples().len()..] {
        *value = select_extreme(IS_MIN, *value, past_end);
    }
}

#[inline(always)]
fn evaluate_until<V: Lattice, const IS_MIN: bool, const IS_PAST: bool>(
    step: &Step,
    operands: [Column<V>; 2],
    past_end: V,
    scratch: &mut Vec<UntilState<V>>,
    output: &mut Vec<V>,
) {
    output.resize(step.spans.len(), past_end);
    let fold = UntilFold::<V, IS_MIN, IS_PAST>(operands);
    let known_count = step.get_known_samples().len();
    fold_spans(
        &fold,
        &step.spans[..known_count],
        scratch,
        &mut output[..known_count],
        #[inline(always)]
        |state| state.result,
    );
    // A past window never extends past the trace, so this is not compiled for it.
    if !IS_PAST {
        fold_spans(
            &fold,
            &step.spans[known_count..],
            scratch,
            &mut output[known_count..],
            #[inline(always)]
            |state| state.extend_past_end(past_end, IS_MIN),
        );
    }
}
