//! The estimated fraction of violating inputs, and a treemap of the partition that it is computed from.

use serde::Serialize;

use crate::report::terminal::format_volume;
use crate::report::text::{format_count, format_percent, format_significant};
use crate::strategy::{Subregion, SubregionClass, ViolatingVolume};

const MAP_WIDTH: f64 = 560.0;
const MAP_HEIGHT: f64 = 360.0;

/// Of more subregions than this, the largest are drawn.
const MAX_RECTANGLES: usize = 1_000;

/// The argument of the macro `partition` in `partition.html`.
#[derive(Serialize)]
pub struct PartitionView {
    summary_lines: [String; 2],
    width: f64,
    height: f64,
    /// The variables that were split on the path to the smallest subregion. If there are none, no map is drawn.
    split_variables: Vec<String>,
    rectangles: Vec<Rectangle>,
}

/// A subregion, in SVG coordinates.
#[derive(Serialize)]
struct Rectangle {
    class: &'static str,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    tooltip_lines: Vec<String>,
}

impl PartitionView {
    pub fn new(volume: &ViolatingVolume) -> Self {
        let mut subregions: Vec<&Subregion> = volume.subregions.iter().collect();
        subregions.sort_by_key(|subregion| subregion.path.len());
        let split_variables: Vec<String> =
            subregions.last().iter().flat_map(|smallest| smallest.ranges.keys().cloned()).collect();
        let is_two_dimensional = split_variables.len() > 1;
        let rectangles = subregions
            .iter()
            .take(MAX_RECTANGLES)
            .map(|subregion| Rectangle::new(subregion, is_two_dimensional));
        Self {
            summary_lines: format_volume(volume),
            width: MAP_WIDTH,
            height: MAP_HEIGHT,
            split_variables,
            rectangles: rectangles.collect(),
        }
    }
}

impl Rectangle {
    /// Each digit of the subregion's path selects a half: of the width, or if the map `is_two_dimensional`,
    /// alternately of the width and of the height.
    fn new(subregion: &Subregion, is_two_dimensional: bool) -> Self {
        let class = match subregion.class {
            SubregionClass::Safe => "safe",
            SubregionClass::Violating => "violating",
            SubregionClass::Open => "open",
        };
        let tooltip_lines = format_tooltip(subregion, class);
        let mut rectangle =
            Self { class, x: 0.0, y: 0.0, width: MAP_WIDTH, height: MAP_HEIGHT, tooltip_lines };
        for (depth, digit) in subregion.path.chars().enumerate() {
            let is_upper_half = digit == '1';
            if is_two_dimensional && depth % 2 == 1 {
                rectangle.height /= 2.0;
                // The y axis of SVG points down.
                rectangle.y += if is_upper_half { 0.0 } else { rectangle.height };
            } else {
                rectangle.width /= 2.0;
                rectangle.x += if is_upper_half { rectangle.width } else { 0.0 };
            }
        }
        rectangle
    }
}

fn format_tooltip(subregion: &Subregion, class: &str) -> Vec<String> {
    let samples = format_count(subregion.sample_count, "sample");
    let mut lines =
        vec![format!("{class}: {samples}, about {} violating", format_percent(subregion.violating_fraction))];
    for (name, &[low, high]) in &subregion.ranges {
        lines.push(format!("{name} from {} to {}", format_significant(low, 4), format_significant(high, 4)));
    }
    lines
}
