//! The competition's rules on the ranges and discontinuities of inputs.

use super::benchmark::Benchmark;
use crate::signal::{Input, Range};

/// An input whose rows are all closer than this, in seconds, is a sampled signal. Any other is a list of steps.
pub const MAX_SAMPLING_INTERVAL: f64 = 1.0;
/// Submissions round times to two decimals.
const MIN_TIME_TOLERANCE: f64 = 0.01;
const MAX_TIME_TOLERANCE: f64 = 0.1;
const ROUNDING_TOLERANCE: f64 = 1e-9;
/// The rule is "under 61.2", and the controller compares in single precision.
const MAX_AFC_THROTTLE: f64 = 61.19999;

/// A discontinuity that the instance does not allow.
#[derive(Debug, thiserror::Error)]
pub enum JumpError {
    #[error("jumps at {previous_time} s and at {time} s, less than {min_interval} s apart")]
    TooClose { previous_time: f64, time: f64, min_interval: f64 },
    #[error("jumps at {time} s, within a segment of {segment_duration:.4} s")]
    InsideSegment { time: f64, segment_duration: f64 },
}

/// Where an input may be discontinuous.
#[derive(Clone, Copy)]
enum JumpRule {
    /// Anywhere, at least this many seconds apart.
    MinInterval(f64),
    /// Only between the segments of the built-in problem.
    SegmentBoundaries,
}

/// Returns the valid range of the built-in problem's `input`, which is called `name`.
pub fn get_input_range(benchmark: &Benchmark, name: &str, input: &Input) -> Range {
    match (benchmark.family, name) {
        ("afc", "throttle") => Range { high: MAX_AFC_THROTTLE, ..input.range },
        _ => input.range,
    }
}

/// Checks the discontinuities of the signal that has `values` at `time`.
pub fn check_jumps(
    benchmark: &Benchmark,
    instance: usize,
    input: &Input,
    time: &[f64],
    values: &[f64],
) -> Result<(), JumpError> {
    let is_piecewise_constant = benchmark.format_problem_name(instance).ends_with("-2");
    let rule = match (benchmark.family, is_piecewise_constant) {
        ("at", true) => JumpRule::MinInterval(5.0),
        ("nn", false) => JumpRule::MinInterval(3.0),
        ("nnx", false) => JumpRule::MinInterval(1.0),
        (_, true) => JumpRule::SegmentBoundaries,
        (_, false) => return Ok(()),
    };
    let is_sampled = time.array_windows().all(|&[start, end]| end - start < MAX_SAMPLING_INTERVAL);
    let may_be_continuous = is_sampled && !is_piecewise_constant;
    let mut previous_time = f64::NEG_INFINITY;
    for index in (1..time.len()).filter(|&index| is_jump(values, index, may_be_continuous)) {
        let jump_time = time[index];
        // Sampling delays a jump by up to one step.
        let max_delay = if is_sampled { jump_time - time[index - 1] } else { 0.0 };
        let tolerance = max_delay.clamp(MIN_TIME_TOLERANCE, MAX_TIME_TOLERANCE);
        match rule {
            JumpRule::MinInterval(min_interval) => {
                if jump_time - previous_time < min_interval - tolerance - ROUNDING_TOLERANCE {
                    return Err(JumpError::TooClose { previous_time, time: jump_time, min_interval });
                }
            }
            JumpRule::SegmentBoundaries => {
                let max_distance = tolerance + ROUNDING_TOLERANCE;
                if input.boundaries.iter().all(|boundary| (jump_time - boundary).abs() > max_distance) {
                    return Err(JumpError::InsideSegment {
                        time: jump_time,
                        segment_duration: input.boundaries[1],
                    });
                }
            }
        }
        previous_time = jump_time;
    }
    Ok(())
}

/// If the signal `may_be_continuous`, only a change between two constant intervals is a jump.
fn is_jump(values: &[f64], index: usize, may_be_continuous: bool) -> bool {
    has_change(values, index)
        && !(may_be_continuous && (has_change(values, index - 1) || has_change(values, index + 1)))
}

fn has_change(values: &[f64], index: usize) -> bool {
    (1..values.len()).contains(&index) && values[index] != values[index - 1]
}
