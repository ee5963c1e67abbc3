//! `falsum conform`: searches for the input on which two systems differ most, by mining a bound on their distance.

use std::sync::Arc;

use indexmap::IndexMap;

use super::pair::{DISTANCE, PAIR_FUNCTION_NAME, create_pair_function};
use super::results::{FinishedStudy, run_study};
use crate::analysis::{self, FormulaFamily, MiningLine, Unknown};
use crate::api::control::Control;
use crate::api::options::{ResumeOptions, RunOptions};
use crate::api::session::{OpenMode, Session, attach_function};
use crate::error::{Error, Result, describe_unknown_name};
use crate::problem::{Problem, ProblemSource};
use crate::report::Progress;
use crate::report::text::format_number;
use crate::run_directory::layout::SIDES;
use crate::run_directory::{ConformanceSettings, StoredRun, Study, SystemJournal, SystemSource};
use crate::signal::{Range, Space};
use crate::stl::{FormulaTemplate, Scope};
use crate::system::{Function, Simulator};

/// The bound on the distance in the run's own requirement, which in effect is no bound.
const MAX_DISTANCE: f64 = 1e300;

/// The options of [`conform`], besides those of its search.
#[derive(Clone, Debug, Default)]
pub struct ConformOptions {
    /// The largest time difference between two matching samples, in seconds.
    pub tau: f64,
    /// The limit on the distance. It decides the verdict, and does not change the search.
    pub epsilon: Option<f64>,
    /// The outputs to compare, each with the difference that counts as 1; if empty, all that both systems have.
    pub outputs: IndexMap<String, f64>,
    /// The second system, if it is a function.
    pub function: Option<Function>,
}

