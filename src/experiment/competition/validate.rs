//! Replays a submission on the built-in models.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use super::benchmark::{BENCHMARKS, Benchmark, INSTANCES};
use super::submitted_input::{SubmittedInput, SubmittedInputError};
use crate::engine;
use crate::error::{Error, Result, describe_unknown_name};
use crate::experiment::csv_records::{CsvRecord, visit_csv_records};
use crate::problem::Problem;
use crate::signal::{Stimulus, read_csv_bytes};
use crate::stl::{Evaluation, Verdict};
use crate::system::{Fault, SystemContext};

/// One line of a submission, with the result of its validation.
#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// The line number, counted from 1.
    #[serde(rename = "line")]
    pub line_number: usize,
    /// The submitted name of the model.
    pub system: String,
    /// The submitted name of the requirement.
    pub property: String,
    /// The instance, 1 or 2, if the line has one.
    pub instance: Option<usize>,
    /// The number of simulations of the trial, if the line has one.
    #[serde(rename = "simulations")]
    pub simulation_count: Option<usize>,
    /// Whether the line claims a violation.
    #[serde(rename = "falsified")]
    pub is_falsified: bool,
    /// The result of the validation.
    #[serde(rename = "ruling")]
    pub status: ValidationStatus,
    /// The robustness of the replay, if there was one and it is finite.
    pub robustness: Option<f64>,
    /// Why the claim is not confirmed, and any inconsistency of the line.
    pub remarks: Vec<String>,
}

/// The result of validating a [`Claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValidationStatus {
    /// The line claims no violation.
    NoClaim,
    /// The input is valid, was found within the budget, and violates the requirement in the replay.
    Confirmed,
    /// As `Confirmed`, except that the replay misses a violation by less than the competition's tolerance.
    Tolerated,
    /// The input is invalid, exceeded the budget, or does not violate the requirement in the replay.
    Rejected,
    /// The model or the requirement is not available.
    Unchecked,
}

/// Why a claim is not confirmed.
#[derive(Debug, thiserror::Error)]
enum Rejection {
    #[error("{message}")]
    UnavailableBenchmark { message: String },
    #[error(transparent)]
    InvalidInput(#[from] SubmittedInputError),
    #[error("the replay failed: {0}")]
    ReplayFailed(#[from] Fault),
    #[error("{message}")]
    EvaluationFailed { message: String },
    #[error("{simulation_count} simulations are over the budget of {budget}")]
    OverBudget { simulation_count: usize, budget: usize },
    #[error("the replay does not violate it: robustness {robustness}")]
    NotViolated { robustness: f64, is_within_tolerance: bool },
}

impl Rejection {
    fn to_status(&self) -> ValidationStatus {
        match self {
            Self::UnavailableBenchmark { .. } => ValidationStatus::Unchecked,
            Self::NotViolated { is_within_tolerance: true, .. } => ValidationStatus::Tolerated,
            _ => ValidationStatus::Rejected,
        }
    }
}

/// Validates each line of the submission at `path`, for trials of at most `budget` simulations.
///
/// `weights_directory` holds the weights of the SB models. A malformed file is an error, and an invalid claim is not.
pub fn validate(path: &Path, weights_directory: &Path, budget: usize) -> Result<Vec<Claim>> {
    let bytes = read_csv_bytes(path)?;
    let mut validator = Validator { weights_directory, budget, problems: HashMap::new() };
    let mut claims = Vec::new();
    visit_csv_records(
        path,
        &String::from_utf8_lossy(&bytes),
        &["system", "property", "falsified"],
        |record| {
            claims.push(validator.validate_record(record)?);
            Ok(())
        },
    )?;
    if claims.is_empty() {
        return Err(Error::file(path, "there is no line below the header"));
    }
    Ok(claims)
}

struct Validator<'a> {
    weights_directory: &'a Path,
    budget: usize,
    /// A cache of the built-in problems, by name.
    problems: HashMap<String, Result<Problem>>,
}

impl Validator<'_> {
    fn validate_record(&mut self, record: &CsvRecord) -> Result<Claim> {
        let mut claim = parse_claim(record)?;
        let claimed_robustness = record.parse_number("robustness")?;
        if claim.is_falsified {
            let input = SubmittedInput::from_record(record)?;
            claim.status = match self.confirm_claim(&mut claim, input, claimed_robustness) {
                Ok(()) => ValidationStatus::Confirmed,
                Err(rejection) => {
                    claim.remarks.push(rejection.to_string());
                    rejection.to_status()
                }
            };
        } else if claimed_robustness.is_some_and(|robustness| robustness < 0.0) {
            claim.remarks.push("its robustness is negative, yet it claims no violation".into());
        }
        Ok(claim)
    }

