//! Robustness over a zonotope, as a circuit of minima and maxima of affine functions of its factors.

use super::Objective;
use super::piecewise::{Extremum, LinearTerm, PiecewiseLinear};
use super::zonotope::Zonotope;
use falsum_stl::stl::{Op, Step};

/// A formula whose windows have more operands than this in total is too large for the MILP solver.
const MAX_OPERAND_COUNT: usize = 2_000_000;

/// Gates in order of evaluation. Each literal at each step occurs once, however many gates read it.
pub(super) struct Circuit {
    pub gates: Vec<Gate>,
    /// The index of the output gate.
    pub root: usize,
}

pub(super) struct Gate {
    pub kind: GateKind,
    /// The bounds of its value over the zonotope.
    pub low: f64,
    pub high: f64,
}

pub(super) enum GateKind {
    /// `constant + coefficients . factors`.
    Affine { constant: f64, coefficients: Vec<f64> },
    /// The minimum or maximum of the gates with these indices.
    Extremum(Extremum, Vec<usize>),
}

impl Circuit {
    /// Returns `None` if `objective` is not piecewise linear, is too large, or overflows.
    pub fn new(objective: &Objective, zonotope: &Zonotope) -> Option<Self> {
        let plan = &objective.formula.plan;
        let operand_count: usize =
            plan.steps.iter().flat_map(|step| &step.spans).map(|span| span.range().len()).sum();
        if operand_count > MAX_OPERAND_COUNT
            || !objective.acquisition.is_robustness()
            || objective.margin_weight > 0.0
        {
            return None;
        }
        let mut builder = CircuitBuilder { objective, zonotope, gates: Vec::new() };
        // The value beyond the horizon is the empty minimum, which is infinite.
        let unknown = builder.add_extremum(Extremum::Min, Vec::new());
        let mut literal_index = 0;
        // For each step of the plan, its gate at each of its samples.
        let mut step_gates: Vec<Vec<usize>> = Vec::new();
        for step in &plan.steps {
            let gates = if let Op::Literal(_) = step.op {
                let mut gates = builder.add_literal(literal_index)?;
                gates.resize(step.samples.len(), unknown);
                literal_index += 1;
                gates
            } else {
                let get_gate = |operand: usize, sample: usize| {
                    step_gates[operand][sample - plan.steps[operand].samples.start]
                };
                step.samples
                    .clone()
                    .map(|sample| builder.add_operator(step, sample, unknown, get_gate))
                    .collect()
            };
            step_gates.push(gates);
        }
        Some(Self { gates: builder.gates, root: step_gates.pop()?[0] })
    }

    /// Returns the circuit's value at `factors`.
    pub fn evaluate_at(&self, factors: &[f64]) -> f64 {
        let mut values: Vec<f64> = Vec::with_capacity(self.gates.len());
        for gate in &self.gates {
            values.push(match &gate.kind {
                GateKind::Affine { constant, coefficients } => {
                    let products =
                        coefficients.iter().zip(factors).map(|(coefficient, factor)| coefficient * factor);
                    constant + products.sum::<f64>()
                }
                GateKind::Extremum(extremum, operands) => {
                    extremum.reduce_values(operands.iter().map(|&operand| values[operand]))
                }
            });
        }
        values[self.root]
    }
}

/// Each `add_*` method returns the index of the gate that holds the result.
struct CircuitBuilder<'a> {
    objective: &'a Objective<'a>,
    zonotope: &'a Zonotope,
    gates: Vec<Gate>,
}

