//! The choice of solver and acquisition function by options.

use super::acquisition::ReliabilityIndex;
use super::evolution::EvolutionarySolver;
use super::milp::MilpSolver;
use super::{Acquisition, Robustness, Solver};
use crate::OptionReader;
use falsum_stl::error::Result;

struct SolverEntry {
    /// The value of the option `solver`.
    name: &'static str,
    /// Reads the solver's options. It is called even if the solver is not selected, to validate them.
    create: fn(&mut OptionReader) -> Result<Box<dyn Solver>>,
}

const SOLVERS: &[SolverEntry] = &[
    SolverEntry { name: "milp", create: |reader| Ok(Box::new(MilpSolver::new(reader)?)) },
    SolverEntry { name: "population", create: |reader| Ok(Box::new(EvolutionarySolver::new(reader)?)) },
];

/// Creates the solver that the option `solver` names.
pub(crate) fn create_solver(reader: &mut OptionReader) -> Result<Box<dyn Solver>> {
    let names: Vec<&str> = SOLVERS.iter().map(|entry| entry.name).collect();
    let selected_index = reader.read_choice("solver", "population", &names)?;
    let mut solvers = Vec::new();
    for entry in SOLVERS {
        solvers.push((entry.create)(reader)?);
    }
    Ok(solvers.swap_remove(selected_index))
}

/// Creates the acquisition function that the option `uncertainty` selects.
pub(crate) fn create_acquisition(reader: &mut OptionReader) -> Result<Box<dyn Acquisition>> {
    let uses_uncertainty = reader.read("uncertainty", true)?;
    Ok(if uses_uncertainty { Box::new(ReliabilityIndex::default()) } else { Box::new(Robustness) })
}
