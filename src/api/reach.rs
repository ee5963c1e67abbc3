//! Bounded reachability.

use std::path::PathBuf;

use falsum_verify::reach::{MAX_DEPTH, ReachOutcome, ReachQuery, TimedStep, WorkBudget};

use super::session::Session;
use super::{Control, Finished, RunOptions};
use crate::engine::Settings;
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::report::explanation::explain_verdict;
use crate::report::reach::{ReachResult, RequirementReach, WitnessStep};
use crate::report::result::FORMAT;
use crate::report::verdict::SearchVerdict;
use crate::stl::Formula;
use crate::system::Simulator;

/// The options of [`reach`].
#[derive(Clone, Debug)]
pub struct ReachOptions {
    /// The requirements to check; all if it is empty.
    pub requirements: Vec<String>,
    /// The maximum number of jumps and ticks in a run.
    pub depth: usize,
    /// The maximum number of paths and linear programs for each requirement.
    pub limit: usize,
    /// The run directory for the witnesses, if there are any; by default a new one under `falsum-runs`.
    pub out: Option<PathBuf>,
}

impl Default for ReachOptions {
    fn default() -> Self {
        Self { requirements: Vec::new(), depth: 8, limit: 1_000_000, out: None }
    }
}

/// Decides whether a run of a linear model violates a requirement within a number of jumps. The result is `None`
/// if that was interrupted.
pub fn reach(problem: &Problem, options: &ReachOptions, control: &Control) -> Result<Option<ReachResult>> {
    let depth = options.depth;
    if depth > MAX_DEPTH {
        return Err(Error::Argument(format!("`depth` must be at most {MAX_DEPTH}, got {depth}")));
    }
    // Every requirement is validated before the first is decided.
    problem.create_task(&options.requirements)?;
    let selected = problem.select_requirements(&options.requirements)?;
    let queries = selected.iter().map(|(name, requirement)| build_query(problem, name, &requirement.formula));
    let queries: Vec<ReachQuery> = queries.collect::<Result<_>>()?;

    let horizon = problem.space.horizon();
    let mut result = ReachResult { format: FORMAT, depth, horizon, folder: None, requirements: Vec::new() };
    let mut witness_decisions = Vec::new();
    for ((name, requirement), query) in selected.into_iter().zip(queries) {
        let mut budget = WorkBudget::new(options.limit, control.interrupt.clone());
        let outcome = query.decide(depth, &mut budget);
        if control.interrupt.is_raised() {
            return Ok(None);
        }
        result.requirements.push(summarize_outcome(name, &requirement.formula, &outcome, &budget));
        if let ReachOutcome::Violated { witness, .. } = outcome {
            witness_decisions.push((name.clone(), witness.decisions));
        }
    }
    if !witness_decisions.is_empty() {
        let finished = record_witnesses(problem, witness_decisions, options, control)?;
        for requirement in &mut result.requirements {
            let recorded =
                finished.result.requirements.iter().find(|recorded| recorded.name == requirement.name);
            requirement.counterexample = recorded.and_then(|recorded| recorded.counterexample.clone());
        }
        result.folder = Some(finished.folder);
    }
    Ok((!control.interrupt.is_raised()).then_some(result))
}

fn build_query<'a>(problem: &'a Problem, name: &str, formula: &'a Formula) -> Result<ReachQuery<'a>> {
    let refuse = |reason: &dyn std::fmt::Display| {
        Error::file(&problem.origin, format!("`reach` cannot decide `{name}`: {reason}"))
    };
    let Simulator::Model(model) = &problem.simulator else {
        return Err(refuse(&"the system must be written as equations, with `model` under [system]"));
    };
    ReachQuery::new(model, &problem.space, formula).map_err(|error| refuse(&error))
}

/// Simulates the witness of each named requirement in a run of their own, which `replay`, `shrink` and `report` take.
fn record_witnesses(
    problem: &Problem,
    witnesses: Vec<(String, Vec<f64>)>,
    options: &ReachOptions,
    control: &Control,
) -> Result<Finished> {
    let run_options = RunOptions {
        requirements: witnesses.iter().map(|(name, _)| name.clone()).collect(),
        settings: Settings { strategy: "random".into(), budget: witnesses.len(), ..Settings::default() },
        out: options.out.clone(),
        ..RunOptions::default()
    };
    let mut session = Session::create(problem, &run_options, control)?;
    for (_, decisions) in witnesses {
        session.search.enqueue_decisions(decisions);
    }
    session.run_search(control)
}

fn summarize_outcome(
    name: &str,
    formula: &Formula,
    outcome: &ReachOutcome,
    budget: &WorkBudget,
) -> RequirementReach {
    let mut summary = RequirementReach {
        name: name.into(),
        verdict: SearchVerdict::NotViolated,
        depth: None,
        steps: Vec::new(),
        counterexample: None,
        remark: None,
        explanation: Vec::new(),
        paths: budget.path_count(),
        linear_programs: budget.program_count(),
    };
    match outcome {
        ReachOutcome::NotViolated => {}
        ReachOutcome::Violated { witness, unconfirmed_depth } => {
            let convert_step = |step: &TimedStep| WitnessStep { time: step.time, edges: step.edges.clone() };
            summary.verdict = SearchVerdict::Violated;
            summary.depth = Some(witness.steps.len());
            summary.steps = witness.steps.iter().map(convert_step).collect();
            summary.explanation = explain_verdict(formula, &witness.trace);
            summary.remark = unconfirmed_depth.map(|depth| {
                format!("a path of depth {depth} seems to violate it too, but was not confirmed")
            });
        }
        ReachOutcome::Undecided { reason, safe_depth } => {
            summary.verdict = SearchVerdict::Undecided;
            summary.remark = Some(match safe_depth {
                Some(depth) => format!("{reason}; there is no violation up to depth {depth}"),
                None => reason.to_string(),
            });
        }
    }
    summary
}
