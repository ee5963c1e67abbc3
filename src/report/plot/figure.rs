//! A plot, and the `<figure>` element that carries it in a page.

use std::ops::Range;

use serde::Serialize;

use super::series::Series;

/// The input of `PlotDrawing` in `assets/plot/drawing.js`.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plot {
    pub title: String,
    /// Follows the title in the caption.
    #[serde(skip)]
    pub subtitle: String,
    /// Whether it is a row of the formula's tree: low, with no caption, and filled to 0.
    pub is_sparkline: bool,
    pub x_axis: HorizontalAxis,
    pub x_min: f64,
    pub x_max: f64,
    /// Values that the vertical axis includes besides those of the `series` and `limits`.
    pub y_includes: Vec<f64>,
    pub series: Vec<Series>,
    pub limits: Vec<Limit>,
    pub markers: Vec<Marker>,
    /// The horizontal interval that is shaded as violating.
    pub shaded_interval: Option<[f64; 2]>,
    /// The vertices of a polygon that is shaded as violating.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shaded_polygon: Vec<[f64; 2]>,
    /// The plot is dimmed outside this horizontal interval.
    pub focus_interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum HorizontalAxis {
    #[default]
    Time,
    Simulations,
    Variable {
        name: String,
    },
}

/// A labelled horizontal line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Limit {
    pub value: f64,
    pub label: String,
}

/// A highlighted point.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Marker {
    pub x: f64,
    pub y: f64,
    pub is_violation: bool,
}

/// An element of the argument of the macro `figures` in `components.html`.
#[derive(Serialize)]
pub struct Figure {
    title: String,
    subtitle: String,
    has_caption: bool,
    plot_json: String,
}

impl Plot {
    /// An empty plot from the first to the last of the `timestamps`.
    pub fn over_time(title: &str, timestamps: &[f64]) -> Self {
        let [x_min, x_max] = Self::get_time_interval(timestamps, &(0..timestamps.len()));
        Self { title: title.into(), x_min, x_max, ..Self::default() }
    }

    /// An empty plot over the simulation counts from `x_min` to `x_max`.
    pub fn over_simulations(title: &str, x_min: f64, x_max: f64) -> Self {
        Self {
            title: title.into(),
            subtitle: "against simulations".into(),
            x_axis: HorizontalAxis::Simulations,
            x_min,
            x_max,
            ..Self::default()
        }
    }

    /// The first and the last timestamp of a non-empty range of `samples`.
    pub fn get_time_interval(timestamps: &[f64], samples: &Range<usize>) -> [f64; 2] {
        [timestamps[samples.start], timestamps[samples.end - 1]]
    }

    pub fn into_figure(self) -> Figure {
        Figure {
            plot_json: serde_json::to_string(&self).expect("a plot is valid JSON"),
            title: self.title,
            subtitle: self.subtitle,
            has_caption: !self.is_sparkline,
        }
    }
}
