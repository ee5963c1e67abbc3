//! The MILP encoding of one alternative of a circuit.
//!
//! It minimises one variable `r`, and gives each gate an indicator of "its value is at most `r`": a maximum
//! needs that of all its operands, a minimum that of one. Only the affine gates under a minimum need a binary
//! variable, whose big-M comes from the zonotope's interval hull.

use std::collections::BTreeSet;

use good_lp::{Constraint, Expression, ProblemVariables, SolverModel, Variable, variable};

use super::circuit::{Circuit, GateKind};
use super::piecewise::Extremum;

/// Improvements below this fraction of the range of `r` are ignored.
const MIN_RELATIVE_IMPROVEMENT: f64 = 1e-6;
/// One unit of work is a pass over this many entries of the constraint matrix.
const ENTRIES_PER_WORK_UNIT: usize = 16;
/// A subproblem is skipped if its first relaxation would take more than this multiple of its work limit.
const MAX_RELAXATION_WORK_RATIO: usize = 4;

/// The minimisation of the maximum of the required gates.
pub(super) struct Subproblem {
    pub circuit_index: usize,
    pub lower_bound: f64,
    required_gates: Vec<usize>,
}

pub(super) struct SubproblemResult {
    /// The best factors found below the cutoff, if any.
    pub factors: Option<Vec<f64>>,
    pub used_work: usize,
}

/// Whether a gate's value must be at most `r`.
#[derive(Clone, Copy, PartialEq)]
enum GateRole {
    Unused,
    Optional,
    Required,
}

/// Returns one subproblem for each operand of the widest outermost minimum.
pub(super) fn split_circuit(circuit_index: usize, circuit: &Circuit) -> Vec<Subproblem> {
    let mut common_gates = flatten_operands(circuit, circuit.root, Extremum::Max);
    let widest_minimum = common_gates
        .iter()
        .map(|&gate| flatten_operands(circuit, gate, Extremum::Min))
        .enumerate()
        .max_by_key(|(_, alternatives)| alternatives.len());
    let Some((index, alternatives)) = widest_minimum else { return Vec::new() };
    common_gates.remove(index);
    let create_subproblem = |alternative: usize| {
        let required_gates = [&common_gates[..], &[alternative]].concat();
        let lower_bound = required_gates.iter().map(|&gate| circuit.gates[gate].low).fold(f64::MIN, f64::max);
        Subproblem { circuit_index, lower_bound, required_gates }
    };
    alternatives.into_iter().map(create_subproblem).collect()
}

/// Returns the gates of which `gate` is the `extremum`, looking through nested gates of that kind.
fn flatten_operands(circuit: &Circuit, gate: usize, extremum: Extremum) -> Vec<usize> {
    let mut unvisited = BTreeSet::from([gate]);
    let mut leaves = Vec::new();
    while let Some(gate) = unvisited.pop_last() {
        match &circuit.gates[gate].kind {
            GateKind::Extremum(kind, operands) if *kind == extremum => unvisited.extend(operands),
            _ => leaves.push(gate),
        }
    }
    leaves
}

impl Subproblem {
    /// Searches for factors whose value is below `cutoff`. The MILP's variables are the factors times `signs`.
    pub fn solve_below(
        &self,
        circuit: &Circuit,
        signs: &[f64],
        cutoff: f64,
        max_work: usize,
    ) -> SubproblemResult {
        let upper_bound =
            self.required_gates.iter().map(|&gate| circuit.gates[gate].high).fold(f64::MIN, f64::max);
        let value_range = upper_bound.min(cutoff) - self.lower_bound;
        if !(value_range > 0.0 && value_range.is_finite()) {
            return SubproblemResult { factors: None, used_work: 1 };
        }
        let mut encoding = Encoding::new(signs, self.lower_bound, value_range);
        encoding.add_gates(circuit, &self.assign_roles(circuit, cutoff));
        let Encoding { variables, objective, constraints, .. } = encoding;

        // A node costs about one pass over the constraints, and the first relaxation one node for each pivot.
        let node_work =
            constraints.len().max(1) * (signs.len() + constraints.len()).div_ceil(ENTRIES_PER_WORK_UNIT);
        let relaxation_work = node_work * constraints.len().min(signs.len());
        if relaxation_work > MAX_RELAXATION_WORK_RATIO * max_work {
            return SubproblemResult { factors: None, used_work: node_work };
        }
        let model = variables.minimise(objective).using(good_lp::microlp).with_all(constraints);
        let mut options = microlp::SolveOptions::default();
        options.node_limit = Some((max_work / node_work).max(1) as u64);
        let Ok(outcome) = model.as_inner().solve_with(options) else {
            return SubproblemResult { factors: None, used_work: relaxation_work };
        };
        let used_work = relaxation_work + node_work * outcome.stats().nodes_solved as usize;
        let solution = outcome.into_solution().ok();
        let factors = solution
            .map(|solution| solution.iter().zip(signs).map(|((_, value), sign)| value * sign).collect());
        SubproblemResult { factors, used_work }
    }

