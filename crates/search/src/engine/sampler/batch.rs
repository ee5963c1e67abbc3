//! Distributing a range of simulations over the workers, and collecting the results in order.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Instant;

use falsum_core::system::{Interrupt, System};
use falsum_core::task::Task;
use falsum_stl::error::{Error, Result};

use super::worker::{Chunk, SampleEvaluation, SampleFailure, SampleInput, SamplerWorker, SamplingJob};
use crate::engine::early_stop::EarlyStopCondition;
use crate::engine::failure_counter::FailureCounter;
use crate::engine::settings::StopReason;
use crate::engine::worker_pool::WorkerPool;

/// Runs independent simulations of a task's system, and counts them.
pub struct Sampler<'a> {
    /// The task whose requirements are evaluated.
    pub task: &'a Arc<Task>,
    /// Set once no more simulations will be run.
    pub stop_reason: Option<StopReason>,
    workers: WorkerPool<SamplerWorker<'a>>,
    interrupt: &'a Interrupt,
    on_progress: &'a (dyn Fn(usize) + Sync),
    ended_count: AtomicUsize,
    early_termination_count: usize,
    failures: FailureCounter,
}

/// The progress of the workers through one range of indices.
struct BatchState {
    indices: Range<usize>,
    /// The id of the simulation at `indices.start`.
    first_id: usize,
    next_index: AtomicUsize,
    /// An estimate, as the chunks end in any order.
    consecutive_failure_count: AtomicUsize,
    should_pause: AtomicBool,
}

impl<'a> Sampler<'a> {
    /// A sampler with one worker for each of the `systems`. After each chunk of simulations, a worker passes their
    /// total number to `on_progress`.
    pub fn new(
        task: &'a Arc<Task>,
        systems: Vec<Box<dyn System>>,
        interrupt: &'a Interrupt,
        on_progress: &'a (dyn Fn(usize) + Sync),
    ) -> Result<Self> {
        Ok(Self {
            task,
            stop_reason: None,
            workers: WorkerPool::new(systems.into_iter().map(|system| SamplerWorker::new(task, system)))
                .map_err(|error| Error::Argument(error.to_string()))?,
            interrupt,
            on_progress,
            ended_count: AtomicUsize::new(0),
            early_termination_count: 0,
            failures: FailureCounter::default(),
        })
    }

    /// The number of simulations that have ended, failed ones included.
    pub fn simulation_count(&self) -> usize {
        self.ended_count.load(Relaxed)
    }

    /// The number of simulations that failed.
    pub fn failure_count(&self) -> usize {
        self.failures.failure_count()
    }

    /// The number of simulations that the system ended before the horizon.
    pub fn early_termination_count(&self) -> usize {
        self.early_termination_count
    }

    /// The message of the last failure.
    pub fn last_failure(&self) -> Option<&str> {
        self.failures.last_message()
    }

    /// Whether the system exposes its normal variates, so that their means can be shifted.
    pub fn can_shift_noise(&self) -> bool {
        self.workers.lock_worker(0).system.noise().is_some()
    }

