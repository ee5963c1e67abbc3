//! Minimising the mean robustness of a noisy system. Each input is simulated on several seeds, which the strategy
//! sees as one sample. The input with the lowest mean is then confirmed on new seeds.
//!
//! Abbas, Hoxha, Fainekos and Ueda, "Robustness-guided temporal logic testing and verification for stochastic
//! cyber-physical systems", IEEE CYBER 2014.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use falsum_core::history::{Candidate, Repeat, Simulation};
use falsum_core::signal::Trace;
use falsum_stl::stl::Evaluation;

use super::settings::Settings;

/// The input with a requirement's lowest mean robustness.
#[derive(Clone, Debug)]
pub struct RepeatIncumbent {
    /// The first of its repeats.
    pub candidate: Candidate,
    /// The evaluation of each confirming simulation; `None` if that failed.
    pub confirmations: Vec<Option<Evaluation>>,
    /// The mean for which it was selected, which is biased low.
    mean_objective: f64,
    has_started_confirming: bool,
}

/// What to propose next.
pub(super) enum NextProposal {
    /// A new input from the strategy.
    NewInput,
    /// This candidate, with a new id and seed.
    Repeat(Candidate),
    /// Nothing, at least until the pending simulations are committed.
    Wait,
}

/// What the strategy observes of one input.
pub(super) struct SampleResult<'a> {
    /// For each requirement; infinite if it could not be evaluated.
    pub objectives: Vec<f64>,
    pub trace: Option<Cow<'a, Trace>>,
}

/// One committed simulation of an input whose other repeats are incomplete.
struct RepeatResult {
    candidate: Candidate,
    objectives: Vec<f64>,
    trace: Option<Trace>,
}

/// The repeats of one input that are still to be proposed.
struct PendingRepeats {
    template: Candidate,
    remaining_count: usize,
}

/// Schedules repeats and confirmations, and aggregates their results.
pub(super) struct RepeatScheduler {
    repeat_count: usize,
    confirmation_count: usize,
    pending_repeats: Option<PendingRepeats>,
    /// By the id of each input's first candidate.
    incomplete_groups: HashMap<usize, Vec<RepeatResult>>,
    /// One for each requirement.
    incumbents: Vec<Option<RepeatIncumbent>>,
    used_seeds: HashSet<u64>,
    proposed_count: usize,
    committed_count: usize,
}

impl RepeatScheduler {
    /// `None` if the `settings` have no repeats.
    pub fn new(settings: &Settings, requirement_count: usize) -> Option<Self> {
        (settings.repeats > 1).then(|| Self {
            repeat_count: settings.repeats,
            confirmation_count: settings.confirmations,
            pending_repeats: None,
            incomplete_groups: HashMap::new(),
            incumbents: vec![None; requirement_count],
            used_seeds: HashSet::new(),
            proposed_count: 0,
            committed_count: 0,
        })
    }

    pub fn get_incumbent(&self, requirement_index: usize) -> Option<&RepeatIncumbent> {
        self.incumbents[requirement_index].as_ref()
    }

    pub fn plan_next_proposal(&self, budget: usize) -> NextProposal {
        if let Some(pending_repeats) = &self.pending_repeats {
            return NextProposal::Repeat(pending_repeats.template.clone());
        }
        let reserved_budget = self.confirmation_count * self.incumbents.len();
        if self.proposed_count + self.repeat_count + reserved_budget <= budget {
            return NextProposal::NewInput;
        }
        if self.committed_count < self.proposed_count {
            return NextProposal::Wait;
        }
        match self.incumbents.iter().flatten().find(|incumbent| !incumbent.has_started_confirming) {
            Some(RepeatIncumbent { candidate, .. }) => {
                let repeat = Repeat { first_id: candidate.id, is_confirmation: true };
                NextProposal::Repeat(create_template(candidate, repeat))
            }
            None => NextProposal::Wait,
        }
    }

    pub fn is_finished(&self, budget: usize) -> bool {
        self.committed_count == self.proposed_count
            && matches!(self.plan_next_proposal(budget), NextProposal::Wait)
    }

    /// Whether a proposed or imported simulation has this `seed`.
    pub fn has_used_seed(&self, seed: u64) -> bool {
        self.used_seeds.contains(&seed)
    }

    pub fn record_proposal(&mut self, candidate: &Candidate) {
        self.used_seeds.insert(candidate.seed);
        self.proposed_count += 1;
        let repeat = get_repeat(candidate);
        let unproposed_count = match &self.pending_repeats {
            Some(pending_repeats) => pending_repeats.remaining_count,
            None if repeat.is_confirmation => self.confirmation_count,
            None => self.repeat_count,
        };
        for (_, incumbent) in self.iter_confirmed_incumbents(repeat) {
            incumbent.has_started_confirming = true;
        }
        let remaining_count = unproposed_count - 1;
        self.pending_repeats = (remaining_count > 0)
            .then(|| PendingRepeats { template: create_template(candidate, repeat), remaining_count });
    }

