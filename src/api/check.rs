//! Summarises a problem for its author, and runs its simulator once.

use std::time::Instant;

use super::Control;
use super::monitor::evaluate_trace;
use super::simulate::report_termination;
use crate::engine;
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::report::check::{CheckResult, OutputRange, TestSimulation};
use crate::report::explanation::describe_stimulus;
use crate::report::result::{FORMAT, TraceVerdicts};
use crate::signal::Trace;
use crate::system::Fault;

/// The seed of the trial simulation.
const TRIAL_SEED: u64 = 0;

/// Checks that a run could start on `problem`.
///
/// If `should_simulate`, it also simulates the feasible input nearest the centre of the ranges. The result is `None`
/// if that simulation was interrupted.
pub fn check(problem: &Problem, should_simulate: bool, control: &Control) -> Result<Option<CheckResult>> {
    problem.create_task(&[])?;
    let mut summary = CheckResult::new(problem);
    if should_simulate {
        let Some(trial) = run_trial(problem, control)? else { return Ok(None) };
        summary.trial = Some(trial);
    }
    Ok(Some(summary))
}

/// Simulates one input. Returns `None` if that was interrupted.
fn run_trial(problem: &Problem, control: &Control) -> Result<Option<TestSimulation>> {
    let space = &problem.space;
    let mut decisions = vec![0.5; space.dimension()];
    space.project_to_feasible(&mut decisions);
    let mut system = problem.simulator.create_system(&control.create_context());
    let start_time = Instant::now();
    let stimulus = space.create_stimulus(&decisions);
    let result =
        engine::simulate(system.as_mut(), stimulus, &problem.outputs, problem.early_termination, TRIAL_SEED);
    report_termination(&result, control);
    let mut trial = TestSimulation {
        inputs: describe_stimulus(space, &decisions),
        seconds: start_time.elapsed().as_secs_f64(),
        failure: None,
        outputs: Vec::new(),
        verdicts: TraceVerdicts { format: FORMAT, requirements: Vec::new() },
    };
    match result {
        Ok(trace) => record_trace(&mut trial, problem, &trace),
        Err(Fault::CannotStart(reason)) => return Err(Error::Simulator(reason)),
        Err(Fault::Interrupted) => return Ok(None),
        Err(fault) => trial.failure = Some(fault.to_string()),
    }
    Ok(Some(trial))
}

/// Adds the range of each output and the verdict of each requirement on `trace` to `trial`.
fn record_trace(trial: &mut TestSimulation, problem: &Problem, trace: &Trace) {
    let failure = trace.termination().filter(|termination| termination.is_failure);
    trial.failure = failure.map(|termination| termination.reason.clone());
    for name in &problem.outputs {
        let values = &trace.columns()[name];
        let min = values.iter().copied().fold(values[0], f64::min);
        let max = values.iter().copied().fold(values[0], f64::max);
        trial.outputs.push(OutputRange { name: name.clone(), min, max });
    }
    for (name, requirement) in &problem.requirements {
        match evaluate_trace(name, &requirement.formula, trace) {
            Ok(verdict) => trial.verdicts.requirements.push(verdict),
            Err(error) => trial.failure = Some(format!("{name}: {error}")),
        }
    }
}