    /// Returns the role of each gate, for `r` between the lower bound and `cutoff`.
    fn assign_roles(&self, circuit: &Circuit, cutoff: f64) -> Vec<GateRole> {
        let mut roles = vec![GateRole::Unused; circuit.gates.len()];
        for &gate in &self.required_gates {
            roles[gate] = GateRole::Required;
        }
        for (index, gate) in circuit.gates.iter().enumerate().rev() {
            // A gate that is never above the lower bound needs no constraint.
            if gate.high <= self.lower_bound {
                roles[index] = GateRole::Unused;
            }
            let GateKind::Extremum(extremum, operands) = &gate.kind else { continue };
            let operand_role = match (roles[index], extremum) {
                (GateRole::Unused, _) => continue,
                (role, Extremum::Max) => role,
                (_, Extremum::Min) => GateRole::Optional,
            };
            for &operand in operands {
                if circuit.gates[operand].low < cutoff && roles[operand] != GateRole::Required {
                    roles[operand] = operand_role;
                }
            }
        }
        roles
    }
}

/// The variables and constraints of a subproblem. Values are measured from `lower_bound`, in units of
/// `value_range`, so that `r` lies in [0, 1].
struct Encoding<'a> {
    variables: ProblemVariables,
    constraints: Vec<Constraint>,
    /// The variable `r`.
    objective: Variable,
    factors: Vec<Variable>,
    signs: &'a [f64],
    lower_bound: f64,
    value_range: f64,
}

impl<'a> Encoding<'a> {
    fn new(signs: &'a [f64], lower_bound: f64, value_range: f64) -> Self {
        let mut variables = ProblemVariables::new();
        let factors = variables.add_vector(variable().bounds(-1..=1), signs.len());
        let objective = variables.add(variable().bounds(0.0..=1.0 - MIN_RELATIVE_IMPROVEMENT));
        Self { variables, constraints: Vec::new(), objective, factors, signs, lower_bound, value_range }
    }

    fn add_gates(&mut self, circuit: &Circuit, roles: &[GateRole]) {
        let mut indicators: Vec<Expression> = Vec::new();
        for (gate, &role) in circuit.gates.iter().zip(roles) {
            let indicator: Expression = match (role, &gate.kind) {
                (GateRole::Unused, _) => f64::from(gate.high <= self.lower_bound).into(),
                (GateRole::Required, _) => 1.0.into(),
                (GateRole::Optional, GateKind::Affine { .. }) => {
                    self.variables.add(variable().binary()).into()
                }
                (GateRole::Optional, _) => self.variables.add(variable().bounds(0..=1)).into(),
            };
            match (role, &gate.kind) {
                (GateRole::Unused, _) | (GateRole::Required, GateKind::Extremum(Extremum::Max, _)) => {}
                (_, GateKind::Affine { constant, coefficients }) => {
                    let value = self.build_affine_expression(*constant, coefficients);
                    let big_m = (gate.high - self.lower_bound) / self.value_range;
                    self.constraints.push(value.leq(self.objective + (1.0 - indicator.clone()) * big_m));
                }
                (_, GateKind::Extremum(Extremum::Min, operands)) => {
                    let sum: Expression = operands.iter().map(|&operand| &indicators[operand]).sum();
                    self.constraints.push(indicator.clone().leq(sum));
                }
                (_, GateKind::Extremum(Extremum::Max, operands)) => {
                    for &operand in operands.iter().filter(|&&operand| roles[operand] == GateRole::Optional) {
                        self.constraints.push(indicator.clone().leq(&indicators[operand]));
                    }
                }
            }
            indicators.push(indicator);
        }
    }

    fn build_affine_expression(&self, constant: f64, coefficients: &[f64]) -> Expression {
        let linear_part: Expression = (0..coefficients.len())
            .filter(|&index| coefficients[index] != 0.0)
            .map(|index| coefficients[index] * self.signs[index] / self.value_range * self.factors[index])
            .sum();
        linear_part + (constant - self.lower_bound) / self.value_range
    }
}
