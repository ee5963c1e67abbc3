//! Checks that a model is one that reachability can decide.

use std::slice;
use std::sync::Arc;

use falsum_core::signal::Space;
use falsum_stl::expr::{Affine, Expr};
use falsum_systems::equations::{Assignment, Atom, Automaton, Model, TIME};

use super::error::QueryError;

/// Whether each slot is discrete: whether a path alone determines its value.
pub(super) fn find_discrete_slots(model: &Model, space: &Space) -> Vec<bool> {
    let free_parameters = model.parameters.iter().filter(|(name, _)| !space.parameters[*name].is_point());
    let mut is_discrete = vec![true; model.slot_names.len()];
    for slot in
        model.iter_flows().map(|flow| flow.slot).chain(free_parameters.map(|(_, &slot)| slot)).chain([TIME])
    {
        is_discrete[slot] = false;
    }
    loop {
        let mut has_changed = false;
        for assignment in iter_assignments(model) {
            if is_discrete[assignment.slot] && assignment.iter_read_slots().any(|slot| !is_discrete[slot]) {
                is_discrete[assignment.slot] = false;
                has_changed = true;
            }
        }
        if !has_changed {
            return is_discrete;
        }
    }
}

pub(super) fn check_model(model: &Model, space: &Space, is_discrete: &[bool]) -> Result<(), QueryError> {
    if model.is_random {
        return Err(QueryError::RandomModel);
    }
    if let Some((name, _)) = space.inputs.iter().find(|(_, input)| !input.range.is_point()) {
        return Err(QueryError::FreeInput(name.clone()));
    }
    for flow in model.iter_flows() {
        let rates =
            flow.interval.as_ref().map_or(slice::from_ref(&flow.rate), |interval| &interval.bounds[..]);
        if let Some(slot) = rates.iter().flat_map(Expr::iter_variables).find(|&slot| !is_discrete[slot]) {
            return Err(QueryError::VariableRate {
                variable: model.slot_names[flow.slot].clone(),
                dependency: model.slot_names[slot].clone(),
            });
        }
    }
    if let Some(assignment) =
        iter_assignments(model).find(|assignment| !is_linear(&assignment.value, is_discrete))
    {
        return Err(QueryError::NonlinearAssignment(model.slot_names[assignment.slot].clone()));
    }
    check_atoms(model.automata.iter().flat_map(Automaton::iter_atoms), is_discrete)
}

pub(super) fn check_atoms<'a>(
    atoms: impl IntoIterator<Item = &'a Arc<Atom>>,
    is_discrete: &[bool],
) -> Result<(), QueryError> {
    match atoms.into_iter().find(|atom| !is_linear(&atom.to_margin(), is_discrete)) {
        Some(atom) => Err(QueryError::NonlinearComparison(atom.text.clone())),
        None => Ok(()),
    }
}

fn iter_assignments(model: &Model) -> impl Iterator<Item = &Assignment> {
    let in_automata = model.automata.iter().flat_map(Automaton::iter_assignments).map(Arc::as_ref);
    model.initial.iter().chain(&model.noise).chain(in_automata)
}

/// Whether `expression` is piecewise linear once the discrete slots have values.
fn is_linear(expression: &Expr, is_discrete: &[bool]) -> bool {
    // The discrete slots get distinct irrational values, so that no term vanishes by coincidence.
    let substitute_slot = |slot: usize| {
        if is_discrete[slot] {
            Affine::constant(1.0 + (slot as f64 + 0.3).sqrt())
        } else {
            Affine::variable(slot)
        }
    };
    expression.iter_variables().all(|slot| is_discrete[slot])
        || expression.to_piecewise_affine_with(|slot| substitute_slot(slot).into()).is_some()
}
