//! `falsum mine`: searches for the tightest values of a requirement's unknowns that no trace violates.

use indexmap::IndexMap;

use super::mining_family::create_family;
use super::results::{FinishedStudy, run_study};
use crate::analysis::{self, FormulaFamily, MiningLine, Unknown};
use crate::api::control::Control;
use crate::api::options::{ResumeOptions, RunOptions};
use crate::api::session::{OpenMode, Session};
use crate::error::{Error, Result};
use crate::problem::{Problem, ProblemSource};
use crate::report::study::mining::format_mined_value;
use crate::run_directory::{StoredRun, Study};

#[derive(Debug, thiserror::Error)]
enum MiningError {
    #[error("an unknown is also used in [constraints]; give the requirement a name of its own for it")]
    UnknownInConstraints,
    #[error(
        "at {point}, no trace can violate `{name}`: its windows reach past the horizon ({required} s needed, \
         {horizon} s given). Narrow the range"
    )]
    WindowsPastHorizon { point: String, name: String, required: f64, horizon: f64 },
}

/// Mines the `unknowns` of those requirements of `source` that use one. If the system is a function, `control` has it.
pub fn mine(
    source: &ProblemSource,
    unknowns: &[Unknown],
    options: &RunOptions,
    control: &Control,
) -> Result<FinishedStudy> {
    let family = create_family(source, &options.requirements, unknowns)?;
    let loosest = name_values(unknowns, family.get_loosest_point());
    let mut problem = source.with_constants(&loosest)?.build()?;
    if let Some(function) = &control.function {
        problem.attach_function(function);
    }
    let tightest = name_values(unknowns, family.axes.iter().map(|axis| axis.tightest).collect());
    if !source.with_constants(&tightest)?.build().is_ok_and(|other| other.space == problem.space) {
        return Err(Error::file(&source.origin, MiningError::UnknownInConstraints));
    }
    check_windows(&family, &problem).map_err(|error| Error::file(&source.origin, error))?;

    let mut options =
        RunOptions { requirements: family.templates.keys().cloned().collect(), ..options.clone() };
    options.settings.needs_complete_traces = true;
    let control = create_mining_control(&family, &options.settings.strategy, control);
    let study = Study::Mining { unknowns: unknowns.into(), loosest };
    let session = Session::create_with_study(&problem, Some(study), &[], &options, &control)?;
    let directory = session.recorder.directory.clone();
    run_study(session, &control).inspect_err(|_| directory.discard_if_unused())
}

pub fn resume_mining(
    run: &StoredRun,
    unknowns: &[Unknown],
    options: &ResumeOptions,
    control: &Control,
) -> Result<FinishedStudy> {
    let family =
        create_family(&ProblemSource::from(&run.read_problem()?), &run.manifest.requirements, unknowns)?;
    let control = create_mining_control(&family, &run.manifest.settings.strategy, control);
    run_study(Session::open(&run.directory.path, OpenMode::Propose, options, &control)?, &control)
}

fn name_values(unknowns: &[Unknown], values: Vec<f64>) -> IndexMap<String, f64> {
    unknowns.iter().map(|unknown| unknown.name.clone()).zip(values).collect()
}

/// Fails if no trace can violate a requirement of `problem`, which has the loosest values of `family`.
fn check_windows(family: &FormulaFamily, problem: &Problem) -> Result<(), MiningError> {
    for name in family.templates.keys() {
        let formula = &problem.requirements[name].formula;
        if formula.is_unfalsifiable_on(&problem.space.time) {
            return Err(MiningError::WindowsPastHorizon {
                point: family.format_point(&family.get_loosest_point()),
                name: name.clone(),
                required: formula.compute_horizon(),
                horizon: problem.space.horizon(),
            });
        }
    }
    Ok(())
}

/// `control`, with the strategy `strategy_name` targeting the tightest unviolated values of `family`.
fn create_mining_control(family: &FormulaFamily, strategy_name: &str, control: &Control) -> Control {
    let (progress, set_caption) = control.progress.with_caption(1);
    let axes = family.axes.clone();
    let on_progress = move |lines: &[MiningLine]| {
        if let [line] = lines {
            set_caption(format!("{} = {}", axes[0].name, format_mined_value(&axes[0], line.value())));
        }
    };
    let strategies =
        vec![analysis::create_retargeting_strategy(family, strategy_name, &control.strategies, on_progress)];
    Control { progress, strategies, ..control.clone() }
}
