//! One worker of a sampler, which simulates and evaluates chunks of consecutive indices.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use falsum_core::signal::{Stimulus, Trace};
use falsum_core::system::{Fault, Interrupt, System};
use falsum_core::task::Task;
use falsum_stl::error::{Error, Result};
use falsum_stl::stl::{Evaluator, Verdict};

use crate::engine::early_stop::EarlyStopCondition;
use crate::engine::failure_counter::FailureExtent;
use crate::engine::simulation::{call_system, get_termination_failure};

/// A worker adapts the size of its chunks so that each takes about this long.
const TARGET_CHUNK_DURATION: Duration = Duration::from_micros(200);

/// The input of one sampled simulation.
pub struct SampleInput<'a> {
    /// The inputs and parameters.
    pub stimulus: Cow<'a, Stimulus>,
    /// The seed for a noisy system.
    pub seed: u64,
    /// The means of the system's first normal variates; see [`falsum_core::system::Noise`].
    pub noise_means: &'a [f64],
    /// Whether only the verdicts are needed, so that the simulation may be stopped once they are known.
    pub may_stop: bool,
}

/// The evaluation of one requirement on one sampled simulation.
#[derive(Clone, Copy, Debug)]
pub struct SampleEvaluation {
    /// Inconclusive if the requirement could not be evaluated.
    pub verdict: Verdict,
    /// The upper bound of robustness; infinite if the requirement could not be evaluated.
    pub robustness: f64,
    /// The number of normal variates that the system drew; 0 if it does not expose its noise.
    pub variate_count: u32,
}

/// What the workers share while they sample one range of indices.
pub(super) struct SamplingJob<'a, 'input> {
    pub create_input: &'a (dyn Fn(usize) -> Result<SampleInput<'input>> + Sync),
    /// It holds the task, and the indices of the requirements to evaluate.
    pub stop_condition: EarlyStopCondition,
    pub interrupt: &'a Interrupt,
}

pub(super) struct SampleFailure {
    pub sample_index: usize,
    pub message: String,
    pub extent: FailureExtent,
}

/// The results of consecutive simulations.
#[derive(Default)]
pub(super) struct Chunk {
    /// The indices of the simulations that have ended.
    pub indices: Range<usize>,
    /// For each simulation in turn, one for each requirement of the job.
    pub evaluations: Vec<SampleEvaluation>,
    pub failures: Vec<SampleFailure>,
    pub early_termination_count: usize,
    /// The error that ended the chunk before its last index.
    pub error: Option<Error>,
}

impl Chunk {
    pub fn has_only_total_failures(&self) -> bool {
        self.failures.len() == self.indices.len()
            && self.failures.iter().all(|failure| failure.extent == FailureExtent::Total)
    }
}

pub(super) struct SamplerWorker<'a> {
    pub system: Box<dyn System>,
    /// The number of indices that the worker claims at a time.
    pub chunk_size: usize,
    /// One for each of the task's requirements.
    evaluators: Vec<Evaluator<'a>>,
    /// Whether any requirement reads an input or parameter.
    needs_stimulus: bool,
}

impl<'a> SamplerWorker<'a> {
    pub fn new(task: &'a Task, system: Box<dyn System>) -> Self {
        let mut references = task.requirements.iter().flat_map(|formula| formula.readings());
        let needs_stimulus = references.any(|reference| !task.outputs.contains(&reference.signal));
        Self {
            system,
            chunk_size: 1,
            evaluators: task.requirements.iter().map(Evaluator::new).collect(),
            needs_stimulus,
        }
    }

    /// Adapts `chunk_size`, by at most a factor of 2 upwards, after `sample_count` simulations took `elapsed`.
    pub fn adapt_chunk_size(&mut self, sample_count: usize, elapsed: Duration) {
        let ideal_size = TARGET_CHUNK_DURATION.div_duration_f64(elapsed) * sample_count as f64;
        self.chunk_size = (ideal_size as usize).clamp(1, 2 * self.chunk_size);
    }

