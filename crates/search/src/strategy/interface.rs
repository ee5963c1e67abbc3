//! The interface between the engine and a strategy.

use rand::SeedableRng;

use super::by_products::ByProducts;
use crate::surrogate::Rng;
use falsum_core::history::History;
use falsum_core::signal::Trace;

/// A search method. It proposes points of the unit cube, and the engine simulates them.
///
/// # Lifecycle
///
/// 1. The engine creates one strategy for each run, from its options and an empty [`History`].
/// 2. It calls [`propose`](Self::propose) when it needs a candidate, and then
///    [`prediction`](Self::prediction). With several workers, it calls `propose` again before earlier
///    candidates have finished; those are in [`Round::pending`].
/// 3. It calls [`observe`](Self::observe) once for each sample that it appends to the history. That includes
///    failed simulations, and imported samples that the strategy did not propose. Samples may arrive in
///    another order than their proposals, and a proposal that repeats an earlier input may never arrive.
/// 4. It may call [`by_products`](Self::by_products) between any two of these calls.
///
/// A run is reproducible, and resumes exactly, if [`Round::rng`] is the strategy's only source of randomness.
///
/// # Example
///
/// ```
/// use falsum_search::strategy::{Custom, Round, Strategy};
/// use rand::RngExt;
///
/// /// Resamples one decision of the sample with the lowest robustness.
/// struct CoordinateSearch;
///
/// impl Strategy for CoordinateSearch {
///     fn propose(&mut self, round: &mut Round) -> Vec<f64> {
///         let dimension = round.history.task.space.dimension();
///         let incumbent = round.history.samples.iter().min_by(|lhs, rhs| {
///             lhs.robustness[round.requirement].total_cmp(&rhs.robustness[round.requirement])
///         });
///         let mut decisions = match incumbent {
///             Some(sample) => sample.decisions.clone(),
///             None => vec![0.5; dimension],
///         };
///         decisions[round.rng.random_range(0..dimension)] = round.rng.random();
///         decisions
///     }
/// }
///
/// // Settings and experiment files select it by this name.
/// let custom = Custom::new("coordinate", |_options, _history| Ok(Box::new(CoordinateSearch)));
/// assert_eq!(custom.name, "coordinate");
/// ```
pub trait Strategy: Send {
    /// Updates the strategy with the last sample of `history`. `trace` is that sample's trace at full
    /// resolution, or `None` if the simulation failed.
    fn observe(&mut self, _history: &History, _trace: Option<&Trace>) {}

    /// Returns the decisions to simulate next: one value in [0, 1] for each dimension of the search space.
    /// The engine projects them onto the feasible set.
    fn propose(&mut self, round: &mut Round) -> Vec<f64>;

    /// Fits the strategy's surrogate to the complete history, and evaluates it at each of `points`. Returns
    /// `None` if the strategy has no surrogate, or cannot fit one. Only accuracy experiments call this.
    fn forecast(&mut self, _round: &mut Round, _points: &[Vec<f64>]) -> Option<Vec<Forecast>> {
        None
    }

    /// Returns the outputs that a surrogate predicted for the latest proposal, on the surrogate's grid.
    fn prediction(&self) -> Option<&Trace> {
        None
    }

    /// Returns the results other than counterexamples. The call must not affect later proposals.
    fn by_products(&self, _history: &History, _rng: &mut Rng) -> ByProducts {
        ByProducts::default()
    }
}

/// The context of one proposal.
pub struct Round<'a> {
    /// The task, and all samples so far.
    pub history: &'a History,
    /// The index of the target requirement in the task's requirements.
    pub requirement: usize,
    /// The decisions of the candidates that are still being simulated.
    pub pending: &'a [Vec<f64>],
    /// The only source of randomness. It depends on the seed and the round index alone.
    pub rng: Rng,
}

/// A surrogate's prediction for one point.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The predicted robustness. Only its rank is meaningful, because a surrogate may rescale the predicates.
    pub robustness: f64,
    /// The modelled outputs on the surrogate's grid, up to the requirement's horizon. `None` if the surrogate
    /// models no output, or has diverged.
    pub outputs: Option<Trace>,
}

/// Returns the random number generator of proposal `round_index` in a run with this `seed`.
pub fn create_round_rng(seed: u64, round_index: u64) -> Rng {
    let mut rng = Rng::seed_from_u64(seed);
    rng.set_stream(round_index);
    rng
}
