//! Driving a search with workers.

use std::collections::VecDeque;
use std::time::Instant;

use falsum_core::history::Candidate;
use falsum_core::signal::Trace;
use falsum_core::system::{Fault, Interrupt, System};
use falsum_stl::error::{Error, Result};

use super::early_stop::EarlyStopCondition;
use super::failure::SimulationFailure;
use super::observer::Observer;
use super::search::Search;
use super::settings::StopReason;
use super::simulation::simulate_until;
use super::worker_pool::{JobQueue, WorkerPool};

/// Runs `search` until it stops, with one worker for each of the `systems`. A single one runs on this thread.
pub fn run(
    search: &mut Search,
    systems: &mut [Box<dyn System>],
    interrupt: &Interrupt,
    observer: &mut dyn Observer,
) -> Result<StopReason> {
    let mut driver = Driver {
        resumed_candidates: search.pending().iter().cloned().collect(),
        search,
        observer,
        interrupt,
        start_time: Instant::now(),
        start_failure: None,
    };
    let workers = WorkerPool::new(systems).map_err(|error| Error::Argument(error.to_string()))?;
    workers.run_job_queue(
        |system, job| execute_job(system.as_mut(), job),
        |queue| {
            let stop_reason = driver.run_until_stopped(queue);
            if queue.count_busy_workers() > 0 {
                // The observer has failed, so the results of the running simulations could not be recorded.
                interrupt.raise();
            }
            stop_reason
        },
    )
}

impl Search {
    /// Counts the finished simulations in order of id, and passes each to the strategy and then to `observer`.
    pub fn commit_results(&mut self, observer: &mut dyn Observer) -> Result<()> {
        for simulation in self.take_uncommitted() {
            self.commit_simulation(&simulation);
            observer.on_committed(self, &simulation)?;
        }
        Ok(())
    }
}

struct SimulationJob {
    candidate: Candidate,
    stop_condition: EarlyStopCondition,
}

struct JobResult {
    candidate: Candidate,
    trace: Result<Trace, Fault>,
    seconds: f64,
}

fn execute_job(
    system: &mut dyn System,
    SimulationJob { candidate, stop_condition }: SimulationJob,
) -> JobResult {
    let start_time = Instant::now();
    let task = &stop_condition.task;
    system.set_id(candidate.id);
    let stimulus = task.space.create_stimulus(&candidate.decisions);
    let is_decided = |prefix: &Trace| stop_condition.is_decided(prefix);
    let trace =
        simulate_until(system, stimulus, &task.outputs, task.early_termination, candidate.seed, &is_decided);
    JobResult { candidate, trace, seconds: start_time.elapsed().as_secs_f64() }
}

struct Driver<'a> {
    search: &'a mut Search,
    observer: &'a mut dyn Observer,
    interrupt: &'a Interrupt,
    start_time: Instant,
    /// The candidates that were pending when an earlier process stopped.
    resumed_candidates: VecDeque<Candidate>,
    /// The message of a simulator that cannot start.
    start_failure: Option<String>,
}

impl Driver<'_> {
    fn run_until_stopped(&mut self, queue: &mut JobQueue<SimulationJob, JobResult>) -> Result<StopReason> {
        self.commit_complete_batch()?;
        self.search.reset_failure_count();
        loop {
            while queue.has_idle_worker()
                && self.may_start_simulation()
                && let Some(candidate) = self.take_next_candidate(queue.count_busy_workers())?
            {
                queue.submit_job(SimulationJob {
                    candidate,
                    stop_condition: self.search.create_stop_condition(),
                });
            }
            if queue.count_busy_workers() == 0 {
                break;
            }
            for result in queue.wait_for_results() {
                self.record_result(result)?;
            }
            self.commit_complete_batch()?;
        }
        self.search.commit_results(self.observer)?;
        match (self.search.get_stop_reason(), self.start_failure.take()) {
            (Some(stop_reason), _) => Ok(stop_reason),
            (None, Some(message)) => Err(Error::Simulator(message)),
            (None, None) if self.interrupt.is_raised() => Ok(StopReason::Interrupted),
            (None, None) => Ok(StopReason::TimeLimit),
        }
    }

    fn may_start_simulation(&self) -> bool {
        let time_limit = self.search.settings().time_limit;
        let is_timed_out = time_limit.is_some_and(|limit| self.start_time.elapsed().as_secs_f64() >= limit);
        self.start_failure.is_none() && !self.interrupt.is_raised() && !is_timed_out
    }

    /// The next candidate, if the budget allows one besides the `running_count` and no batch awaits its commit.
    fn take_next_candidate(&mut self, running_count: usize) -> Result<Option<Candidate>> {
        let search = &mut *self.search;
        let used_budget = search.simulation_count() + search.uncommitted_count() + running_count;
        if search.get_stop_reason().is_some() || used_budget >= search.settings().budget {
            return Ok(None);
        }
        if !self.resumed_candidates.is_empty() || search.uncommitted_count() > 0 {
            return Ok(self.resumed_candidates.pop_front());
        }
        let Some(candidate) = search.propose_candidate() else { return Ok(None) };
        self.observer.on_proposed(&candidate)?;
        Ok(Some(candidate))
    }

    fn record_result(&mut self, JobResult { candidate, trace, seconds }: JobResult) -> Result<()> {
        let trace = match trace {
            Ok(trace) => Ok(trace),
            Err(Fault::CannotStart(message)) => {
                self.start_failure = Some(message);
                return Ok(());
            }
            Err(Fault::Interrupted) => {
                self.interrupt.raise();
                return Ok(());
            }
            Err(fault) => Err(SimulationFailure::Reported(fault.to_string())),
        };
        self.observer.on_finished(self.search.finish_simulation(candidate, trace, seconds))
    }

    /// Commits the finished simulations if none is pending, or if the search is asynchronous.
    fn commit_complete_batch(&mut self) -> Result<()> {
        if self.search.settings().asynchronous || self.search.pending().is_empty() {
            self.search.commit_results(self.observer)?;
        }
        Ok(())
    }
}
