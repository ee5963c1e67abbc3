//! Runs the search of a session, and writes its results.

use std::sync::Arc;
use std::thread;

use super::discovery::{Discovery, discover_outputs};
use super::state::Session;
use crate::api::control::Control;
use crate::api::options::Finished;
use crate::api::run_report;
use crate::engine::{self, StopReason};
use crate::error::{Error, Result};
use crate::system::{System, SystemContext};

impl Session {
    /// Searches with the problem's simulator until the run stops, and writes the results.
    pub fn run_search(self, control: &Control) -> Result<Finished> {
        match discover_outputs(self, control)? {
            Discovery::Ready(session) => session.run_workers(control),
            Discovery::Stopped(session, reason) => {
                control.progress.finish();
                session.write_results(Some(reason))
            }
        }
    }

    /// The context for simulators that write to the run's log.
    pub fn create_context(&self, control: &Control) -> Result<SystemContext> {
        Ok(SystemContext {
            log: Some(Arc::new(self.recorder.directory.open_log()?)),
            ..control.create_context()
        })
    }

    fn run_workers(mut self, control: &Control) -> Result<Finished> {
        control.progress.print_notice(format!("run directory: {}", self.recorder.directory.path.display()));
        let context = self.create_context(control)?;
        let mut systems: Vec<_> =
            (0..self.manifest.jobs).map(|_| self.problem.simulator.create_system(&context)).collect();
        self.recorder.tracker.start(self.manifest.jobs)?;
        self.recorder.show_progress(&self.search);
        let stopped = engine::run(&mut self.search, &mut systems, &control.interrupt, &mut self.recorder);
        control.progress.finish();
        let finished = match stopped {
            Ok(reason) => self.write_results(Some(reason)),
            // The run directory is intact, so the results so far can still be written.
            Err(error @ Error::Simulator(_)) => {
                self.write_results(Some(StopReason::SimulatorFailing)).and(Err(error))
            }
            Err(error) => Err(error),
        };
        let tracked = self.recorder.tracker.finish(|| stop_systems(systems));
        finished.and_then(|finished| tracked.map(|()| finished))
    }

    /// Writes the result so far, the strategy's files and the report. `stop_reason` is `None` if the run continues.
    pub fn write_results(&self, stop_reason: Option<StopReason>) -> Result<Finished> {
        let directory = &self.recorder.directory;
        self.recorder.write_incumbents(&self.search)?;
        let mut result = self.recorder.create_result(&self.search, stop_reason);
        let products = self.search.compute_by_products();
        for (requirement, volume) in result.requirements.iter_mut().zip(products.volumes) {
            requirement.volume = Some(volume);
        }
        for (name, text) in products.files {
            directory.write_text(name, &text)?;
            result.files.push(name.into());
        }
        // A study has its own result and report.
        if self.manifest.study.is_none() {
            run_report::write_result_and_report(
                directory,
                &self.manifest,
                &self.problem,
                &mut result,
                &self.recorder.progress,
            )?;
        }
        Ok(Finished {
            folder: directory.path.clone(),
            result,
            own_seconds: self.search.overhead_seconds(),
            simulator_seconds: self.search.simulator_seconds(),
        })
    }
}

/// Each simulator gets time to exit, so they are dropped in parallel.
fn stop_systems(systems: Vec<Box<dyn System>>) {
    thread::scope(|scope| {
        for system in systems {
            scope.spawn(|| drop(system));
        }
    });
}
