//! Finds a point that satisfies a path's constraints: disjunctions by case splitting, each case by a linear program.

use std::collections::hash_map::{Entry, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use falsum_stl::expr::Affine;
use good_lp::{Expression, ProblemVariables, ResolutionError, Solution, SolverModel, variable};
use indexmap::IndexSet;

use super::budget::WorkBudget;
use super::constraint::{Inequality, MAX_ROUNDING_ERROR, PathConstraint, PathVariable};
use super::error::UndecidedReason;

/// The linear solver would ignore a smaller weight, so its term is replaced by its upper bound.
const MIN_WEIGHT: f64 = 1e-7;

/// An inequality is active at a solution if its margin is below this fraction of the magnitude of its terms.
const ACTIVE_TOLERANCE: f64 = 1e-9;

const MAX_CACHED_SOLUTIONS: usize = 200_000;

/// Values of a path's variables that satisfy its constraints.
pub(super) struct FeasiblePoint {
    pub values: Vec<f64>,
    /// Whether a strict inequality holds by no more than a rounding error, so that only a simulation can tell.
    pub is_marginal: bool,
}

/// The constraints that remain after a choice among the alternatives of some disjunctions.
#[derive(Clone, Default)]
struct SplitCase<'a> {
    inequalities: Vec<&'a Inequality>,
    /// The disjunctions that are not yet split.
    disjunctions: Vec<&'a [PathConstraint]>,
    is_marginal: bool,
}

/// A conjunction of inequalities, as a linear program.
struct LinearProgram<'a> {
    variables: &'a [PathVariable],
    inequalities: &'a [&'a Inequality],
    /// The indices of the variables that it constrains, in order of appearance.
    used_variables: IndexSet<usize>,
    /// Equal for programs that differ only in the indices of their variables.
    hash: u64,
}

/// Caches the solution of each linear program, in terms of its used variables.
#[derive(Default)]
pub(super) struct ConstraintSolver {
    cache: HashMap<u64, Option<FeasiblePoint>>,
}

impl<'a> SplitCase<'a> {
    fn add_constraint(&mut self, constraint: &'a PathConstraint) {
        match constraint {
            PathConstraint::Inequality(inequality) => self.inequalities.push(inequality),
            PathConstraint::Marginal => self.is_marginal = true,
            PathConstraint::All(operands) => operands.iter().for_each(|operand| self.add_constraint(operand)),
            PathConstraint::Any(operands) => self.disjunctions.push(operands),
        }
    }

    /// The index of the shortest disjunction that `point` does not satisfy.
    fn select_disjunction(&self, point: &[f64]) -> Option<usize> {
        let disjunctions = self.disjunctions.iter().enumerate();
        let unsatisfied =
            disjunctions.filter(|(_, operands)| !operands.iter().any(|operand| operand.holds_at(point)));
        unsatisfied.min_by_key(|(_, operands)| operands.len()).map(|(index, _)| index)
    }
}

impl ConstraintSolver {
    /// A point that satisfies all `constraints`, as far inside the strict ones as its case allows. If every feasible
    /// case is marginal, there is one point for each.
    pub fn find_points<'a>(
        &mut self,
        variables: &[PathVariable],
        constraints: impl Iterator<Item = &'a PathConstraint>,
        budget: &mut WorkBudget,
    ) -> Result<Vec<FeasiblePoint>, UndecidedReason> {
        let mut root = SplitCase::default();
        constraints.for_each(|constraint| root.add_constraint(constraint));
        let mut cases = vec![root];
        let mut marginal_points = Vec::new();
        while let Some(mut case) = cases.pop() {
            budget.count_program()?;
            let Some(mut point) = self.solve_cached(&LinearProgram::new(variables, &case.inequalities))?
            else {
                continue;
            };
            point.is_marginal |= case.is_marginal;
            match case.select_disjunction(&point.values) {
                None if point.is_marginal => marginal_points.push(point),
                None => return Ok(vec![point]),
                Some(index) => {
                    for alternative in case.disjunctions.swap_remove(index).iter().rev() {
                        let mut subcase = case.clone();
                        subcase.add_constraint(alternative);
                        cases.push(subcase);
                    }
                }
            }
        }
        Ok(marginal_points)
    }

    fn solve_cached(&mut self, program: &LinearProgram) -> Result<Option<FeasiblePoint>, UndecidedReason> {
        if self.cache.len() >= MAX_CACHED_SOLUTIONS {
            self.cache.clear();
        }
        let solution = match self.cache.entry(program.hash) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(program.solve()?),
        };
        Ok(solution
            .as_ref()
            .map(|point| FeasiblePoint { values: program.expand_solution(&point.values), ..*point }))
    }
}