    /// Simulates what `create_input` gives for each of the `indices`. Returns the evaluation of each of the
    /// requirements on the first simulation, then on the second, and so on. The list is shorter if sampling stops.
    pub fn sample_range<'input>(
        &mut self,
        mut indices: Range<usize>,
        requirement_indices: &[usize],
        create_input: impl Fn(usize) -> Result<SampleInput<'input>> + Sync,
    ) -> Result<Vec<SampleEvaluation>> {
        let stop_condition = EarlyStopCondition::for_verdicts(self.task, requirement_indices.to_vec());
        let job = SamplingJob { create_input: &create_input, stop_condition, interrupt: self.interrupt };
        let mut evaluations = Vec::with_capacity(indices.len() * requirement_indices.len());
        while !indices.is_empty() && self.stop_reason.is_none() {
            for chunk in self.run_batch(&job, indices.clone()) {
                self.early_termination_count += chunk.early_termination_count;
                // A chunk after a gap is discarded, and sampled again unless sampling stops.
                if chunk.indices.start != indices.start || self.stop_reason.is_some() {
                    self.failures.record_discarded_failures(chunk.failures.len());
                    continue;
                }
                let accepted_count = self.record_failures(chunk.indices, chunk.failures);
                evaluations.extend(&chunk.evaluations[..accepted_count * requirement_indices.len()]);
                indices.start += accepted_count;
                if let Some(error) = chunk.error {
                    return Err(error);
                }
            }
            if self.interrupt.is_raised() {
                self.stop_reason = Some(StopReason::Interrupted);
            }
        }
        Ok(evaluations)
    }

    /// Records the `failures` among the `indices`, and the successes between them. Returns the number of indices
    /// up to the failure that reaches the limit, or else of all.
    fn record_failures(&mut self, indices: Range<usize>, failures: Vec<SampleFailure>) -> usize {
        let mut next_index = indices.start;
        let mut failures = failures.into_iter();
        while let Some(failure) = failures.next() {
            if failure.sample_index > next_index {
                self.failures.record_success();
            }
            next_index = failure.sample_index + 1;
            self.failures.record_failure(failure.message, failure.extent);
            if self.failures.has_reached_limit() {
                self.failures.record_discarded_failures(failures.len());
                self.stop_reason = Some(StopReason::SimulatorFailing);
                return next_index - indices.start;
            }
        }
        if indices.end > next_index {
            self.failures.record_success();
        }
        indices.len()
    }

    /// Has the workers sample the `indices`, and returns their chunks in order. They pause early after an error, the
    /// interrupt, or too many consecutive failures.
    fn run_batch(&self, job: &SamplingJob, indices: Range<usize>) -> Vec<Chunk> {
        let batch = BatchState {
            first_id: self.simulation_count() + 1,
            next_index: AtomicUsize::new(indices.start),
            consecutive_failure_count: AtomicUsize::new(self.failures.consecutive_count()),
            should_pause: AtomicBool::new(false),
            indices,
        };
        let chunks_by_worker = self.workers.broadcast(|worker| {
            std::iter::from_fn(|| self.sample_next_chunk(worker, job, &batch)).collect::<Vec<_>>()
        });
        let mut chunks: Vec<Chunk> = chunks_by_worker.into_iter().flatten().collect();
        chunks.sort_by_key(|chunk| chunk.indices.start);
        chunks
    }

    /// Claims and samples the next chunk of `batch`; `None` if the batch is complete or paused.
    fn sample_next_chunk(
        &self,
        worker: &mut SamplerWorker,
        job: &SamplingJob,
        batch: &BatchState,
    ) -> Option<Chunk> {
        if batch.should_pause.load(Relaxed) {
            return None;
        }
        let start_time = Instant::now();
        let first_index = batch.next_index.fetch_add(worker.chunk_size, Relaxed);
        let indices = first_index..batch.indices.end.min(first_index + worker.chunk_size);
        if indices.is_empty() {
            return None;
        }
        let chunk =
            worker.sample_chunk(job, indices.clone(), batch.first_id + first_index - batch.indices.start);
        if chunk.has_only_total_failures() {
            batch.consecutive_failure_count.fetch_add(chunk.failures.len(), Relaxed);
        } else {
            batch.consecutive_failure_count.store(0, Relaxed);
        }
        if chunk.indices != indices
            || batch.consecutive_failure_count.load(Relaxed) >= self.failures.get_limit()
        {
            batch.should_pause.store(true, Relaxed);
        }
        let previous_count = self.ended_count.fetch_add(chunk.indices.len(), Relaxed);
        (self.on_progress)(previous_count + chunk.indices.len());
        worker.adapt_chunk_size(indices.len(), start_time.elapsed());
        Some(chunk)
    }
}