impl CircuitBuilder<'_> {
    /// Adds the operator of `step` at `sample`. `get_gate(operand, sample)` returns an operand's gate, and
    /// `unknown` is the gate for values beyond the horizon.
    fn add_operator(
        &mut self,
        step: &Step,
        sample: usize,
        unknown: usize,
        get_gate: impl Fn(usize, usize) -> usize,
    ) -> usize {
        let get_window = || step.spans[sample - step.samples.start].range();
        let beyond_horizon = (sample >= step.known_end).then_some(unknown);
        match step.op {
            Op::Literal(_) => unreachable!("a literal is not an operator"),
            Op::Junction { is_min: all, ref operands } => {
                let gates = operands.iter().map(|&operand| get_gate(operand, sample));
                self.add_extremum(Extremum::from_conjunction(all), gates.collect())
            }
            Op::Window { is_min: all, operand } => {
                let gates = get_window().map(|sample| get_gate(operand, sample)).chain(beyond_horizon);
                self.add_extremum(Extremum::from_conjunction(all), gates.collect())
            }
            Op::Until { is_min: all, is_past: past, left, right } => {
                let extremum = Extremum::from_conjunction(all);
                let far_to_near: Vec<usize> =
                    if past { get_window().collect() } else { get_window().rev().collect() };
                let mut result = beyond_horizon.unwrap_or_else(|| self.add_extremum(extremum, Vec::new()));
                for sample in far_to_near {
                    let continued =
                        self.add_extremum(extremum.to_dual(), vec![get_gate(left, sample), result]);
                    result = self.add_extremum(extremum, vec![get_gate(right, sample), continued]);
                }
                result
            }
        }
    }

    /// Adds the literal with index `literal_index` at each of its steps.
    fn add_literal(&mut self, literal_index: usize) -> Option<Vec<usize>> {
        let formula = self.objective.formula;
        let range = &formula.literals[literal_index];
        let predicate = &formula.formula.predicates()[range.literal.predicate];
        let offset = self.objective.error_model.get_constant_offset(literal_index)?;
        let function = PiecewiseLinear::from_predicate(&predicate.margin, predicate.relation)?
            .multiply_by(range.literal.sign() / formula.scales[range.literal.predicate])
            .add_function(&PiecewiseLinear::from_constant(offset.into()));
        range.steps.clone().map(|step| self.add_function(&function, step)).collect()
    }

    fn add_function(&mut self, function: &PiecewiseLinear, step: usize) -> Option<usize> {
        match function {
            PiecewiseLinear::Affine { constant, terms } => self.add_affine(*constant, terms, step),
            PiecewiseLinear::Extremum(extremum, operands) => {
                let gates =
                    operands.iter().map(|operand| self.add_function(operand, step)).collect::<Option<_>>()?;
                Some(self.add_extremum(*extremum, gates))
            }
        }
    }

    /// Substitutes the zonotope at `step` for the signal references in `terms`. Returns `None` on overflow.
    fn add_affine(&mut self, mut constant: f64, terms: &[LinearTerm], step: usize) -> Option<usize> {
        let formula = self.objective.formula;
        let layout = &self.objective.model.layout;
        let mut coefficients = vec![0.0; self.zonotope.region.dimension()];
        for term in terms {
            let signal = layout.find_signal(formula.columns[term.reference]);
            let source_step = formula.plan.get_source_index(term.reference, step);
            let standardizer = layout.standardizers[signal];
            let center =
                standardizer.center + standardizer.spread * self.zonotope.get_center(source_step, signal);
            constant += term.coefficient * center;
            for (coefficient, generator) in
                coefficients.iter_mut().zip(self.zonotope.iter_coefficients(source_step, signal))
            {
                *coefficient += term.coefficient * standardizer.spread * generator;
            }
        }
        let radius: f64 = coefficients.iter().map(|coefficient| coefficient.abs()).sum();
        let kind = GateKind::Affine { constant, coefficients };
        self.gates.push(Gate { kind, low: constant - radius, high: constant + radius });
        (constant + radius).is_finite().then_some(self.gates.len() - 1)
    }

    /// Adds a minimum or maximum, without the operands that can never determine it.
    fn add_extremum(&mut self, extremum: Extremum, mut operands: Vec<usize>) -> usize {
        let low = extremum.reduce_values(operands.iter().map(|&operand| self.gates[operand].low));
        let high = extremum.reduce_values(operands.iter().map(|&operand| self.gates[operand].high));
        operands.retain(|&operand| match extremum {
            Extremum::Min => self.gates[operand].low <= high,
            Extremum::Max => self.gates[operand].high >= low,
        });
        if let [only_operand] = operands[..] {
            return only_operand;
        }
        self.gates.push(Gate { kind: GateKind::Extremum(extremum, operands), low, high });
        self.gates.len() - 1
    }
}
