//! Runs an experiment's missing trials in parallel.

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::definition::Experiment;
use super::key::compute_trial_key;
use super::row::ExperimentRow;
use super::shard::Shard;
use super::trial::Trial;
use super::trial_set::TrialSet;
use super::variant::StrategyVariant;
use crate::error::{Error, Result};
use crate::system::SystemContext;

/// The stack size of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// A trial that has not run yet.
#[derive(Clone, Copy, Debug)]
pub struct PendingTrial<'a> {
    row: &'a ExperimentRow,
    variant: &'a StrategyVariant,
    seed_index: usize,
}

impl PendingTrial<'_> {
    fn run(self, context: &SystemContext) -> Result<Option<Trial>> {
        let Self { row, variant, seed_index } = self;
        let seed = row.seeds[seed_index];
        panic::catch_unwind(AssertUnwindSafe(|| Trial::run(row, variant, seed, context)))
            .unwrap_or_else(|_| Err(Error::Simulator("the search panicked".into())))
            .map_err(|error| {
                let label = &variant.label;
                Error::Simulator(format!(
                    "`{label}` on {} {}, seed {seed}: {error}",
                    row.problem_name, row.requirement_label
                ))
            })
    }
}

/// Lists the trials of `shard` that are not `finished`, ordered by seed index so that the tables fill evenly.
pub fn list_missing_trials<'a>(
    experiment: &'a Experiment,
    finished: &TrialSet,
    shard: Shard,
) -> Vec<PendingTrial<'a>> {
    let mut missing = Vec::new();
    // A trial that two cells share is listed once.
    let mut visited = HashSet::new();
    for row in &experiment.rows {
        for variant in &experiment.variants {
            let key = compute_trial_key(row, variant);
            for (seed_index, &seed) in row.seeds.iter().enumerate() {
                let is_in_shard = shard.contains_trial(visited.len());
                if visited.insert((key.clone(), seed)) && is_in_shard && !finished.contains(&key, seed) {
                    missing.push(PendingTrial { row, variant, seed_index });
                }
            }
        }
    }
    missing.sort_by_key(|trial| trial.seed_index);
    missing
}

/// Runs `trials` as [`run_in_parallel`] does.
pub fn run_trials(
    trials: &[PendingTrial],
    thread_count: usize,
    context: &SystemContext,
    on_finished: impl FnMut(Trial) -> Result<()>,
) -> Result<()> {
    run_in_parallel(trials, thread_count, context, |trial| trial.run(context), on_finished)
}

/// Runs `jobs` until the context is interrupted, and passes each result to `on_finished` on the calling thread.
///
/// `run_job` returns `None` if it is interrupted. After an error no job starts, but the results of running jobs are
/// still passed on. The first error is returned.
pub(super) fn run_in_parallel<J: Sync, T: Send>(
    jobs: &[J],
    thread_count: usize,
    context: &SystemContext,
    run_job: impl Fn(&J) -> Result<Option<T>> + Sync,
    mut on_finished: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let pools = create_single_thread_pools(thread_count.min(jobs.len()))?;
    let next_job_index = &AtomicUsize::new(0);
    let has_failed = &AtomicBool::new(false);
    let run_job = &run_job;
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(0);
        for pool in &pools {
            let sender = sender.clone();
            let run_worker = move || {
                while !has_failed.load(Relaxed)
                    && !context.interrupt.is_raised()
                    && let Some(job) = jobs.get(next_job_index.fetch_add(1, Relaxed))
                {
                    let result = run_job(job);
                    has_failed.fetch_or(result.is_err(), Relaxed);
                    _ = sender.send(result);
                }
            };
            scope.spawn(|| pool.install(run_worker));
        }
        drop(sender);
        let mut status = Ok(());
        for result in receiver {
            let job_status = result.and_then(|output| output.map_or(Ok(()), &mut on_finished));
            status = status.and(job_status);
            has_failed.fetch_or(status.is_err(), Relaxed);
        }
        status
    })
}

/// With a pool for each worker, a strategy's parallel work stays on the thread whose CPU time is measured, and a
/// blocked thread never steals another job.
fn create_single_thread_pools(pool_count: usize) -> Result<Vec<ThreadPool>> {
    (0..pool_count)
        .map(|_| ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build())
        .collect::<Result<_, _>>()
        .map_err(|error| Error::Argument(format!("cannot start {pool_count} threads: {error}")))
}
