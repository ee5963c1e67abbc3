//! The distance between two systems, as JSON and as terminal text.

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::find_nearest_samples;
use crate::report::study::summary::StudySummary;
use crate::report::text::{
    count_distinguishing_digits, format_count, format_number, format_significant, format_time, indent_under,
};
use crate::report::verdict::SearchVerdict;
use crate::run_directory::layout::SIDES;
use crate::signal::Trace;

const MIN_VALUE_DIGITS: usize = 6;

/// The largest distance that a search found between the traces of two systems.
#[derive(Clone, Debug, Serialize)]
pub struct ConformanceResult {
    /// The settings and the simulation counts of the search. `simulations` counts both systems.
    #[serde(flatten)]
    pub summary: StudySummary,
    /// The file or benchmark name of each system.
    pub systems: [String; 2],
    /// The number of inputs that were simulated.
    pub inputs_tried: usize,
    /// The time tolerance, in seconds.
    pub tau: f64,
    /// The smallest value tolerance with which all pairs of traces are close; `None` if no input produced a pair.
    pub epsilon: Option<f64>,
    /// The largest acceptable `epsilon`, if one was given.
    pub limit: Option<f64>,
    /// Whether `epsilon` is above the `limit`.
    pub violated: bool,
    /// The scale of each compared output.
    pub outputs: IndexMap<String, f64>,
    /// The path of each system's trace on the worst input, relative to the run directory.
    pub traces: Option<[String; 2]>,
    /// Where those traces differ most.
    pub difference: Option<TraceDifference>,
}

/// A sample of one system's trace, and its nearest match in that of the other.
#[derive(Clone, Debug, Serialize)]
pub struct TraceDifference {
    /// The output that differs most at these samples.
    pub output: String,
    /// The timestamps in the first and in the second system's trace.
    pub times: [f64; 2],
    /// The output's values in the first and in the second system's trace.
    pub values: [f64; 2],
    /// The system whose sample has no nearer match.
    #[serde(skip)]
    pub(super) system_index: usize,
}

impl TraceDifference {
    /// The first of the largest differences; `None` if every sample has an exact match within `tau`.
    pub(crate) fn find_largest(
        traces: &[Trace; 2],
        scales: &IndexMap<String, f64>,
        tau: f64,
    ) -> Option<Self> {
        let mut max_distance = 0.0;
        let mut largest = None;
        for system_index in [0, 1] {
            let distances =
                find_nearest_samples(&traces[system_index], &traces[1 - system_index], scales, tau);
            for (sample_index, gap) in distances.into_iter().enumerate() {
                if gap.distance > max_distance {
                    let mut sample_indices = [gap.sample_index; 2];
                    sample_indices[system_index] = sample_index;
                    max_distance = gap.distance;
                    largest = Some((system_index, sample_indices));
                }
            }
        }
        let (system_index, sample_indices) = largest?;
        let get_values =
            |name: &str| [0, 1].map(|index| traces[index].columns()[name][sample_indices[index]]);
        let compute_distance = |name: &str| {
            let [first_value, second_value] = get_values(name);
            (first_value - second_value).abs() / scales[name]
        };
        let output =
            scales.keys().max_by(|lhs, rhs| compute_distance(lhs).total_cmp(&compute_distance(rhs)))?;
        let times = [0, 1].map(|index| traces[index].time()[sample_indices[index]]);
        Some(Self { output: output.clone(), times, values: get_values(output), system_index })
    }

    fn format_sentence(&self) -> String {
        let digit_count = count_distinguishing_digits(self.values[0], self.values[1], MIN_VALUE_DIGITS);
        let format_sample = |index: usize| {
            let value = format_significant(self.values[index], digit_count);
            format!("{value} at t = {} s in the {}", format_time(self.times[index]), SIDES[index])
        };
        let sample = format_sample(self.system_index);
        let nearest_match = format_sample(1 - self.system_index);
        format!("{} is {sample} system; the nearest match is {nearest_match}", self.output)
    }
}

impl ConformanceResult {
    pub(in crate::report::study) const CAVEAT: &str =
        "This is no proof: they may differ more on an input that was not tried.";

    pub(in crate::report::study) fn get_verdict(&self) -> SearchVerdict {
        if self.violated {
            SearchVerdict::Violated
        } else {
            self.summary.decide_without_violation(self.epsilon.is_some())
        }
    }

    pub(in crate::report::study) fn format_lines(&self, run_directory: &Path) -> Vec<String> {
        let mut details = Vec::from_iter(self.describe_difference());
        details.push(format!("compared: {}", self.format_outputs()));
        for (label, file) in SIDES.iter().zip(self.traces.iter().flatten()) {
            details.push(format!("{label} trace: {}", run_directory.join(file).display()));
        }
        indent_under(self.format_finding(), details)
    }

    pub(super) fn format_finding(&self) -> String {
        let Some(epsilon) = self.epsilon else {
            return "no input gave a trace of both systems, so nothing is known".into();
        };
        let inputs = format_count(self.inputs_tried, "input");
        let mut finding = format!(
            "epsilon = {} at tau = {} s, over {inputs}",
            format_number(epsilon),
            format_number(self.tau)
        );
        if let Some(limit) = self.limit {
            let relation = if self.violated { "above" } else { "within" };
            finding += &format!(", {relation} the limit of {}", format_number(limit));
        }
        finding
    }

    /// `None` if no input produced a pair of traces.
    pub(super) fn describe_difference(&self) -> Option<String> {
        if self.epsilon == Some(f64::MAX) && self.summary.early_terminations > 0 {
            return Some(
                r#"a system terminated early, which under "violation" is an unbounded distance"#.into(),
            );
        }
        match &self.difference {
            Some(difference) => Some(difference.format_sentence()),
            None => self.epsilon.map(|_| "no difference was found".into()),
        }
    }

    pub(super) fn format_outputs(&self) -> String {
        let outputs = self.outputs.iter().map(|(name, &scale)| {
            if scale == 1.0 { name.clone() } else { format!("{name} in units of {}", format_number(scale)) }
        });
        outputs.collect::<Vec<_>>().join(", ")
    }
}
