//! The region, and the variables, that one search of a surrogate covers.

use std::ops::Range;

use rand::RngExt;

use crate::OptionReader;
use crate::solve::Region;
use crate::strategy::refine::RefinementContext;
use crate::strategy::refine::episode::MAX_RADIUS;
use crate::surrogate::{ActiveVariables, Rng};
use falsum_stl::error::Result;

pub(super) struct TrustRegionOptions {
    /// `trust_region`: whether any round is local.
    is_enabled: bool,
    /// With fewer samples every round is global, because a few global searches falsify most requirements.
    min_sample_count: usize,
    /// The probability that a round keeps to the episode's trust region.
    local_probability: f64,
    /// With fewer samples, no round is restricted to a time window.
    min_sample_count_for_window: usize,
    /// The probability that a local round after a stall frees only the variables in a time window.
    window_probability: f64,
    /// The longest window, as a fraction of the steps that the formula reads.
    max_window_fraction: f64,
}

pub(super) struct SearchScope {
    pub region: Region,
    pub free_variables: ActiveVariables,
}

impl TrustRegionOptions {
    pub fn read(reader: &mut OptionReader) -> Result<Self> {
        Ok(Self {
            is_enabled: reader.read("trust_region", true)?,
            min_sample_count: 10,
            local_probability: 0.8,
            min_sample_count_for_window: 25,
            window_probability: 0.5,
            max_window_fraction: 0.5,
        })
    }

    /// Draws the scope of a search around `center`: the unit cube, the trust region, or a time window.
    pub fn sample_scope(&self, context: &RefinementContext, center: &[f64], rng: &mut Rng) -> SearchScope {
        let sample_count = context.sample_count();
        let is_local = self.is_enabled
            && sample_count >= self.min_sample_count
            && rng.random_bool(self.local_probability);
        if is_local
            && sample_count >= self.min_sample_count_for_window
            && context.episode.stalled_round_count() > 0
            && rng.random_bool(self.window_probability)
            && let Some(scope) = self.sample_time_window(context, center, rng)
        {
            return scope;
        }
        let radius = if is_local { context.episode.radius() } else { MAX_RADIUS };
        SearchScope {
            region: Region::from_center(center, radius),
            free_variables: context.active_variables.clone(),
        }
    }

    /// Frees only the variables that act in a random time window, and some parameters, but gives them a larger
    /// radius. The window shortens with the trust region. Returns `None` if no variable is free.
    fn sample_time_window(
        &self,
        context: &RefinementContext,
        center: &[f64],
        rng: &mut Rng,
    ) -> Option<SearchScope> {
        let radius = context.episode.radius();
        let step_count = context.formula.step_count as f64;
        let window_fraction = self.max_window_fraction * radius.powf(rng.random());
        let midpoint = rng.random::<f64>() * step_count;
        let half_width = window_fraction * step_count / 2.0;
        let acts_in_window = |&variable: &usize| {
            let steps = &context.encoder.affected_steps[variable];
            (steps.start as f64) < midpoint + half_width && steps.end as f64 > midpoint - half_width
        };
        let select_variables = |block: &Range<usize>| match block.len() {
            1 => rng.random_bool(window_fraction.sqrt()).then(|| block.clone()),
            _ => Some(block.clone().find(acts_in_window)?..block.clone().rfind(acts_in_window)? + 1),
        };
        let blocks = context.active_variables.blocks.iter().filter_map(select_variables).collect();
        let free_variables = ActiveVariables { blocks };
        let enlarged_region = Region::from_center(center, radius / window_fraction.sqrt());
        let mut region = Region::from_center(center, 0.0);
        for variable in free_variables.iter() {
            region.low[variable] = enlarged_region.low[variable];
            region.high[variable] = enlarged_region.high[variable];
        }
        (!free_variables.blocks.is_empty()).then_some(SearchScope { region, free_variables })
    }
}