    /// Simulates the `indices`, with ids from `first_id`, up to the first error or the interrupt.
    pub fn sample_chunk(&mut self, job: &SamplingJob, indices: Range<usize>, first_id: usize) -> Chunk {
        let requirement_indices = &job.stop_condition.requirement_indices;
        let evaluations = Vec::with_capacity(indices.len() * requirement_indices.len());
        let mut chunk = Chunk { indices: indices.start..indices.start, evaluations, ..Chunk::default() };
        for (sample_index, id) in indices.zip(first_id..).take_while(|_| !job.interrupt.is_raised()) {
            self.system.set_id(id);
            let input = match (job.create_input)(sample_index) {
                Ok(input) => input,
                Err(error) => return Chunk { error: Some(error), ..chunk },
            };
            match self.simulate_input(input, &job.stop_condition) {
                Ok(trace) => self.append_result(&mut chunk, Ok(&trace), requirement_indices),
                Err(Fault::CannotStart(message)) => {
                    return Chunk { error: Some(Error::Simulator(message)), ..chunk };
                }
                Err(Fault::Interrupted) => job.interrupt.raise(),
                Err(fault) => self.append_result(&mut chunk, Err(fault.to_string()), requirement_indices),
            }
        }
        chunk
    }

    /// A trace with every signal that the requirements read.
    fn simulate_input(
        &mut self,
        input: SampleInput,
        stop_condition: &EarlyStopCondition,
    ) -> Result<Trace, Fault> {
        if let Some(noise) = self.system.noise() {
            noise.set_means(input.noise_means);
        }
        let task = &stop_condition.task;
        let should_stop = |prefix: &Trace| input.may_stop && stop_condition.is_decided(prefix);
        let outputs = call_system(self.system.as_mut(), &input.stimulus, input.seed, &should_stop)?;
        if self.needs_stimulus {
            return Ok(input.stimulus.into_owned().build_trace(
                outputs,
                &task.outputs,
                task.early_termination,
            )?);
        }
        input.stimulus.check_time_range(&outputs)?;
        Ok(input.stimulus.fit_to_horizon(outputs, task.early_termination))
    }

    /// Evaluates the `result` of the simulation that follows `chunk`, a trace or a failure message, and appends it.
    fn append_result(
        &mut self,
        chunk: &mut Chunk,
        result: Result<&Trace, String>,
        requirement_indices: &[usize],
    ) {
        let variate_count =
            self.system.noise().map_or(0, |noise| noise.variate_count().try_into().unwrap_or(u32::MAX));
        let failed_evaluation =
            SampleEvaluation { verdict: Verdict::Inconclusive, robustness: f64::INFINITY, variate_count };
        let trace = result.as_ref().ok().copied();
        let mut total_failure = result.err();
        let mut is_inconclusive = false;
        for &requirement_index in requirement_indices {
            let evaluation = match trace.map(|trace| self.evaluators[requirement_index].evaluate(trace)) {
                Some(Ok(evaluation)) => SampleEvaluation {
                    verdict: evaluation.verdict,
                    robustness: evaluation.upper,
                    variate_count,
                },
                Some(Err(error)) => {
                    total_failure = Some(error.to_string());
                    failed_evaluation
                }
                None => failed_evaluation,
            };
            is_inconclusive |= evaluation.verdict == Verdict::Inconclusive;
            chunk.evaluations.push(evaluation);
        }
        let sample_index = chunk.indices.end;
        if let Some(message) = total_failure {
            chunk.failures.push(SampleFailure { sample_index, message, extent: FailureExtent::Total });
        } else if is_inconclusive && let Some(message) = trace.and_then(get_termination_failure) {
            chunk.failures.push(SampleFailure { sample_index, message, extent: FailureExtent::Partial });
        }
        chunk.early_termination_count += usize::from(trace.and_then(Trace::termination).is_some());
        chunk.indices.end += 1;
    }
}
