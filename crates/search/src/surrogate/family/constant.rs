//! The family `none`: every output stays at its mean, so that the correction alone guides the search.

use super::{FitRequest, SurrogateFamily};
use crate::OptionReader;
use crate::surrogate::{Rng, SurrogateModel};
use falsum_stl::error::Result;

struct ConstantFamily;

pub(super) fn create_family(_reader: &mut OptionReader) -> Result<Box<dyn SurrogateFamily>> {
    Ok(Box::new(ConstantFamily))
}

impl SurrogateFamily for ConstantFamily {
    fn fit_model(&self, request: &FitRequest, _rng: &mut Rng) -> Option<SurrogateModel> {
        Some(request.build_model(None))
    }
}
