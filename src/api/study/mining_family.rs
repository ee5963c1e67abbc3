//! The family of formulas that a problem's requirements form over their unknowns.

use crate::analysis::{FormulaFamily, Unknown};
use crate::error::{Error, Result};
use crate::problem::ProblemSource;

/// The family of the `requirements` of `source`; of all that use an unknown, if it is empty.
pub fn create_family(
    source: &ProblemSource,
    requirements: &[String],
    unknowns: &[Unknown],
) -> Result<FormulaFamily> {
    let names: Vec<String> = unknowns.iter().map(|unknown| unknown.name.clone()).collect();
    let (space, templates) = source.create_templates(requirements, &names)?;
    FormulaFamily::new(templates, unknowns, &space).map_err(|error| Error::file(&source.origin, error))
}
