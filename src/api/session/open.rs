//! Opens an existing run, and checks that its system has not changed.

use std::path::Path;
use std::time::Duration;

use super::error::{ProblemMismatch, validate_options};
use super::recorder::Recorder;
use super::restore::{create_passive_search, restore_search};
use super::state::Session;
use crate::api::control::Control;
use crate::api::options::ResumeOptions;
use crate::engine::Search;
use crate::error::{Error, Result};
use crate::problem::{Fingerprint, Problem};
use crate::report::Progress;
use crate::run_directory::{Event, Manifest, StoredRun, SystemJournal, SystemTracker};
use crate::system::Function;

/// A process that was killed while it started a simulator keeps its lock for a moment.
const PROPOSE_LOCK_TIMEOUT: Duration = Duration::from_secs(1);

/// The jobs of a batch queue may all call `tell` at once.
const RECORD_LOCK_TIMEOUT: Duration = Duration::from_secs(20);

/// What a run is opened for.
#[derive(Clone, Copy, PartialEq)]
pub enum OpenMode {
    /// To propose more inputs. This restores the strategy, which takes as long as its proposals took.
    Propose,
    /// To add the results of simulations.
    Record,
    /// To read it. The system may have changed, and another process may be running it.
    Read,
}

impl Session {
    /// Opens the run in `path`, and restores its search from the journal.
    pub fn open(path: &Path, mode: OpenMode, options: &ResumeOptions, control: &Control) -> Result<Self> {
        Self::open_with_sides(path, &[], mode, options, control)
    }

    /// Like [`Session::open`]. `sides` are the two problems of `conform`, and otherwise empty.
    pub fn open_with_sides(
        path: &Path,
        sides: &[Problem],
        mode: OpenMode,
        options: &ResumeOptions,
        control: &Control,
    ) -> Result<Self> {
        let problem_file = options.problem.as_deref();
        let mut run = match mode {
            OpenMode::Propose => StoredRun::lock(path, problem_file, PROPOSE_LOCK_TIMEOUT),
            OpenMode::Record => StoredRun::lock(path, problem_file, RECORD_LOCK_TIMEOUT),
            OpenMode::Read => StoredRun::read(path, problem_file),
        }?;
        apply_options(&mut run.manifest, options)?;
        let mut problem = load_problem(&mut run, mode, &control.progress)?;
        if let Some(function) = &control.function {
            attach_function(&mut problem, function, mode == OpenMode::Read || options.trust_files)?;
        }
        let systems = if sides.is_empty() { vec![problem.clone()] } else { sides.to_vec() };
        let mut tracker = SystemTracker::open(&run.directory, systems)?;
        if mode != OpenMode::Read {
            if !has_verified_samples(&run, sides)? {
                accept_changes(&mut run.manifest, &mut tracker, mode)?;
            }
            if !options.trust_files {
                tracker.check_unchanged(&run.manifest)?;
            }
        }
        run.validate_events(&problem)?;

        let task = problem.create_task(&run.manifest.requirements)?;
        let settings = run.manifest.settings.clone();
        let search = match mode {
            OpenMode::Propose => Search::with_custom_strategies(&control.strategies, task, settings)?,
            OpenMode::Record | OpenMode::Read => create_passive_search(task, settings),
        };
        let held_triggers = run.list_held_triggers();
        let StoredRun { directory, manifest, journal, events } = run;
        let mut recorder =
            Recorder::new(directory, journal, tracker, control.progress.clone(), &manifest, search.task());
        recorder.is_read_only = mode == OpenMode::Read;
        recorder.announced_count =
            events.iter().filter(|event| matches!(event, Event::Finished { .. })).count();
        recorder.remove_held_triggers(&held_triggers);
        let mut session = Self { problem, manifest, search, recorder };
        restore_search(&mut session, events, &|| {
            mode == OpenMode::Propose && !control.interrupt.is_raised()
        })?;
        if mode == OpenMode::Propose {
            session.manifest.write(&session.recorder.directory)?;
        }
        Ok(session)
    }
}

