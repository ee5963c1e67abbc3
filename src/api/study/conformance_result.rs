//! Computes the result of `conform` from the traces of its run.

use super::pair::DISTANCE;
use super::stored::{RenderedResult, StudyView};
use crate::error::Result;
use crate::report::explanation::describe_stimulus;
use crate::report::study::StudyResult;
use crate::report::study::conformance::{ConformanceResult, TraceDifference, WorstInput};
use crate::run_directory::layout::SIDES;
use crate::run_directory::{ConformanceSettings, RunDirectoryError, SystemJournal};
use crate::signal::Trace;

/// The sample on which the two systems differ most.
struct WorstSample {
    sample_index: usize,
    distance: f64,
    pair_trace: Trace,
}

/// Also writes the trace of each system on the input where they differ most.
pub fn compute_conformance(view: &StudyView, settings: &ConformanceSettings) -> Result<RenderedResult> {
    let directory = &view.run.directory;
    let journals = [SystemJournal::read(directory, 0)?, SystemJournal::read(directory, 1)?];
    // The number of simulations of both systems at each input, and its distance.
    let mut progress = Vec::new();
    let mut worst_sample: Option<WorstSample> = None;
    for (sample_index, sample) in view.samples.iter().enumerate() {
        let Some(pair_trace) = view.load_trace(sample_index)? else { continue };
        let distance = pair_trace.columns()[DISTANCE].iter().copied().fold(0.0, f64::max);
        progress.push((SIDES.len() * sample.simulation_count(), distance));
        if worst_sample.as_ref().is_none_or(|worst| distance > worst.distance) {
            worst_sample = Some(WorstSample { sample_index, distance, pair_trace });
        }
    }
    let worst =
        worst_sample.as_ref().map(|sample| write_worst_traces(view, &journals, sample)).transpose()?;
    let epsilon = worst_sample.as_ref().map(|sample| sample.distance);
    let mut summary = view.summary.clone();
    summary.simulations = journals.iter().map(|journal| journal.simulation_count).sum();
    let result = ConformanceResult {
        summary,
        systems: settings.systems.each_ref().map(|source| source.origin.clone()),
        inputs_tried: view.summary.simulations,
        tau: settings.tau,
        epsilon,
        limit: settings.epsilon,
        violated: epsilon.zip(settings.epsilon).is_some_and(|(epsilon, limit)| epsilon > limit),
        outputs: settings.scales.clone(),
        traces: worst.as_ref().map(|_| SIDES.map(format_trace_path)),
        difference: worst
            .as_ref()
            .and_then(|worst| TraceDifference::find_largest(&worst.traces, &settings.scales, settings.tau)),
    };
    let html = result.render_html(&progress, worst);
    Ok(RenderedResult { result: StudyResult::Conformance(result), html })
}

fn write_worst_traces<'a>(
    view: &StudyView<'a>,
    journals: &[SystemJournal; 2],
    sample: &'a WorstSample,
) -> Result<WorstInput<'a>> {
    let directory = &view.run.directory;
    let candidate = &view.samples[sample.sample_index].candidate;
    let write_trace = |side: usize| {
        let error = RunDirectoryError::MissingSimulation { id: candidate.id };
        let trace = journals[side].load_trace(candidate.id)?;
        let trace = trace.ok_or_else(|| error.with_path(directory.path.join(SIDES[side])))?;
        directory.write_trace(&format_trace_path(SIDES[side]), &trace).map(|()| trace)
    };
    Ok(WorstInput {
        traces: [write_trace(0)?, write_trace(1)?],
        joint_trace: &sample.pair_trace,
        distance_signal: DISTANCE,
        space: &view.problem.space,
        input_lines: describe_stimulus(&view.problem.space, &candidate.decisions),
    })
}

fn format_trace_path(side_name: &str) -> String {
    format!("{side_name}.csv")
}
