//! The inputs and parameters of a simulation, one line each.

use crate::report::text::{format_count, format_number, format_significant, format_time};
use crate::signal::{Interpolation, Space};

/// An input with more breakpoints than this is described by its minimum and maximum.
const MAX_LISTED_BREAKPOINTS: usize = 6;
const VALUE_DIGITS: usize = 10;

/// What the names of an equation model's free choices have before their index.
const CHOICE_KINDS: [&str; 3] = [".edge", ".wait", ".rate"];

#[derive(Clone, Copy)]
struct Breakpoint {
    time: f64,
    value: f64,
}

/// One line for each searched input, followed by the lines of [`describe_parameters`].
pub fn describe_stimulus(space: &Space, decisions: &[f64]) -> Vec<String> {
    let stimulus = space.create_stimulus(decisions);
    let mut lines = Vec::new();
    for (index, ((name, input), block)) in space.inputs.iter().zip(space.iter_decision_blocks()).enumerate() {
        if space.is_fixed(index) {
            continue;
        }
        let is_piecewise_constant = input.interpolation == Interpolation::Constant;
        let points: Vec<Breakpoint> = if is_piecewise_constant {
            let samples = stimulus.time.iter().zip(&stimulus.inputs[name]);
            samples.map(|(&time, &value)| Breakpoint { time, value }).collect()
        } else {
            let values = decisions[block].iter().map(|&decision| input.range.denormalize(decision));
            input.knots().iter().zip(values).map(|(&time, value)| Breakpoint { time, value }).collect()
        };
        lines.push(describe_input(name, &points, is_piecewise_constant));
    }
    lines.extend(describe_parameters(space, decisions));
    lines
}

fn describe_input(name: &str, points: &[Breakpoint], is_piecewise_constant: bool) -> String {
    let breakpoints = remove_redundant_points(points, is_piecewise_constant);
    match breakpoints.len() {
        1 => format!("{name} = {} throughout", format_significant(breakpoints[0].value, VALUE_DIGITS)),
        ..=MAX_LISTED_BREAKPOINTS => {
            let preposition = if is_piecewise_constant { "from" } else { "at" };
            let format_point = |point: &Breakpoint| {
                format!(
                    "{} {preposition} {} s",
                    format_significant(point.value, VALUE_DIGITS),
                    format_time(point.time)
                )
            };
            format!("{name} = {}", breakpoints.iter().map(format_point).collect::<Vec<_>>().join(", "))
        }
        count => {
            let values = breakpoints.iter().map(|point| point.value);
            let min = values.clone().fold(f64::INFINITY, f64::min);
            let max = values.fold(f64::NEG_INFINITY, f64::max);
            format!(
                "{name}: {} from {} to {}",
                format_count(count, "value"),
                format_number(min),
                format_number(max)
            )
        }
    }
}

/// Keeps the start of each constant interval, and for an interpolated input also its end.
fn remove_redundant_points(points: &[Breakpoint], is_piecewise_constant: bool) -> Vec<Breakpoint> {
    let is_needed = |&index: &usize| {
        let differs_from =
            |other: usize| points.get(other).is_some_and(|point| point.value != points[index].value);
        index == 0 || differs_from(index - 1) || !is_piecewise_constant && differs_from(index + 1)
    };
    (0..points.len()).filter(is_needed).map(|index| points[index]).collect()
}

/// One line for each parameter of the simulator, or for each series of a model's free choices.
pub fn describe_parameters(space: &Space, decisions: &[f64]) -> Vec<String> {
    let switch_names: Vec<&String> = space.iter_switch_names().collect();
    let mut parameters: Vec<(String, f64)> =
        space.create_stimulus(decisions).parameters.into_iter().collect();
    parameters.retain(|(name, _)| !switch_names.contains(&name));
    parameters
        .chunk_by(|(name, _), (next_name, _)| is_next_choice(name, next_name))
        .map(describe_series)
        .collect()
}

fn describe_series(series: &[(String, f64)]) -> String {
    let mut values: Vec<f64> = series.iter().map(|(_, value)| *value).collect();
    if values.iter().all(|&value| value == values[0]) {
        values.truncate(1);
    }
    let values: Vec<String> =
        values.into_iter().map(|value| format_significant(value, VALUE_DIGITS)).collect();
    format!("{} = {}", format_series_name(series), values.join(", "))
}

/// Whether `next_name` follows `name` in a series of free choices, as `choice.edge2` follows `choice.edge1`.
pub fn is_next_choice(name: &str, next_name: &str) -> bool {
    CHOICE_KINDS.iter().any(|kind| increment_choice_index(name, kind).as_deref() == Some(next_name))
}

/// `None` if `name` is not that of a choice of this `kind`.
fn increment_choice_index(name: &str, kind: &str) -> Option<String> {
    let (owner, suffix) = name.rsplit_once(kind)?;
    // In a family, as in `x.rate1_3`, the member's index follows that of the choice.
    let (choice_index, member_suffix) = suffix.split_at(suffix.find('_').unwrap_or(suffix.len()));
    let next_index = u64::from(choice_index.parse::<u32>().ok()?) + 1;
    Some(format!("{owner}{kind}{next_index}{member_suffix}"))
}

/// `FIRST to LAST` for a non-empty `series` of named items, or the name of its only item.
pub fn format_series_name<T>(series: &[(String, T)]) -> String {
    match series {
        [(first_name, _), .., (last_name, _)] => format!("{first_name} to {last_name}"),
        _ => series[0].0.clone(),
    }
}