#[derive(Debug, thiserror::Error)]
enum ArgumentError {
    #[error("conformance takes no requirements, and no history")]
    UnsupportedOption,
    #[error("the budget must be 2 or more, as each input is simulated by both systems; got {budget}")]
    SmallBudget { budget: usize },
    #[error("{name} must be finite and not negative, got {value}")]
    InvalidTolerance { name: &'static str, value: f64 },
    #[error("the scale of `{name}` must be finite and above 0, got {scale}")]
    InvalidScale { name: String, scale: f64 },
    #[error("a run of `conform` has two problems, so --problem cannot move it")]
    ProblemOption,
}

impl From<ArgumentError> for Error {
    fn from(error: ArgumentError) -> Self {
        Self::Argument(error.to_string())
    }
}

/// How the inputs of the second system differ from those of the first. Each message ends before the first one's name.
#[derive(Debug, thiserror::Error)]
enum InputMismatch {
    #[error("the horizon is {second} s here, and {first} s in")]
    Horizon { first: f64, second: f64 },
    #[error("the {kind} `{name}` has another range or shape; leave it out, to take that of")]
    Different { kind: &'static str, name: String },
    #[error("there is the {kind} `{name}` here, but not in")]
    Extra { kind: &'static str, name: String },
}

/// Searches the inputs of `first` for those on which `second` differs most. The budget counts the simulations of
/// both. `second` takes the inputs and parameters that it does not declare from `first`.
pub fn conform(
    first: &Problem,
    second: &ProblemSource,
    comparison: &ConformOptions,
    options: &RunOptions,
    control: &Control,
) -> Result<FinishedStudy> {
    if !options.requirements.is_empty() || !options.history.is_empty() {
        return Err(ArgumentError::UnsupportedOption.into());
    }
    if options.settings.budget < SIDES.len() {
        return Err(ArgumentError::SmallBudget { budget: options.settings.budget }.into());
    }
    let mut second = second.with_inputs_of(first).build()?;
    if let Some(function) = &comparison.function {
        second.attach_function(function);
    }
    if let Some(mismatch) = find_input_mismatch(&first.space, &second.space) {
        return Err(Error::file(&second.origin, format!("{mismatch} {}", first.origin)));
    }
    report_shared_parameters(&first.space, &second.space, &control.progress);
    let problems = [first.clone(), second];
    let settings = create_settings(&problems, comparison)?;
    let pair_problem = create_pair_problem(&problems, &settings)?;

    let mut options = options.clone();
    options.settings.budget /= SIDES.len();
    let control = create_conformance_control(&pair_problem.space, &options.settings.strategy, control);
    let study = Study::Conformance(Box::new(settings.clone()));
    let session = Session::create_with_study(&pair_problem, Some(study), &problems, &options, &control)?;
    let directory = session.recorder.directory.clone();
    run_pair(session, problems, &settings, &control).inspect_err(|_| directory.discard_if_unused())
}

/// `functions` is empty, or has an entry for each of the two systems.
pub fn resume_conformance(
    run: &StoredRun,
    settings: &ConformanceSettings,
    options: &ResumeOptions,
    functions: &[Option<Function>],
    control: &Control,
) -> Result<FinishedStudy> {
    if options.problem.is_some() {
        return Err(ArgumentError::ProblemOption.into());
    }
    let read_problem = |side: usize| -> Result<Problem> {
        let mut problem = SystemJournal::read_problem(&run.directory, side, &settings.systems[side])?;
        if let Some(Some(function)) = functions.get(side) {
            attach_function(&mut problem, function, options.trust_files)?;
        }
        Ok(problem)
    };
    let problems = [read_problem(0)?, read_problem(1)?];
    let control = create_conformance_control(&problems[0].space, &run.manifest.settings.strategy, control);
    let options =
        ResumeOptions { budget: options.budget.map(|budget| budget / SIDES.len()), ..options.clone() };
    let session =
        Session::open_with_sides(&run.directory.path, &problems, OpenMode::Propose, &options, &control)?;
    run_pair(session, problems, settings, &control)
}

/// Makes the two `problems` the system of `session`, and runs the study.
fn run_pair(
    mut session: Session,
    mut problems: [Problem; 2],
    settings: &ConformanceSettings,
    control: &Control,
) -> Result<FinishedStudy> {
    for problem in &mut problems {
        // Otherwise equal models with different requirements would have different timestamps, and seem to differ.
        if let Simulator::Model(model) = &mut problem.simulator {
            Arc::make_mut(model).ignore_requirements();
        }
    }
    let context = session.create_context(control)?;
    session.problem.attach_function(&create_pair_function(
        &session.recorder.directory,
        problems,
        settings,
        context,
    )?);
    run_study(session, control)
}

/// The problem of the run: the inputs of the first system, the outputs of both, and a bound on their distance.
fn create_pair_problem([first, second]: &[Problem; 2], settings: &ConformanceSettings) -> Result<Problem> {
    let outputs =
        SIDES.iter().flat_map(|side| settings.scales.keys().map(move |name| format!("{side}.{name}")));
    let outputs = outputs.chain([DISTANCE.into()]).collect();
    let formula = format!("always ({DISTANCE} <= {MAX_DISTANCE:e})");
    ProblemSource::from_inputs_of(
        first,
        PAIR_FUNCTION_NAME,
        outputs,
        first.is_noisy || second.is_noisy,
        ("closeness", &formula),
    )
    .build()
}

/// `control`, with the strategy `strategy_name` targeting the largest distance so far.
fn create_conformance_control(space: &Space, strategy_name: &str, control: &Control) -> Control {
    let unknown =
        Unknown { name: "conformance.epsilon".into(), range: Range { low: 0.0, high: MAX_DISTANCE } };
    let scope = Scope { unknowns: vec![unknown.name.clone()], ..Scope::of_signals([DISTANCE]) };
    let template = FormulaTemplate::parse(&format!("always ({DISTANCE} <= {})", unknown.name), &scope);
    let templates = IndexMap::from([(String::new(), template.expect("the formula is valid"))]);
    let family = FormulaFamily::new(templates, &[unknown], space).expect("the formula is monotone");
    let (progress, set_caption) = control.progress.with_caption(SIDES.len());
    let on_progress =
        move |lines: &[MiningLine]| set_caption(format!("epsilon = {}", format_number(lines[0].value())));
    let strategies =
        vec![analysis::create_retargeting_strategy(&family, strategy_name, &control.strategies, on_progress)];
    Control { progress, strategies, function: None, ..control.clone() }
}

fn find_input_mismatch(first: &Space, second: &Space) -> Option<InputMismatch> {
    if first.horizon() != second.horizon() {
        return Some(InputMismatch::Horizon { first: first.horizon(), second: second.horizon() });
    }
    for (name, input) in &second.inputs {
        match first.inputs.get(name) {
            Some(other) if other == input => {}
            Some(_) => return Some(InputMismatch::Different { kind: "input", name: name.clone() }),
            None => return Some(InputMismatch::Extra { kind: "input", name: name.clone() }),
        }
    }
    for (name, range) in &second.parameters {
        // Each system may fix a parameter at its own value.
        match first.parameters.get(name) {
            Some(other) if other == range || other.is_point() && range.is_point() => {}
            None if range.is_point() => {}
            Some(_) => return Some(InputMismatch::Different { kind: "parameter", name: name.clone() }),
            None => return Some(InputMismatch::Extra { kind: "parameter", name: name.clone() }),
        }
    }
    None
}

/// Gives a notice of the parameters that both systems fix at the same value.
fn report_shared_parameters(first: &Space, second: &Space, progress: &Progress) {
    let shared = first
        .parameters
        .iter()
        .filter(|(name, range)| range.is_point() && second.parameters.get(*name) == Some(range));
    let assignments: Vec<String> =
        shared.map(|(name, range)| format!("{name} = {}", format_number(range.low))).collect();
    if !assignments.is_empty() {
        progress.print_notice(format!("note: both systems have {}", assignments.join(", ")));
    }
}

fn create_settings(problems: &[Problem; 2], options: &ConformOptions) -> Result<ConformanceSettings> {
    for (name, value) in [("tau", options.tau), ("epsilon", options.epsilon.unwrap_or(0.0))] {
        if !(value >= 0.0 && value.is_finite()) {
            return Err(ArgumentError::InvalidTolerance { name, value }.into());
        }
    }
    for (name, &scale) in &options.outputs {
        if let Some(problem) = problems.iter().find(|problem| !problem.outputs.contains(name)) {
            return Err(Error::file(
                &problem.origin,
                describe_unknown_name("output", name, &problem.outputs),
            ));
        }
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(ArgumentError::InvalidScale { name: name.clone(), scale }.into());
        }
    }
    let [first, second] = problems;
    let mut scales = options.outputs.clone();
    if scales.is_empty() {
        scales.extend(
            first.outputs.iter().filter(|name| second.outputs.contains(name)).map(|name| (name.clone(), 1.0)),
        );
    }
    if scales.is_empty() {
        let message = format!("it has none of the outputs of {}: {}", first.origin, first.outputs.join(", "));
        return Err(Error::file(&second.origin, message));
    }
    let systems = [SystemSource::new(first)?, SystemSource::new(second)?];
    Ok(ConformanceSettings { tau: options.tau, epsilon: options.epsilon, scales, systems })
}
