//! The report of `conform`.

use std::iter;

use serde::Serialize;

use super::result::{ConformanceResult, TraceDifference};
use crate::report::markup::render_template;
use crate::report::plot::{Figure, Limit, LineStyle, MAX_BUCKETS, Marker, Plot, Series};
use crate::report::study::page::{StudyPage, create_progress_series, plot_search};
use crate::report::text::format_number;
use crate::run_directory::layout::SIDES;
use crate::signal::{Space, Trace};

/// The limit for the plots of outputs, and for those of inputs.
const MAX_PLOTS_PER_KIND: usize = 12;

/// The input on which the systems differ most.
pub(crate) struct WorstInput<'a> {
    /// The trace of each system.
    pub traces: [Trace; 2],
    /// The trace of both systems as one, with the inputs and the distance.
    pub joint_trace: &'a Trace,
    /// The name of the distance in that trace.
    pub distance_signal: &'a str,
    pub space: &'a Space,
    /// A line of text for each input and parameter.
    pub input_lines: Vec<String>,
}

/// The view of `conformance.html`.
#[derive(Serialize)]
struct ConformancePage<'a> {
    #[serde(flatten)]
    study: StudyPage,
    systems: &'a [String; 2],
    compared_outputs: String,
    plots: Option<ConformancePlots>,
}

#[derive(Serialize)]
struct ConformancePlots {
    outputs: Vec<Figure>,
    distance: Figure,
    inputs: Vec<Figure>,
    input_lines: Vec<String>,
    progress: Figure,
}

impl ConformanceResult {
    /// `distances` has the simulation count and the distance of each input.
    pub(crate) fn render_html(&self, distances: &[(usize, f64)], worst_input: Option<WorstInput>) -> String {
        let title = self.systems.join(" against ");
        let findings = iter::once(self.format_finding()).chain(self.describe_difference()).collect();
        let page = ConformancePage {
            study: StudyPage::new(title, &self.summary, self.get_verdict(), findings, Self::CAVEAT),
            systems: &self.systems,
            compared_outputs: self.format_outputs(),
            plots: worst_input.map(|worst_input| ConformancePlots {
                outputs: self.plot_outputs(&worst_input),
                distance: self.plot_distance(&worst_input),
                inputs: self.plot_inputs(&worst_input),
                input_lines: worst_input.input_lines,
                progress: self.plot_progress(distances),
            }),
        };
        render_template("conformance.html", &page)
    }

    /// A plot of both systems for each compared output, starting with the one that differs most.
    fn plot_outputs(&self, worst_input: &WorstInput) -> Vec<Figure> {
        let find_difference =
            |name: &str| self.difference.as_ref().filter(|difference| difference.output == name);
        let mut names: Vec<&String> = self.outputs.keys().collect();
        names.sort_by_key(|name| find_difference(name).is_none());
        let [first_trace, second_trace] = &worst_input.traces;
        let figures = names.into_iter().take(MAX_PLOTS_PER_KIND).map(|name| {
            let plot = Plot {
                series: vec![
                    create_series(SIDES[0], LineStyle::Solid, first_trace, name),
                    create_series(SIDES[1], LineStyle::Dashed, second_trace, name),
                ],
                markers: find_difference(name).into_iter().flat_map(create_markers).collect(),
                ..self.create_empty_plot(worst_input, name, "output")
            };
            plot.into_figure()
        });
        figures.collect()
    }

    fn plot_distance(&self, worst_input: &WorstInput) -> Figure {
        let limit = self.limit.map(|value| Limit { value, label: format!("<= {}", format_number(value)) });
        let plot = Plot {
            series: vec![create_series(
                "distance",
                LineStyle::Solid,
                worst_input.joint_trace,
                worst_input.distance_signal,
            )],
            limits: Vec::from_iter(limit),
            y_includes: vec![0.0],
            ..self.create_empty_plot(worst_input, "distance", "to the nearest sample of the other trace")
        };
        plot.into_figure()
    }

    fn plot_inputs(&self, worst_input: &WorstInput) -> Vec<Figure> {
        let figures = worst_input.space.inputs.iter().take(MAX_PLOTS_PER_KIND).map(|(name, input)| {
            let plot = Plot {
                series: vec![create_series(name, LineStyle::Solid, worst_input.joint_trace, name)],
                y_includes: vec![input.range.low, input.range.high],
                ..self.create_empty_plot(worst_input, name, "input")
            };
            plot.into_figure()
        });
        figures.collect()
    }

    fn plot_progress(&self, distances: &[(usize, f64)]) -> Figure {
        let running_maxima = distances.iter().scan(0.0, |max, &(simulation_count, distance)| {
            *max = distance.max(*max);
            Some((simulation_count, *max))
        });
        let series = vec![
            create_progress_series("greatest", LineStyle::Steps, &Vec::from_iter(running_maxima)),
            create_progress_series("each input", LineStyle::Dots, distances),
        ];
        plot_search("epsilon", &self.summary, series)
    }

    /// A plot over the horizon, shaded within `tau` of the largest difference.
    fn create_empty_plot(&self, worst_input: &WorstInput, title: &str, subtitle: &str) -> Plot {
        let horizon = worst_input.space.horizon();
        let shaded_interval = self.difference.as_ref().map(|difference| {
            let time = difference.times[difference.system_index];
            [(time - self.tau).max(0.0), (time + self.tau).min(horizon)]
        });
        Plot {
            title: title.into(),
            subtitle: subtitle.into(),
            x_max: horizon,
            shaded_interval,
            ..Plot::default()
        }
    }
}

fn create_series(label: &str, style: LineStyle, trace: &Trace, signal_name: &str) -> Series {
    Series::new(label, style, trace.time(), &trace.columns()[signal_name], MAX_BUCKETS)
}

fn create_markers(difference: &TraceDifference) -> [Marker; 2] {
    [0, 1].map(|index| Marker { x: difference.times[index], y: difference.values[index], is_violation: true })
}
