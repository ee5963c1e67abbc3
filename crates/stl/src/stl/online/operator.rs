//! The loop that evaluates one step of a formula on a stream.

use super::error::OnlineError;
use super::samples::SampleBuffer;
use super::value::RankedBounds;
use crate::stl::cursor::Position;
use crate::stl::piecewise::Piecewise;

/// The values of one step so far.
#[derive(Clone)]
pub struct Output<V = RankedBounds> {
    pub pieces: Piecewise<V>,
    /// Whether the step is also evaluated between samples, in continuous time.
    pub is_continuous: bool,
    /// The value at the stream's first sample, which outlives its piece.
    pub first_value: Option<V>,
}

impl<V: Copy> Output<V> {
    pub fn new(is_continuous: bool) -> Self {
        Self { pieces: Piecewise::new(), is_continuous, first_value: None }
    }
}

/// What all operators share during one update.
pub struct Context<'a> {
    pub samples: &'a SampleBuffer,
    /// Whether the stream is evaluated in discrete time, at the samples only.
    pub is_discrete: bool,
    /// The maximum number of samples in a window.
    pub max_window_size: usize,
}

impl Context<'_> {
    /// The seconds within which two positions coincide.
    #[inline]
    pub fn compute_tolerance(&self) -> f64 {
        if self.is_discrete { 0.0 } else { self.samples.tolerance.compute_seconds(0.0) }
    }
}

/// Computes a signal from its `Input`, at one position after another.
///
/// [`update_output`] calls `prepare`, and then for each sample `is_ready`, `evaluate` at the positions since the
/// previous sample, and `evaluate` at the sample.
pub trait Operator<Input: ?Sized> {
    type Value: Copy + PartialEq;

    /// Adapts to the stream's current tolerance.
    fn prepare(&mut self, _context: &Context) {}

    /// Whether the values up to the sample `sample_index` are final.
    fn is_ready(&self, input: &Input, context: &Context, sample_index: usize) -> bool;

    /// The value at `now`, where the sample `sample_index` is in force.
    fn evaluate(
        &mut self,
        input: &Input,
        context: &Context,
        now: Position,
        sample_index: usize,
    ) -> Self::Value;

    /// The next time at which the value may change, after an evaluation on an open interval.
    fn find_breakpoint(&self, _input: &Input, _context: &Context) -> f64 {
        f64::INFINITY
    }
}

/// Appends to `output` all values of `operator` that have become final.
#[inline]
pub fn update_output<Input: ?Sized, O: Operator<Input>>(
    operator: &mut O,
    input: &Input,
    context: &Context,
    output: &mut Output<O::Value>,
) -> Result<(), OnlineError> {
    operator.prepare(context);
    for sample_index in output.pieces.sample_count()..context.samples.sample_count() {
        if !operator.is_ready(input, context, sample_index) {
            break;
        }
        let now = context.samples.positions().get_value(sample_index);
        if output.is_continuous && !context.is_discrete {
            fill_gap(operator, input, context, now.time, &mut output.pieces)?;
        }
        let value = operator.evaluate(input, context, now, sample_index);
        output.pieces.push(now, value);
        output.first_value.get_or_insert(value);
    }
    Ok(())
}

/// Appends to `pieces` each change of value between its last sample and the next one, at `next_sample_time`.
fn fill_gap<Input: ?Sized, O: Operator<Input>>(
    operator: &mut O,
    input: &Input,
    context: &Context,
    next_sample_time: f64,
    pieces: &mut Piecewise<O::Value>,
) -> Result<(), OnlineError> {
    let Some((mut now, mut previous_value)) = pieces.last() else { return Ok(()) };
    let sample_index = pieces.sample_count() - 1;
    let tolerance = context.compute_tolerance();
    while let Some(next) =
        now.find_next(next_sample_time, tolerance, || operator.find_breakpoint(input, context))
    {
        now = next;
        let value = operator.evaluate(input, context, now, sample_index);
        if value != previous_value {
            // Up to half of the pieces are obsolete, and have yet to be dropped.
            if pieces.len() >= 2 * context.max_window_size {
                return Err(OnlineError::TooWide(context.max_window_size));
            }
            pieces.push(now, value);
            previous_value = value;
        }
    }
    Ok(())
}
