//! Results as JUnit XML, which CI servers show as tests: one test case for each requirement.

use std::path::Path;

use serde::Serialize;

use super::markup::render_template;
use super::result::{RunResult, TraceVerdicts};
use super::terminal::{format_requirement, format_trace_verdict, format_verdict_subject};
use super::verdict::SearchVerdict;
use crate::engine::StopReason;
use crate::stl::Verdict;

/// The view of `junit.xml`.
#[derive(Serialize)]
struct TestSuite {
    cases: Vec<TestCase>,
    failure_count: usize,
    error_count: usize,
    skipped_count: usize,
}

#[derive(Serialize)]
struct TestCase {
    name: String,
    status: TestStatus,
    /// The summary, then the details.
    lines: Vec<String>,
}

/// Except for `Passed`, it serialises to the name of its XML element.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum TestStatus {
    Passed,
    Failure,
    Error,
    Skipped,
}

/// A violated requirement is a failure and an undecided one an error. Any other is skipped until the run ends.
pub fn render_run(result: &RunResult, run_directory: &Path) -> String {
    let has_ended = !matches!(result.stop_reason, None | Some(StopReason::Interrupted));
    let cases = result.requirements.iter().map(|requirement| TestCase {
        name: requirement.name.clone(),
        status: match requirement.verdict {
            SearchVerdict::Violated => TestStatus::Failure,
            _ if !has_ended => TestStatus::Skipped,
            SearchVerdict::Undecided => TestStatus::Error,
            SearchVerdict::NotViolated => TestStatus::Passed,
        },
        lines: format_requirement(requirement, run_directory),
    });
    render_suite(cases.collect())
}

/// The verdicts of `replay` or `monitor`. An inconclusive one is an error, as an undecided requirement is.
pub fn render_trace_verdicts(verdicts: &TraceVerdicts) -> String {
    let cases = verdicts.requirements.iter().map(|requirement| TestCase {
        name: format_verdict_subject(requirement),
        status: match requirement.verdict {
            Verdict::Violated => TestStatus::Failure,
            Verdict::Inconclusive => TestStatus::Error,
            Verdict::Satisfied => TestStatus::Passed,
        },
        lines: format_trace_verdict(requirement),
    });
    render_suite(cases.collect())
}

fn render_suite(cases: Vec<TestCase>) -> String {
    let count_cases = |status| cases.iter().filter(|case| case.status == status).count();
    let suite = TestSuite {
        failure_count: count_cases(TestStatus::Failure),
        error_count: count_cases(TestStatus::Error),
        skipped_count: count_cases(TestStatus::Skipped),
        cases,
    };
    render_template("junit.xml", &suite)
}
