//! The table of corrections.

use super::Correction;
use super::offset::OffsetCorrection;
use super::residual::ResidualCorrection;
use crate::OptionReader;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::{ErrorModel, LiteralOffsets, Rng, SurrogateModel};
use falsum_stl::error::Result;

struct CorrectionEntry {
    /// The value of the option `correction`.
    name: &'static str,
    /// Reads the correction's options. It is called even if the correction is not selected, to validate them.
    create: fn(&mut OptionReader) -> Result<Box<dyn Correction>>,
}

const CORRECTIONS: &[CorrectionEntry] = &[
    CorrectionEntry { name: "none", create: |_| Ok(Box::new(NoCorrection)) },
    CorrectionEntry { name: "offset", create: |_| Ok(Box::new(OffsetCorrection::default())) },
    CorrectionEntry { name: "residual", create: |reader| Ok(Box::new(ResidualCorrection::new(reader)?)) },
];

/// Creates the correction that the option `correction` names.
pub fn create_correction(reader: &mut OptionReader) -> Result<Box<dyn Correction>> {
    let names: Vec<&str> = CORRECTIONS.iter().map(|entry| entry.name).collect();
    let selected_index = reader.read_choice("correction", "residual", &names)?;
    let mut corrections = Vec::new();
    for entry in CORRECTIONS {
        corrections.push((entry.create)(reader)?);
    }
    Ok(corrections.swap_remove(selected_index))
}

struct NoCorrection;

impl Correction for NoCorrection {
    fn fit_error_model(
        &mut self,
        _context: &RefinementContext,
        _model: &SurrogateModel,
        _sample_indices: &[usize],
        _rng: &mut Rng,
    ) -> Option<Box<dyn ErrorModel>> {
        Some(Box::new(LiteralOffsets::default()))
    }
}