impl<'a> LinearProgram<'a> {
    fn new(variables: &'a [PathVariable], inequalities: &'a [&'a Inequality]) -> Self {
        let mut used_variables = IndexSet::new();
        let mut hasher = DefaultHasher::new();
        inequalities.len().hash(&mut hasher);
        for inequality in inequalities {
            inequality.strict.hash(&mut hasher);
            hash_affine(&inequality.margin, variables, &mut used_variables, &mut hasher);
        }
        // A dependent bound adds its own variables to the set.
        let mut hashed_count = 0;
        while let Some(&index) = used_variables.get_index(hashed_count) {
            let PathVariable { upper_bound, dependent_bound } = &variables[index];
            (upper_bound.to_bits(), dependent_bound.is_some()).hash(&mut hasher);
            if let Some(bound) = dependent_bound {
                hash_affine(bound, variables, &mut used_variables, &mut hasher);
            }
            hashed_count += 1;
        }
        Self { variables, inequalities, used_variables, hash: hasher.finish() }
    }

    /// The values of all variables, from those of the used ones. An unused variable lies midway in its bounds.
    fn expand_solution(&self, used_values: &[f64]) -> Vec<f64> {
        let mut point = Vec::with_capacity(self.variables.len());
        for (index, PathVariable { upper_bound, dependent_bound }) in self.variables.iter().enumerate() {
            let value = match (self.used_variables.get_index_of(&index), dependent_bound) {
                (Some(position), _) => used_values[position],
                (None, Some(bound)) => bound.evaluate_at(&point).min(*upper_bound) / 2.0,
                (None, None) => upper_bound / 2.0,
            };
            point.push(value);
        }
        point
    }

    /// The values of the used variables that maximise the least margin of the strict inequalities.
    fn solve(&self) -> Result<Option<FeasiblePoint>, UndecidedReason> {
        if self.inequalities.is_empty() {
            return Ok(Some(FeasiblePoint { values: Vec::new(), is_marginal: false }));
        }
        let mut problem = ProblemVariables::new();
        let add_column =
            |&index: &usize| problem.add(variable().bounds(0.0..=self.variables[index].upper_bound));
        let columns: Vec<_> = self.used_variables.iter().map(add_column).collect();
        let min_margin = problem.add(variable().bounds(0..=1));

        let mut constraints = Vec::new();
        for inequality in self.inequalities {
            let margin = self.build_expression(&inequality.margin, &columns);
            constraints.push(if inequality.strict { margin.geq(min_margin) } else { margin.geq(0) });
        }
        for (&index, &column) in self.used_variables.iter().zip(&columns) {
            let bound = self.variables[index].dependent_bound.as_ref();
            constraints.extend(bound.map(|bound| self.build_expression(bound, &columns).geq(column)));
        }
        let solution =
            match problem.maximise(min_margin).using(good_lp::microlp).with_all(constraints).solve() {
                Ok(solution) => solution,
                Err(ResolutionError::Infeasible) => return Ok(None),
                Err(error) => return Err(UndecidedReason::SolverFailed(error.to_string())),
            };
        let min_margin = solution.value(min_margin);
        if min_margin <= 0.0 {
            return Ok(None);
        }
        let values: Vec<f64> = columns.iter().map(|&column| solution.value(column)).collect();
        Ok(Some(FeasiblePoint { is_marginal: self.is_marginal(&values, min_margin), values }))
    }

    /// An upper bound on `affine` that is exact except in its negligible weights.
    fn build_expression(&self, affine: &Affine, columns: &[good_lp::Variable]) -> Expression {
        let build_term =
            |&(index, weight): &(usize, f64)| match bound_negligible_term(weight, &self.variables[index]) {
                Some(bound) => Expression::from(bound),
                None => {
                    weight * columns[self.used_variables.get_index_of(&index).expect("the variable is used")]
                }
            };
        affine.weights.iter().map(build_term).sum::<Expression>() + affine.constant
    }

    /// Whether `min_margin` is within the rounding error of an inequality that is active at the solution.
    fn is_marginal(&self, used_values: &[f64], min_margin: f64) -> bool {
        let point = self.expand_solution(used_values);
        self.inequalities.iter().map(|inequality| inequality.evaluate_at(&point)).any(|margin| {
            min_margin <= MAX_ROUNDING_ERROR * margin.magnitude
                && margin.value <= ACTIVE_TOLERANCE * margin.magnitude
        })
    }
}

/// The upper bound of `weight * variable`, if the weight is below [`MIN_WEIGHT`].
fn bound_negligible_term(weight: f64, variable: &PathVariable) -> Option<f64> {
    (weight.abs() < MIN_WEIGHT).then(|| (weight * variable.upper_bound).max(0.0))
}

/// Hashes `affine` with each variable's position in `used_variables`, to which it adds the new ones.
fn hash_affine(
    affine: &Affine,
    variables: &[PathVariable],
    used_variables: &mut IndexSet<usize>,
    hasher: &mut DefaultHasher,
) {
    (affine.constant.to_bits(), affine.weights.len()).hash(hasher);
    for &(index, weight) in &affine.weights {
        match bound_negligible_term(weight, &variables[index]) {
            Some(bound) => (usize::MAX, bound.to_bits()).hash(hasher),
            None => (used_variables.insert_full(index).0, weight.to_bits()).hash(hasher),
        }
    }
}
