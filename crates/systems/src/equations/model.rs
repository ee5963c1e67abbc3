//! A model as data, with its families expanded and its names resolved to slots.

use std::collections::BTreeSet;
use std::sync::Arc;

use falsum_core::signal::Range;
use falsum_stl::expr::{Affine, Expr};
use falsum_stl::stl::{Formula, Node};
use indexmap::IndexMap;

use super::boundary::Boundaries;
use super::condition::{Atom, Conjunction};
use super::random::RandomDraw;

/// The slot of the time.
pub const TIME: usize = 0;

/// A last step that is shorter than the others by more than this fraction does not end with a tick.
const STEP_TOLERANCE: f64 = 1e-6;

/// A model file, checked against its problem.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The name of each slot.
    pub slot_names: Vec<String>,
    /// The constants, which the problem's formulas may use too.
    pub constants: IndexMap<String, f64>,
    /// The slot of each of the problem's inputs, in the problem's order.
    pub inputs: IndexMap<String, usize>,
    /// The slot of each of the problem's parameters, in the problem's order. The model's decisions are parameters.
    pub parameters: IndexMap<String, usize>,
    /// The expression of each output, in terms of slots.
    pub outputs: IndexMap<String, Expr>,
    /// Executed in sequence at the start.
    pub initial: Vec<Assignment>,
    /// Executed in sequence at the start and after each tick.
    pub noise: Vec<Assignment>,
    /// The automata of the network.
    pub automata: Vec<Automaton>,
    /// The number of samples from one tick to the next, if there are updates or noise.
    pub tick_stride: Option<usize>,
    /// The slots of the decisions on which edge is taken; empty if there is no such choice.
    pub edge_decisions: Vec<usize>,
    /// Whether the edge decisions choose only among edges that are forced at the same instant.
    pub chooses_only_ties: bool,
    /// The slots of the decisions on when an edge is taken; empty if there is no such choice.
    pub wait_decisions: Vec<usize>,
    /// The variables whose rate lies in an interval.
    pub free_rates: Vec<FreeRate>,
    /// The slot and range of each decision that is the initial value of a variable without a flow.
    pub offset_decisions: Vec<(usize, Range)>,
    /// Whether any assignment draws a random value.
    pub is_random: bool,
    /// Whether a run that blocks or is Zeno terminates normally, and not with a failure.
    pub may_halt: bool,
    /// The solver's relative tolerance.
    pub tolerance: f64,
    /// Between jumps, the linear comparisons of the requirements change only where one of these is 0.
    pub requirement_margins: Vec<Affine>,
    /// Where the comparisons of the requirements change, nonlinear ones included, for the phases that need a solver.
    pub requirement_boundaries: Boundaries,
    /// The times at which the requirements' outermost windows begin and end.
    pub window_ends: Vec<f64>,
}

/// One hybrid automaton of a network.
#[derive(Clone, Debug)]
pub struct Automaton {
    /// The first location is the initial one.
    pub locations: Vec<Location>,
    /// The edges, in the order of the file.
    pub edges: Vec<Edge>,
}

/// A discrete state of an automaton.
#[derive(Clone, Debug, Default)]
pub struct Location {
    /// Its name in messages; empty for a model's only location.
    pub name: String,
    /// The time derivatives that are not 0.
    pub flows: Vec<Arc<Flow>>,
    /// Executed simultaneously at each tick.
    pub updates: Vec<Arc<Assignment>>,
    /// Time passes only while this holds.
    pub invariant: Conjunction,
    /// Executed on entry, to set the deadlines of the edges that have a delay.
    pub timers: Vec<Arc<Assignment>>,
}

/// A transition between two locations of an automaton.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The index of the source location.
    pub from: usize,
    /// The index of the target location.
    pub to: usize,
    /// Edges of different automata with the same label are taken together.
    pub label: Option<usize>,
    /// The edge is enabled if any of these holds.
    pub guard: Vec<Conjunction>,
    /// Executed simultaneously. They include those of the locations' signals.
    pub resets: Vec<Arc<Assignment>>,
    /// Whether the edge is taken as soon as it is enabled.
    pub urgent: bool,
}

/// A new value for a slot.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The slot that is written.
    pub slot: usize,
    /// Drawn in sequence, into temporaries that `value` reads.
    pub draws: Vec<RandomDraw>,
    /// The value, in terms of slots.
    pub value: Expr,
}

/// The time derivative of a variable.
#[derive(Debug)]
pub struct Flow {
    /// The variable's slot.
    pub slot: usize,
    /// The derivative. A free rate reads its [`FreeRate::fraction_slot`].
    pub rate: Expr,
    /// The bounds of a free rate.
    pub interval: Option<RateInterval>,
}

/// The interval from which the search chooses a rate.
#[derive(Debug)]
pub struct RateInterval {
    /// The lower and the upper bound.
    pub bounds: [Expr; 2],
    /// The index in [`Model::free_rates`].
    pub free_rate_index: usize,
}

/// A variable whose rate lies in an interval, in at least one location.
#[derive(Clone, Debug)]
pub struct FreeRate {
    /// The variable's slot.
    pub slot: usize,
    /// The slot that holds the rate's current position in its interval, from 0 to 1.
    pub fraction_slot: usize,
    /// The slots of the decisions that choose the rate.
    pub decisions: Vec<usize>,
    /// The only automaton after whose jumps the rate is chosen again; `None` for every jump and tick.
    pub owner: Option<usize>,
}

impl Assignment {
    /// A deterministic assignment.
    pub fn new(slot: usize, value: Expr) -> Self {
        Self { slot, draws: Vec::new(), value }
    }