fn apply_options(manifest: &mut Manifest, options: &ResumeOptions) -> Result<()> {
    manifest.settings.budget = options.budget.unwrap_or(manifest.settings.budget);
    manifest.settings.time_limit = options.time_limit.or(manifest.settings.time_limit);
    manifest.jobs = options.jobs.unwrap_or(manifest.jobs);
    validate_options(manifest)
}

/// The run's copy of its problem, with the simulator that the original file has now.
fn load_problem(run: &mut StoredRun, mode: OpenMode, progress: &Progress) -> Result<Problem> {
    let mut problem = run.read_problem()?;
    let current = run.manifest.load_current_problem()?.map(|problem| run.restore_search_space(problem));
    if mode != OpenMode::Read {
        run.manifest.check_location()?;
        let has_trace = run.events.iter().filter_map(Event::outcome).any(|outcome| outcome.trace.is_some());
        if !has_trace && problem.get_function().is_some() {
            // A kill may have come after the function's outputs were written to the problem but not the manifest.
            run.manifest.fingerprint = Fingerprint::compute(&problem)?;
        }
        for version in [&problem].into_iter().chain(&current) {
            check_settings(&run.manifest.fingerprint, version)?;
        }
    }
    if let Some(current) = current {
        let is_changed = |name: &&String| {
            current
                .requirements
                .get(*name)
                .is_none_or(|new| new.formula != problem.requirements[*name].formula)
        };
        if let Some(name) = run.manifest.requirements.iter().find(is_changed) {
            progress.print_notice(format!(
                "note: `{name}` has changed in {}; the run uses its own copy",
                current.origin
            ));
        }
        // A new timeout or launcher takes effect, and `replay` tests the current model.
        problem.simulator = current.simulator;
    }
    Ok(problem)
}

/// Fails if the `[system]` settings or the inputs of `problem` differ from those in `recorded`.
fn check_settings(recorded: &Fingerprint, problem: &Problem) -> Result<()> {
    let current = Fingerprint::from_settings(problem);
    let change = match recorded.describe_changed_setting(&current) {
        Some(change) => change,
        None if recorded.has_inputs_of(&current) => return Ok(()),
        None => "the inputs, parameters or constraints have changed".into(),
    };
    Err(Error::file(&problem.origin, ProblemMismatch::Settings { change }))
}

/// Makes `function` the system of a stored `problem`. Its name must be the stored one, unless it `may_differ`.
pub fn attach_function(problem: &mut Problem, function: &Function, may_differ: bool) -> Result<()> {
    let mismatch = match problem.get_function() {
        None => ProblemMismatch::UnexpectedFunction,
        Some(stored) if stored.name != function.name && !may_differ => {
            ProblemMismatch::FunctionName { expected: stored.name.clone(), actual: function.name.clone() }
        }
        Some(_) => {
            problem.attach_function(function);
            return Ok(());
        }
    };
    Err(Error::file(&problem.origin, mismatch))
}

fn has_verified_samples(run: &StoredRun, sides: &[Problem]) -> Result<bool> {
    if sides.is_empty() {
        Ok(run.events.iter().any(Event::is_verified_sample))
    } else {
        Ok(SystemJournal::read(&run.directory, 0)?.simulation_count > 0)
    }
}

/// A run without verified samples has nothing that a changed system could be mixed with.
fn accept_changes(manifest: &mut Manifest, tracker: &mut SystemTracker, mode: OpenMode) -> Result<()> {
    manifest.directory_digest = None;
    if mode == OpenMode::Propose {
        tracker.update_fingerprints(manifest)?;
        tracker.reset()
    } else {
        // The first simulation has run between `ask` and this `tell`.
        tracker.add_changes_to_outputs(manifest)
    }
}
