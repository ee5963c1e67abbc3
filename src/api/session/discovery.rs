//! Learns the outputs of a function from its first reply. That simulation counts like any other.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::open::OpenMode;
use super::state::Session;
use crate::api::control::Control;
use crate::api::options::ResumeOptions;
use crate::engine::{self, Observer, StopReason};
use crate::error::Result;
use crate::problem::Fingerprint;
use crate::run_directory::layout;
use crate::signal::{Stimulus, Trace};
use crate::system::{Fault, Interrupt, System, SystemContext};

pub enum Discovery {
    /// The session's problem has its final outputs.
    Ready(Session),
    /// The run stopped before any valid reply.
    Stopped(Session, StopReason),
}

#[derive(Clone)]
struct FirstReply {
    trace: Trace,
    seconds: f64,
}

/// Stores the first valid reply of a system, and stops the run with that input still pending.
struct OutputDiscovery {
    system: Box<dyn System>,
    required_outputs: Vec<String>,
    interrupt: Interrupt,
    first_reply: Arc<OnceLock<FirstReply>>,
}

impl System for OutputDiscovery {
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        if !self.interrupt.is_raised() {
            let start = Instant::now();
            let trace = self.system.simulate(stimulus, seed)?;
            stimulus.clone().build_trace(trace.clone(), &self.required_outputs, Default::default())?;
            _ = self.first_reply.set(FirstReply { trace, seconds: start.elapsed().as_secs_f64() });
        }
        Err(Fault::Interrupted)
    }

    fn set_id(&mut self, id: usize) {
        self.system.set_id(id);
    }
}

/// If the problem of `session` does not list its outputs, simulates until the first valid reply and lists all that
/// it has. A run that already has traces stays as it is, as they would lack the new outputs.
pub fn discover_outputs(mut session: Session, control: &Control) -> Result<Discovery> {
    if session.problem.has_declared_outputs() {
        return Ok(Discovery::Ready(session));
    }
    session.search.commit_results(&mut session.recorder)?;
    if session.search.history().samples.iter().any(|sample| sample.trace.is_some()) {
        return Ok(Discovery::Ready(session));
    }
    let first_reply = Arc::new(OnceLock::new());
    let systems: &mut [Box<dyn System>] = &mut [Box::new(OutputDiscovery {
        system: session.problem.simulator.create_system(&SystemContext::default()),
        required_outputs: session.problem.outputs.clone(),
        interrupt: control.interrupt.clone(),
        first_reply: first_reply.clone(),
    })];
    session.recorder.tracker.start(1)?;
    let stopped = engine::run(&mut session.search, systems, &Interrupt::default(), &mut session.recorder);
    session.recorder.tracker.finish(|| ())?;
    let stop_reason = stopped?;
    match first_reply.get() {
        Some(reply) => reopen_with_outputs(session, reply.clone(), control).map(Discovery::Ready),
        None => Ok(Discovery::Stopped(session, stop_reason)),
    }
}

/// Lists the outputs of `reply` in the run's problem, and records it as the result of the pending input.
fn reopen_with_outputs(mut session: Session, reply: FirstReply, control: &Control) -> Result<Session> {
    let directory = session.recorder.directory.clone();
    let problem = session.problem.with_outputs(reply.trace.columns().keys())?;
    session.manifest.fingerprint = Fingerprint::compute(&problem)?;
    directory.write_text(layout::PROBLEM, &problem.text)?;
    session.manifest.write(&directory)?;
    let control = Control { function: session.problem.get_function().cloned(), ..control.clone() };
    drop(session);

    let options = ResumeOptions { trust_files: true, ..ResumeOptions::default() };
    let mut session = Session::open(&directory.path, OpenMode::Propose, &options, &control)?;
    let candidate = session.search.pending()[0].clone();
    let stimulus = problem.space.create_stimulus(&candidate.decisions);
    let result = stimulus.build_trace(reply.trace, &problem.outputs, problem.early_termination);
    let simulation = session.search.finish_simulation(candidate, result.map_err(Into::into), reply.seconds);
    session.recorder.on_finished(simulation)?;
    Ok(session)
}