    /// The incumbents that `repeat` confirms, each with the index of its requirement.
    fn iter_confirmed_incumbents(
        &mut self,
        repeat: Repeat,
    ) -> impl Iterator<Item = (usize, &mut RepeatIncumbent)> {
        self.incumbents.iter_mut().enumerate().filter_map(move |(requirement_index, incumbent)| {
            let incumbent = incumbent.as_mut()?;
            let is_confirmed = repeat.is_confirmation && incumbent.candidate.id == repeat.first_id;
            is_confirmed.then_some((requirement_index, incumbent))
        })
    }

    /// Records a `simulation` and its `objectives`. The last repeat of an input gives the sample for the strategy.
    /// An imported simulation is a sample by itself, and is never an incumbent.
    pub fn record_simulation<'a>(
        &mut self,
        simulation: &'a Simulation,
        objectives: Vec<f64>,
    ) -> Option<SampleResult<'a>> {
        let Simulation { candidate, trace, .. } = simulation;
        if candidate.is_imported() {
            self.used_seeds.insert(candidate.seed);
            return Some(SampleResult { objectives, trace: trace.as_ref().map(Cow::Borrowed) });
        }
        self.committed_count += 1;
        let repeat = get_repeat(candidate);
        if repeat.is_confirmation {
            for (requirement_index, incumbent) in self.iter_confirmed_incumbents(repeat) {
                incumbent.confirmations.push(simulation.evaluations[requirement_index]);
            }
            return None;
        }
        let group = self.incomplete_groups.entry(repeat.first_id).or_default();
        group.push(RepeatResult { candidate: candidate.clone(), objectives, trace: trace.clone() });
        if group.len() < self.repeat_count {
            return None;
        }
        let group = self.incomplete_groups.remove(&repeat.first_id)?;
        Some(self.aggregate_group(group))
    }

    /// Updates the incumbents. Returns the mean objectives, and the trace whose objective is nearest to the mean.
    fn aggregate_group(&mut self, mut group: Vec<RepeatResult>) -> SampleResult<'static> {
        group.sort_by_key(|result| result.candidate.id);
        let means: Vec<f64> =
            (0..self.incumbents.len()).map(|index| compute_mean_objective(&group, index)).collect();
        if group.iter().any(|result| result.trace.is_some()) {
            self.update_incumbents(&group[0].candidate, &means);
        }
        let target_index = group[0].candidate.requirement.unwrap_or(0);
        let compute_deviation =
            |result: &RepeatResult| (result.objectives[target_index] - means[target_index]).abs();
        let nearest_result = group
            .into_iter()
            .filter(|result| result.trace.is_some())
            .min_by(|lhs, rhs| compute_deviation(lhs).total_cmp(&compute_deviation(rhs)));
        SampleResult {
            objectives: means,
            trace: nearest_result.and_then(|result| result.trace).map(Cow::Owned),
        }
    }

    fn update_incumbents(&mut self, candidate: &Candidate, means: &[f64]) {
        for (incumbent, &mean_objective) in self.incumbents.iter_mut().zip(means) {
            if incumbent.as_ref().is_none_or(|incumbent| mean_objective < incumbent.mean_objective) {
                *incumbent = Some(RepeatIncumbent {
                    candidate: candidate.clone(),
                    confirmations: Vec::new(),
                    mean_objective,
                    has_started_confirming: false,
                });
            }
        }
    }
}

/// The group of `candidate`, which is its own if it repeats nothing.
fn get_repeat(candidate: &Candidate) -> Repeat {
    candidate.repeat.unwrap_or(Repeat { first_id: candidate.id, is_confirmation: false })
}

fn create_template(candidate: &Candidate, repeat: Repeat) -> Candidate {
    Candidate { repeat: Some(repeat), prediction: None, ..candidate.clone() }
}

/// The mean of the objectives that could be evaluated; infinite if there is none.
fn compute_mean_objective(group: &[RepeatResult], requirement_index: usize) -> f64 {
    let mut sum = 0.0;
    let mut count = 0;
    for objective in group.iter().map(|result| result.objectives[requirement_index]) {
        if objective < f64::INFINITY {
            sum += objective;
            count += 1;
        }
    }
    if count > 0 { sum / f64::from(count) } else { f64::INFINITY }
}