    /// Replays `input`, and stores its robustness in `claim`.
    fn confirm_claim(
        &mut self,
        claim: &mut Claim,
        input: SubmittedInput,
        claimed_robustness: Option<f64>,
    ) -> Result<(), Rejection> {
        let budget = self.budget;
        let benchmark = Benchmark::find_by_submitted_names(&claim.system, &claim.property)
            .ok_or_else(|| Rejection::UnavailableBenchmark { message: describe_unknown_benchmark(claim) })?;
        let instance = claim.instance.unwrap_or(1);
        let problem = self.load_problem(benchmark.format_problem_name(instance))?;
        let stimulus = input.into_stimulus(&problem.space, benchmark, instance)?;
        let evaluation = replay_stimulus(problem, benchmark.requirement, stimulus)?;
        let robustness = evaluation.robustness();
        claim.robustness = robustness.is_finite().then_some(robustness);

        if let Some(simulation_count) = claim.simulation_count
            && simulation_count > budget
        {
            return Err(Rejection::OverBudget { simulation_count, budget });
        }
        if evaluation.verdict != Verdict::Violated {
            let is_within_tolerance = claimed_robustness.is_some_and(|claimed| claimed < 0.0)
                && benchmark.tolerance.is_some_and(|tolerance| robustness < tolerance);
            return Err(Rejection::NotViolated { robustness, is_within_tolerance });
        }
        if let Some(claimed) = claimed_robustness
            && (claimed > 0.0
                || benchmark.tolerance.is_some_and(|tolerance| (claimed - robustness).abs() > tolerance))
        {
            claim.remarks.push(format!("it gives a robustness of {claimed}, and the replay {robustness}"));
        }
        Ok(())
    }

    fn load_problem(&mut self, name: String) -> Result<&Problem, Rejection> {
        self.problems
            .entry(name)
            .or_insert_with_key(|name| {
                Problem::parse(name, Problem::get_benchmark_text(name)?, self.weights_directory)
            })
            .as_ref()
            .map_err(|error| Rejection::UnavailableBenchmark { message: error.to_string() })
    }
}

fn parse_claim(record: &CsvRecord) -> Result<Claim> {
    let is_falsified = match record.get_field("falsified").unwrap_or("no").to_lowercase().as_str() {
        "yes" | "true" | "1" => true,
        "no" | "false" | "0" | "unknown" => false,
        other => {
            return Err(record.create_error(format!("`falsified` is `{other:.40}`; write `yes` or `no`")));
        }
    };
    let claim = Claim {
        line_number: record.line_number,
        system: record.require_field("system")?.into(),
        property: record.require_field("property")?.into(),
        instance: record.parse_count("instance")?,
        simulation_count: record.parse_count("simulations")?,
        is_falsified,
        status: ValidationStatus::NoClaim,
        robustness: None,
        remarks: Vec::new(),
    };
    if let Some(instance) = claim.instance
        && !INSTANCES.contains(&instance)
    {
        return Err(record.create_error(format!("`instance` must be 1 or 2, got {instance}")));
    }
    Ok(claim)
}

fn describe_unknown_benchmark(claim: &Claim) -> String {
    let known_properties: Vec<&str> = BENCHMARKS
        .iter()
        .filter(|benchmark| benchmark.systems.contains(&claim.system.as_str()))
        .map(|benchmark| benchmark.properties[0])
        .collect();
    if known_properties.is_empty() {
        describe_unknown_name(
            "system",
            &claim.system,
            BENCHMARKS.iter().map(|benchmark| benchmark.systems[0]),
        )
    } else {
        describe_unknown_name("property", &claim.property, known_properties)
    }
}

fn replay_stimulus(
    problem: &Problem,
    requirement: &str,
    stimulus: Stimulus,
) -> Result<Evaluation, Rejection> {
    let mut system = problem.simulator.create_system(&SystemContext::default());
    let trace = engine::simulate(system.as_mut(), stimulus, &problem.outputs, problem.early_termination, 0)?;
    let formula = &problem.requirements[requirement].formula;
    formula.judge(&trace).map_err(|error| Rejection::EvaluationFailed { message: error.to_string() })
}
