//! From a point on a path to decisions, which the simulator and the monitor must confirm.

use falsum_core::signal::{Rounding, Space, Trace};
use falsum_core::system::{Interrupt, System};
use falsum_stl::stl::Verdict;
use falsum_systems::equations::{EdgeId, ModeGraph, Model, ModelSystem, PathSegment};

use super::error::WitnessError;
use super::path::{PathPhase, SymbolicPath, Transition};
use super::query::ReachQuery;

/// The decision or fraction for a choice that does not matter.
const NEUTRAL_FRACTION: f64 = 0.5;

/// A simulated run that violates the requirement.
pub struct Witness {
    /// The jumps and ticks up to the violation. Their number is the witness's depth.
    pub steps: Vec<TimedStep>,
    /// The point of the search space that gives the run.
    pub decisions: Vec<f64>,
    /// The run's inputs, parameters and outputs.
    pub trace: Trace,
}

/// A jump or tick of a [`Witness`].
pub struct TimedStep {
    /// Its time, in seconds.
    pub time: f64,
    /// A description of each edge that is taken; empty for a tick.
    pub edges: Vec<String>,
}

/// Sums over the phases in which a free rate keeps one value.
#[derive(Clone, Default)]
struct RateTotals {
    integral: f64,
    duration: f64,
}

impl Witness {
    /// Simulates the run of `path` at `point`, and evaluates the requirement on it.
    pub(super) fn confirm(
        query: &ReachQuery,
        modes: &ModeGraph,
        path: &SymbolicPath,
        point: &[f64],
    ) -> Result<Self, WitnessError> {
        let space = query.space;
        let segments = build_segments(query.model, modes, path, point);
        let mut system = ModelSystem::new(query.model, Interrupt::default());
        let mut stimulus = space.create_stimulus(&convert_point(query, point));
        if !system.fit_decisions(&mut stimulus, &segments) {
            return Err(WitnessError::TooFewDecisions(segments.len()));
        }
        let decisions = convert_parameters(space, stimulus.parameters.values().copied().enumerate());

        let stimulus = space.create_stimulus(&decisions);
        let is_violation = |trace: &Trace| {
            query.formula.judge(trace).is_ok_and(|evaluation| evaluation.verdict == Verdict::Violated)
        };
        let trace =
            system.simulate(&stimulus, 0).ok().and_then(|outputs| stimulus.join_outputs(outputs).ok());
        let trace = trace.filter(is_violation).ok_or(WitnessError::NotViolated)?;

        let phases = path.phases.iter().filter(|phase| phase.transition.is_some());
        let steps = phases.map(|phase| TimedStep {
            // Adding zero turns -0 into 0.
            time: 0.0 + phase.end_time.evaluate_at(point),
            edges: get_edges(modes, phase).iter().map(|&edge| describe_edge(query.model, edge)).collect(),
        });
        Ok(Self { steps: steps.collect(), decisions, trace })
    }
}

/// The edges of the jump that ends `phase`, if one does.
fn get_edges<'a>(modes: &'a ModeGraph, phase: &PathPhase) -> &'a [EdgeId] {
    match phase.transition {
        Some(Transition::Jump(jump_index)) => &modes[phase.mode_index].jumps[jump_index].edges,
        Some(Transition::Tick) | None => &[],
    }
}

/// The phases of `path` at `point`. A free rate that holds through several phases gets their mean.
fn build_segments(model: &Model, modes: &ModeGraph, path: &SymbolicPath, point: &[f64]) -> Vec<PathSegment> {
    let mut segments = Vec::new();
    let mut rate_totals = vec![RateTotals::default(); model.free_rates.len()];
    for phase in path.phases.iter().rev() {
        for (totals, rate) in rate_totals.iter_mut().zip(&model.free_rates) {
            if rate.is_renewed_by(get_edges(modes, phase).iter().map(|edge| edge.automaton_index)) {
                *totals = RateTotals::default();
            }
        }
        for integral in &phase.rate_integrals {
            let totals = &mut rate_totals[integral.free_rate_index];
            totals.integral += integral.value.evaluate_at(point);
            totals.duration += phase.duration.evaluate_at(point);
        }
        let compute_mean = |totals: &RateTotals| {
            if totals.duration > 0.0 { totals.integral / totals.duration } else { NEUTRAL_FRACTION }
        };
        segments.push(PathSegment {
            jump_index: if let Some(Transition::Jump(index)) = phase.transition { Some(index) } else { None },
            end_time: phase.end_time.evaluate_at(point),
            rate_fractions: rate_totals.iter().map(compute_mean).collect(),
        });
    }
    segments.reverse();
    segments
}

/// The decisions for the parameters that the first variables of `point` give.
fn convert_point(query: &ReachQuery, point: &[f64]) -> Vec<f64> {
    let ranges = query.space.parameters.values().take(query.model.parameters.len()).enumerate();
    let free_ranges = ranges.filter(|(_, range)| !range.is_point());
    convert_parameters(
        query.space,
        free_ranges.zip(point).map(|((index, range), &fraction)| (index, range.denormalize(fraction))),
    )
}

/// The feasible decisions that are nearest to these values of the parameters, each given with its index.
fn convert_parameters(space: &Space, values: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let mut decisions = vec![NEUTRAL_FRACTION; space.dimension()];
    let offset = space.dimension() - space.parameters.len();
    for (index, value) in values {
        decisions[offset + index] =
            space.get_domain(space.inputs.len() + index).encode_value(value, Rounding::Nearest);
    }
    space.project_to_feasible(&mut decisions);
    decisions
}

fn describe_edge(model: &Model, id: EdgeId) -> String {
    let locations = &model.automata[id.automaton_index].locations;
    if let [location] = &locations[..] {
        return format!("{} edge {}", location.name, id.edge_index + 1).trim_start().to_string();
    }
    let edge = id.get_edge(model);
    let target = locations[edge.to].name.rsplit('.').next().unwrap_or_default();
    format!("{} -> {target}", locations[edge.from].name)
}
