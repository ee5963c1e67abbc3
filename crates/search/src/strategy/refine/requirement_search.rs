//! The search on one requirement: restarts, the choice of an operator, and the attribution of results.

use super::episode::{EpisodeOptions, RestartPolicy};
use super::failure_avoidance::sample_safe_region;
use super::measurement::Measurement;
use super::operator::{OperatorSelector, SURROGATE_SEARCH_INDEX};
use super::presets::Preset;
use super::sample_store::SampleStoreOptions;
use super::sampling::InitialSampler;
use super::{Episode, Proposal, ProposalRequest, RefinementContext, SampleStore};
use crate::OptionReader;
use crate::strategy::{Forecast, Round};
use crate::surrogate::{ActiveVariables, Encoder, GridFormula, Rng, SharedSurrogate};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;
use falsum_stl::stl::Formula;

/// The parts of a search that depend on the options alone.
pub(super) struct Components {
    selector: OperatorSelector,
    initial_sampler: InitialSampler,
    samples: SampleStore,
    episode: Episode,
}

impl Components {
    /// Fails if an option is invalid or unknown.
    pub fn new(
        reader: &mut OptionReader,
        preset: Preset,
        custom_surrogate: Option<SharedSurrogate>,
    ) -> Result<Self> {
        let components = Self {
            selector: OperatorSelector::new(reader, preset.enables_all_operators, custom_surrogate)?,
            initial_sampler: InitialSampler::new(reader)?,
            samples: SampleStore::new(SampleStoreOptions::read(reader)?),
            episode: Episode::new(EpisodeOptions::read(reader)?),
        };
        reader.reject_unknown()?;
        Ok(components)
    }
}

pub(super) struct RequirementSearch {
    state: SearchState,
    selector: OperatorSelector,
    initial_sampler: InitialSampler,
    /// The proposals of this search that have not been observed yet.
    pending_proposals: Vec<PendingProposal>,
}

/// What the operators may read.
struct SearchState {
    formula: GridFormula,
    active_variables: ActiveVariables,
    samples: SampleStore,
    episode: Episode,
}

struct PendingProposal {
    proposal: Proposal,
    /// The operator that is credited with the result.
    operator_index: usize,
}

impl SearchState {
    fn build_context<'a>(&'a self, encoder: &'a Encoder, history: &'a History) -> RefinementContext<'a> {
        let Self { formula, active_variables, samples, episode } = self;
        RefinementContext { history, encoder, formula, active_variables, samples, episode }
    }
}

impl RequirementSearch {
    pub fn new(components: Components, encoder: &Encoder, history: &History, formula: &Formula) -> Self {
        let Components { selector, initial_sampler, samples, episode } = components;
        let formula = GridFormula::new(history, formula);
        let active_variables = ActiveVariables::new(&history.task.space, encoder, &formula);
        let state = SearchState { formula, active_variables, samples, episode };
        Self { state, selector, initial_sampler, pending_proposals: Vec::new() }
    }

    /// Takes in the newest sample of `history`, whichever search proposed it. `trace` is `None` if it failed.
    pub fn observe_sample(
        &mut self,
        encoder: &Encoder,
        history: &History,
        formula: &Formula,
        trace: Option<&Trace>,
    ) {
        let state = &mut self.state;
        let measurement = trace.and_then(|trace| Measurement::new(formula, history, trace));
        state.samples.add_sample(&mut state.formula, measurement, history.task.requirements.len());

        let decisions = &history.samples[history.samples.len() - 1].decisions;
        let pending_index =
            self.pending_proposals.iter().position(|pending| pending.proposal.decisions == *decisions);
        let pending = pending_index.map(|index| self.pending_proposals.remove(index));
        let origin = pending.as_ref().map(|pending| (pending.operator_index, &pending.proposal));
        let is_episode_round = matches!(origin, Some((SURROGATE_SEARCH_INDEX, _)));
        state.episode.observe_sample(&state.samples, trace.is_some(), is_episode_round);
        self.selector.observe_sample(&state.build_context(encoder, history), origin);
    }

    /// Returns a feasible candidate. If the selected operator proposes none, it is a random one.
    pub fn propose_candidate(&mut self, encoder: &Encoder, round: &mut Round) -> &Proposal {
        let history = round.history;
        let pending = round.pending;
        let rng = &mut round.rng;
        self.pending_proposals.retain(|entry| pending.contains(&entry.proposal.decisions));
        if self.state.episode.is_exhausted() {
            self.restart_episode(history, rng);
        }
        let safe_region = sample_safe_region(history, rng);
        let context = self.state.build_context(encoder, history);
        let request = ProposalRequest { context, pending, safe_region: &safe_region };
        let (operator_index, mut proposal) =
            self.selector.propose_candidate(&request, rng).unwrap_or_else(|| {
                if self.state.episode.restart_policy() == RestartPolicy::Count && pending.is_empty() {
                    self.restart_episode(history, rng);
                }
                let is_first = history.samples.is_empty() && pending.is_empty();
                let point = self.initial_sampler.sample_point(&history.task.space, is_first, rng);
                (SURROGATE_SEARCH_INDEX, Proposal::new(safe_region.denormalize_point(point)))
            });
        history.task.space.project_to_feasible(&mut proposal.decisions);
        &self.pending_proposals.push_mut(PendingProposal { proposal, operator_index }).proposal
    }

    fn restart_episode(&mut self, history: &History, rng: &mut Rng) {
        let state = &mut self.state;
        state.episode.restart_search(history, &state.samples, &state.active_variables, rng);
        self.selector.reset_episode();
    }

    pub fn forecast_points(
        &mut self,
        encoder: &Encoder,
        round: &mut Round,
        points: &[Vec<f64>],
    ) -> Option<Vec<Forecast>> {
        let context = self.state.build_context(encoder, round.history);
        self.selector.forecast_points(&context, points, &mut round.rng)
    }
}
