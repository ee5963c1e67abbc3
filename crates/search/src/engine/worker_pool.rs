//! The threads that run simulations. A single worker runs on the caller's thread.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Why a pool could not be created.
#[derive(Debug, thiserror::Error)]
pub(super) enum WorkerPoolError {
    #[error("at least one system is needed, got none")]
    NoWorkers,
    #[error("cannot start {worker_count} workers: {source}")]
    ThreadCreation { worker_count: usize, source: ThreadPoolBuildError },
}

/// Workers with the state `W`, each of which always runs on the same thread.
pub(super) struct WorkerPool<W: Send> {
    workers: Vec<Mutex<W>>,
    /// `None` for a single worker.
    threads: Option<ThreadPool>,
}

impl<W: Send> WorkerPool<W> {
    pub fn new(workers: impl IntoIterator<Item = W>) -> Result<Self, WorkerPoolError> {
        let workers: Vec<_> = workers.into_iter().map(Mutex::new).collect();
        let threads = match workers.len() {
            0 => return Err(WorkerPoolError::NoWorkers),
            1 => None,
            worker_count => {
                let threads = ThreadPoolBuilder::new().num_threads(worker_count).build();
                Some(threads.map_err(|source| WorkerPoolError::ThreadCreation { worker_count, source })?)
            }
        };
        Ok(Self { workers, threads })
    }

    pub fn lock_worker(&self, worker_index: usize) -> MutexGuard<'_, W> {
        self.workers[worker_index].lock().expect("a system's panic is caught")
    }

    /// Calls `operation` once on every worker, concurrently, and returns the results.
    pub fn broadcast<R: Send>(&self, operation: impl Fn(&mut W) -> R + Sync) -> Vec<R> {
        match &self.threads {
            Some(threads) => threads.broadcast(|thread| operation(&mut self.lock_worker(thread.index()))),
            None => vec![operation(&mut self.lock_worker(0))],
        }
    }

    /// Calls `schedule` on this thread, with a queue whose jobs the workers pass to `execute`. Returns its result
    /// once every submitted job has ended.
    pub fn run_job_queue<J: Send, R: Send, T>(
        &self,
        execute: impl Fn(&mut W, J) -> R + Sync,
        schedule: impl FnOnce(&mut JobQueue<J, R>) -> T,
    ) -> T {
        let execute_on = |worker_index: usize, job: J| execute(&mut self.lock_worker(worker_index), job);
        let Some(threads) = &self.threads else {
            return schedule(&mut JobQueue::Inline { execute: &|job| execute_on(0, job), job: None });
        };
        let (result_sender, result_receiver) = mpsc::channel();
        let channels = self.workers.iter().map(|_| mpsc::channel());
        let (job_senders, job_receivers): (Vec<_>, Vec<_>) =
            channels.map(|(sender, receiver)| (sender, Mutex::new(receiver))).unzip();
        threads.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, thread| {
                let worker_index = thread.index();
                // The loop ends when the queue, which owns the senders, is dropped.
                for job in job_receivers[worker_index].lock().expect("only this thread locks it").iter() {
                    _ = result_sender.send((worker_index, execute_on(worker_index, job)));
                }
            });
            let idle_indices = (0..job_senders.len()).rev().collect();
            schedule(&mut JobQueue::Threaded { job_senders, idle_indices, result_receiver })
        })
    }
}

impl<W: Send> Drop for WorkerPool<W> {
    /// Drops the workers concurrently, as each may wait for its simulator to exit.
    fn drop(&mut self) {
        let Some(threads) = &self.threads else { return };
        threads.in_place_scope(|scope| {
            for worker in self.workers.drain(..) {
                scope.spawn(|_| drop(worker));
            }
        });
    }
}

/// Distributes jobs `J` to idle workers, and collects their results `R`.
pub(super) enum JobQueue<'a, J, R> {
    /// The job is executed when its result is awaited.
    Inline {
        execute: &'a dyn Fn(J) -> R,
        job: Option<J>,
    },
    Threaded {
        job_senders: Vec<Sender<J>>,
        idle_indices: Vec<usize>,
        result_receiver: Receiver<(usize, R)>,
    },
}

impl<J, R> JobQueue<'_, J, R> {
    pub fn count_busy_workers(&self) -> usize {
        match self {
            Self::Inline { job, .. } => usize::from(job.is_some()),
            Self::Threaded { job_senders, idle_indices, .. } => job_senders.len() - idle_indices.len(),
        }
    }

    pub fn has_idle_worker(&self) -> bool {
        match self {
            Self::Inline { job, .. } => job.is_none(),
            Self::Threaded { idle_indices, .. } => !idle_indices.is_empty(),
        }
    }

    /// Gives `new_job` to an idle worker, which must exist.
    pub fn submit_job(&mut self, new_job: J) {
        match self {
            Self::Inline { job, .. } => *job = Some(new_job),
            Self::Threaded { job_senders, idle_indices, .. } => {
                let worker_index = idle_indices.pop().expect("a worker is idle");
                job_senders[worker_index].send(new_job).expect("the receivers outlive the queue");
            }
        }
    }

    /// Waits for a busy worker, which must exist, and returns all results that are ready by then.
    pub fn wait_for_results(&mut self) -> Vec<R> {
        match self {
            Self::Inline { execute, job } => job.take().map(execute).into_iter().collect(),
            Self::Threaded { idle_indices, result_receiver, .. } => {
                let ready = result_receiver.recv().into_iter().chain(result_receiver.try_iter());
                let (worker_indices, results): (Vec<usize>, _) = ready.unzip();
                idle_indices.extend(worker_indices);
                results
            }
        }
    }
}
