//! The refinement loop as a [`Strategy`].

use super::presets::Preset;
use super::requirement_search::{Components, RequirementSearch};
use crate::OptionReader;
use crate::strategy::{Forecast, Options, Round, Strategy};
use crate::surrogate::{Encoder, SharedSurrogate};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;

struct Refinement {
    encoder: Encoder,
    /// One for each requirement.
    searches: Vec<RequirementSearch>,
    /// The predicted outputs of the latest proposal.
    predicted_outputs: Option<Trace>,
}

/// Creates the loop of `preset` with the user's `options`. `custom_surrogate` overrides the option `surrogate`.
pub fn create_strategy(
    preset: Preset,
    custom_surrogate: Option<SharedSurrogate>,
    options: &Options,
    history: &History,
) -> Result<Box<dyn Strategy>> {
    let reader = &mut OptionReader::new(preset.merge_options(options));
    let mut create_components = || Components::new(reader, preset, custom_surrogate.clone());
    // The options are validated even if there is no requirement.
    create_components()?;
    let encoder = Encoder::new(history);
    let mut searches = Vec::new();
    for formula in &history.task.requirements {
        searches.push(RequirementSearch::new(create_components()?, &encoder, history, formula));
    }
    Ok(Box::new(Refinement { encoder, searches, predicted_outputs: None }))
}

impl Strategy for Refinement {
    fn observe(&mut self, history: &History, trace: Option<&Trace>) {
        for (search, formula) in self.searches.iter_mut().zip(&history.task.requirements) {
            search.observe_sample(&self.encoder, history, formula, trace);
        }
    }

    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        let proposal = self.searches[round.requirement].propose_candidate(&self.encoder, round);
        self.predicted_outputs = proposal.predicted_outputs.clone();
        proposal.decisions.clone()
    }

    fn prediction(&self) -> Option<&Trace> {
        self.predicted_outputs.as_ref()
    }

    fn forecast(&mut self, round: &mut Round, points: &[Vec<f64>]) -> Option<Vec<Forecast>> {
        self.searches[round.requirement].forecast_points(&self.encoder, round, points)
    }
}