    /// The slots that its value and its draws read.
    pub fn iter_read_slots(&self) -> impl Iterator<Item = usize> {
        self.draws.iter().flat_map(|draw| &draw.arguments).chain([&self.value]).flat_map(Expr::iter_variables)
    }
}

impl FreeRate {
    /// Whether the rate is chosen again after a step that the `automata` take part in. A tick has none.
    pub fn is_renewed_by(&self, mut automata: impl Iterator<Item = usize>) -> bool {
        self.owner.is_none_or(|owner| automata.any(|automaton| automaton == owner))
    }
}

impl Automaton {
    fn iter_flows(&self) -> impl Iterator<Item = &Arc<Flow>> {
        self.locations.iter().flat_map(|location| &location.flows)
    }

    /// Its updates, timers and resets.
    pub fn iter_assignments(&self) -> impl Iterator<Item = &Arc<Assignment>> {
        let in_locations =
            self.locations.iter().flat_map(|location| location.updates.iter().chain(&location.timers));
        in_locations.chain(self.edges.iter().flat_map(|edge| &edge.resets))
    }

    /// The atoms of its invariants.
    pub fn iter_invariant_atoms(&self) -> impl Iterator<Item = &Arc<Atom>> {
        self.locations.iter().flat_map(|location| &location.invariant)
    }

    /// The atoms of its invariants and guards.
    pub fn iter_atoms(&self) -> impl Iterator<Item = &Arc<Atom>> {
        self.iter_invariant_atoms().chain(self.edges.iter().flat_map(|edge| edge.guard.iter().flatten()))
    }

    /// The labels of its edges, with repetitions.
    pub fn iter_labels(&self) -> impl Iterator<Item = usize> {
        self.edges.iter().filter_map(|edge| edge.label)
    }

    /// The slots that its flows and assignments write, with repetitions.
    pub fn iter_written_slots(&self) -> impl Iterator<Item = usize> {
        let assigned_slots = self.iter_assignments().map(|assignment| assignment.slot);
        self.iter_flows().map(|flow| flow.slot).chain(assigned_slots)
    }

    /// The slots that it reads or writes.
    pub fn collect_slots(&self) -> BTreeSet<usize> {
        self.iter_flows()
            .flat_map(|flow| flow.rate.iter_variables())
            .chain(self.iter_assignments().flat_map(|assignment| assignment.iter_read_slots()))
            .chain(self.iter_atoms().flat_map(|atom| atom.iter_slots()))
            .chain(self.iter_written_slots())
            .collect()
    }
}

impl Model {
    /// The locations of all automata.
    pub fn iter_locations(&self) -> impl Iterator<Item = &Location> {
        self.automata.iter().flat_map(|automaton| &automaton.locations)
    }

    /// The flows of all locations.
    pub fn iter_flows(&self) -> impl Iterator<Item = &Arc<Flow>> {
        self.automata.iter().flat_map(Automaton::iter_flows)
    }

    /// The assignments that a run begins with, in the order of execution.
    pub fn iter_start_assignments(&self) -> impl Iterator<Item = &Assignment> {
        let timers = self.automata.iter().flat_map(|automaton| &automaton.locations[0].timers);
        self.initial.iter().chain(&self.noise).chain(timers.map(Arc::as_ref))
    }

    /// Whether updates and noise are due at `timestamps[sample_index]`.
    pub fn is_tick(&self, timestamps: &[f64], sample_index: usize) -> bool {
        self.tick_stride.is_some_and(|stride| sample_index.is_multiple_of(stride))
            && timestamps[sample_index] - timestamps[sample_index - 1]
                > (1.0 - STEP_TOLERANCE) * timestamps[1]
    }

    /// An expression of `formula` in terms of slots; `None` if it reads another time or a switching time.
    pub fn translate_expression(&self, formula: &Formula, expression: &Expr) -> Option<Expr> {
        let translate_signal = |index: usize| {
            let reference = Some(&formula.readings()[index]).filter(|reference| reference.shift == 0.0)?;
            let slot = self.inputs.get(&reference.signal).or(self.parameters.get(&reference.signal));
            slot.map(|&slot| Expr::variable(slot)).or_else(|| self.outputs.get(&reference.signal).cloned())
        };
        let signals: IndexMap<usize, Expr> = expression
            .iter_variables()
            .map(|index| Some((index, translate_signal(index)?)))
            .collect::<Option<_>>()?;
        Some(expression.substitute_variables(|index| signals[&index].clone()))
    }

    /// Makes the traces have the extra samples that are needed to evaluate `formula` between timestamps.
    pub fn add_requirement(&mut self, formula: &Formula) {
        let moving_slots: BTreeSet<usize> = self.iter_flows().map(|flow| flow.slot).chain([TIME]).collect();
        let is_moving = |margin: &Affine| margin.weights.iter().any(|(slot, _)| moving_slots.contains(slot));
        for predicate in formula.predicates() {
            let Some(margin) = self.translate_expression(formula, &predicate.margin) else { continue };
            if let Some(piecewise) = margin.to_piecewise_affine() {
                self.requirement_margins.extend(piecewise.iter_max_min_groups().flatten().filter(is_moving));
            }
            self.requirement_boundaries.add_margin(margin, &|slot| moving_slots.contains(&slot));
        }
        for node in formula.find_conjuncts() {
            if let Node::Always(window, _) | Node::Eventually(window, _) = formula.nodes()[node] {
                self.window_ends
                    .extend([window.lower, window.upper].into_iter().filter(|end| end.is_normal()));
            }
        }
    }

    /// Undoes every [`Model::add_requirement`].
    pub fn ignore_requirements(&mut self) {
        self.requirement_margins.clear();
        self.requirement_boundaries = Boundaries::default();
        self.window_ends.clear();
    }
}
