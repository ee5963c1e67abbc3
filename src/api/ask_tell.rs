//! A search whose caller simulates: `ask` returns inputs, and `tell` takes their traces.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::control::Control;
use super::options::{Finished, ResumeOptions, RunOptions};
use super::session::{OpenMode, Session, create_input_trace};
use super::study::reject_study;
use crate::engine::{Observer, SimulationFailure};
use crate::error::{Error, Result};
use crate::history::Candidate;
use crate::problem::{Problem, Task};
use crate::run_directory::layout;
use crate::signal::{CsvTable, Space, Stimulus, Trace, find_held_sample};
use crate::system::Interrupt;

/// The largest mean deviation of a logged input from the requested one, as a fraction of its range.
const MAX_INPUT_DEVIATION: f64 = 0.05;

/// An input that is waiting for its trace.
#[derive(Clone, Debug)]
pub struct Request {
    /// Identifies the request in [`Rig::tell`].
    pub id: usize,
    /// The seed for a noisy simulator.
    pub seed: u64,
    /// The input signals and the parameters.
    pub stimulus: Stimulus,
    /// The same as columns.
    pub input: Trace,
    /// The same as a CSV file in the run directory.
    pub file: PathBuf,
}

/// The answer to [`Rig::ask`].
#[derive(Clone, Debug)]
pub enum AskResponse {
    /// The inputs to simulate.
    Requests(Vec<Request>),
    /// The run needs no more simulations.
    Finished(Finished),
}

/// The result of simulating a [`Request`].
#[derive(Clone, Debug)]
pub enum SimulationResult {
    /// A CSV file with `time` and the outputs, and optionally the inputs as they were applied.
    File(PathBuf),
    /// The same in memory.
    Outputs(Trace),
    /// There is no trace, for this reason.
    Failure(String),
}

/// Why a result cannot be matched with a pending request.
#[derive(Debug, thiserror::Error)]
enum TellError {
    #[error("no input is waiting for its trace; `falsum ask` gives one")]
    NothingPending,
    #[error("no input with the id {id} is waiting for its trace; `falsum ask` gives one")]
    UnknownId { id: usize },
    #[error("the inputs {} are waiting; say which with --id", join_ids(.ids))]
    Ambiguous { ids: Vec<usize> },
    #[error("this is not the trace of an input that is waiting: `{name}` is off by {:.0}% of its range", 100.0 * .fraction)]
    OtherInput { name: String, fraction: f64 },
}

