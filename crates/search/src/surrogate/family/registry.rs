//! The table of surrogate families.

use super::{SurrogateFamily, arx, constant, koopman};
use crate::OptionReader;
use falsum_stl::error::Result;

pub(super) struct FamilyEntry {
    /// The value of the option `surrogate` that selects this family alone.
    pub name: &'static str,
    /// The relative frequency with which the pool draws this family. 0 excludes it.
    pub pool_weight: f64,
    /// Reads the family's options. It is called even if the family is not selected, to validate them.
    pub create: fn(&mut OptionReader) -> Result<Box<dyn SurrogateFamily>>,
}

/// The order of the rows determines which family a seed draws.
pub(super) const FAMILIES: &[FamilyEntry] = &[
    FamilyEntry { name: "koopman", pool_weight: 3.0, create: koopman::create_family },
    FamilyEntry { name: "arx", pool_weight: 7.0, create: arx::create_linear_family },
    FamilyEntry { name: "narx", pool_weight: 0.0, create: arx::create_nonlinear_family },
    FamilyEntry { name: "none", pool_weight: 0.0, create: constant::create_family },
];