fn join_ids(ids: &[usize]) -> String {
    ids.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

/// Creates the directory of a run for [`ask`] and [`tell`], and returns its path.
pub fn start(problem: &Problem, options: &RunOptions, control: &Control) -> Result<PathBuf> {
    Ok(Session::create(problem, options, control)?.recorder.directory.path)
}

/// Opens the run in `run_directory`, and calls [`Rig::ask`].
pub fn ask(
    run_directory: &Path,
    count: usize,
    options: &ResumeOptions,
    control: &Control,
) -> Result<AskResponse> {
    Rig::open(run_directory, options, control)?.ask(count, &control.interrupt)
}

/// Opens the run in `run_directory`, calls [`Rig::tell`], and writes the result so far.
pub fn tell(
    run_directory: &Path,
    id: Option<usize>,
    result: SimulationResult,
    options: &ResumeOptions,
    control: &Control,
) -> Result<Finished> {
    reject_study(run_directory, "tell")?;
    let mut rig = Rig { session: Session::open(run_directory, OpenMode::Record, options, control)? };
    rig.tell(id, result)?;
    rig.write_results()
}

/// An ask/tell session. It keeps its run open and locked, so that the journal is replayed only once.
pub struct Rig {
    session: Session,
}

impl Rig {
    /// Opens the run in `run_directory`, which [`start`] has created.
    pub fn open(run_directory: &Path, options: &ResumeOptions, control: &Control) -> Result<Self> {
        reject_study(run_directory, "ask")?;
        let mut session = Session::open(run_directory, OpenMode::Propose, options, control)?;
        session.search.commit_results(&mut session.recorder)?;
        if options.budget.is_some() {
            session.search.reset_failure_count();
        }
        Ok(Self { session })
    }

    /// The run's inputs, outputs and requirements.
    pub fn task(&self) -> &Arc<Task> {
        self.session.search.task()
    }

    /// Writes the result so far and the report.
    pub fn write_results(&self) -> Result<Finished> {
        self.session.write_results(self.session.search.get_stop_reason())
    }

    /// Up to `count` inputs to simulate. Those that are still waiting for their traces come first.
    pub fn ask(&mut self, count: usize, interrupt: &Interrupt) -> Result<AskResponse> {
        let Session { search, recorder, .. } = &mut self.session;
        let count = count.min(search.settings().budget.saturating_sub(search.simulation_count()));
        while search.get_stop_reason().is_none() && !interrupt.is_raised() && search.pending().len() < count {
            let Some(candidate) = search.propose_candidate() else { break };
            recorder.on_proposed(&candidate)?;
        }
        recorder.journal.sync()?;
        if search.get_stop_reason().is_some() {
            return self.write_results().map(AskResponse::Finished);
        }
        let candidates = self.session.search.pending().iter().take(count);
        candidates
            .map(|candidate| self.write_request(candidate))
            .collect::<Result<_>>()
            .map(AskResponse::Requests)
    }

    fn write_request(&self, candidate: &Candidate) -> Result<Request> {
        let space = &self.task().space;
        let directory = &self.session.recorder.directory;
        let name = layout::format_request_path(candidate.id);
        let input = create_input_trace(space, candidate)?;
        directory.write_trace(&name, &input)?;
        Ok(Request {
            id: candidate.id,
            seed: candidate.seed,
            stimulus: space.create_stimulus(&candidate.decisions),
            input,
            file: directory.path.join(name),
        })
    }

    /// Records the `result` of the request `id`. The `id` is not needed if only one pending request matches the
    /// result. A result that is rejected uses no budget.
    pub fn tell(&mut self, id: Option<usize>, result: SimulationResult) -> Result<()> {
        let task = self.task().clone();
        let run_path = self.session.recorder.directory.path.clone();
        let mut candidates: Vec<&Candidate> = self.session.search.pending().iter().collect();
        candidates.retain(|candidate| id.is_none_or(|id| candidate.id == id));
        if candidates.is_empty() {
            return Err(Error::file(
                run_path,
                id.map_or(TellError::NothingPending, |id| TellError::UnknownId { id }),
            ));
        }
        let (source, reply) = match result {
            SimulationResult::File(path) => (path.clone(), Ok(read_reply(&task, &path)?)),
            SimulationResult::Outputs(trace) => (run_path.clone(), Ok(trace)),
            SimulationResult::Failure(message) => (run_path.clone(), Err(message)),
        };
        if let Ok(trace) = &reply {
            retain_nearest(&mut candidates, &task.space, trace)
                .map_err(|error| Error::file(&source, error))?;
        }
        let [candidate] = candidates[..] else {
            let ids = candidates.iter().map(|candidate| candidate.id).collect();
            return Err(Error::file(run_path, TellError::Ambiguous { ids }));
        };
        let candidate = candidate.clone();
        let outcome = match reply {
            Ok(trace) => Ok(complete_reply(&task, &candidate, trace, &source)?),
            Err(message) => Err(SimulationFailure::Reported(message)),
        };
        let Session { search, recorder, .. } = &mut self.session;
        recorder.on_finished(search.finish_simulation(candidate, outcome, 0.0))?;
        recorder.announced_count = usize::MAX;
        search.commit_results(recorder)
    }
}

/// The outputs in the CSV file at `path`, and the inputs that it has.
fn read_reply(task: &Task, path: &Path) -> Result<Trace> {
    let table = CsvTable::read(path)?;
    let logged_inputs = task.space.iter_ranges().map(|(name, _)| name).filter(|name| table.has_column(name));
    table.to_output_trace(logged_inputs.chain(&task.outputs))
}

/// Validates the `reply` to `candidate`, which came from `source`, and adds the requested inputs to it.
fn complete_reply(task: &Task, candidate: &Candidate, reply: Trace, source: &Path) -> Result<Trace> {
    let stimulus = task.space.create_stimulus(&candidate.decisions);
    stimulus.check_time_range(&reply).map_err(|error| Error::file(source, error))?;
    task.space.check_logged_inputs(&stimulus, &reply).map_err(|error| Error::file(source, error))?;
    stimulus
        .build_trace(reply, &task.outputs, task.early_termination)
        .map_err(|error| Error::file(source, error))
}

/// Keeps those of the non-empty `candidates` whose inputs are nearest to the ones that `trace` has logged.
fn retain_nearest(candidates: &mut Vec<&Candidate>, space: &Space, trace: &Trace) -> Result<(), TellError> {
    let deviations: Vec<InputDeviation> =
        candidates.iter().map(|candidate| measure_deviation(space, candidate, trace)).collect();
    let nearest = deviations.iter().min_by(|lhs, rhs| lhs.fraction.total_cmp(&rhs.fraction));
    let nearest = nearest.expect("there is a candidate");
    if nearest.fraction > MAX_INPUT_DEVIATION {
        return Err(TellError::OtherInput { name: nearest.name.into(), fraction: nearest.fraction });
    }
    let mut is_nearest = deviations.iter().map(|deviation| deviation.fraction == nearest.fraction);
    candidates.retain(|_| is_nearest.next() == Some(true));
    Ok(())
}

/// The mean deviation of the input `name` from its request, as a fraction of its range.
#[derive(Default)]
struct InputDeviation<'a> {
    name: &'a str,
    fraction: f64,
}

/// The largest deviation of an input in `trace` from that of `candidate`; 0 if the trace has no inputs.
fn measure_deviation<'a>(space: &'a Space, candidate: &Candidate, trace: &Trace) -> InputDeviation<'a> {
    let timestamps = Trace::new::<String>(trace.time().to_vec(), []);
    let requested = timestamps
        .and_then(|timestamps| space.create_stimulus(&candidate.decisions).join_outputs(timestamps));
    let deviations =
        space.iter_ranges().filter(|(_, range)| !range.is_point()).filter_map(|(name, range)| {
            let logged = &trace.signal(name)?[..=find_held_sample(trace.time(), space.horizon())];
            let requested = requested.as_ref().ok()?.signal(name)?;
            let total: f64 = logged.iter().zip(requested).map(|(lhs, rhs)| (lhs - rhs).abs()).sum();
            Some(InputDeviation { name, fraction: total / logged.len() as f64 / range.width() })
        });
    deviations.max_by(|lhs, rhs| lhs.fraction.total_cmp(&rhs.fraction)).unwrap_or_default()
}
