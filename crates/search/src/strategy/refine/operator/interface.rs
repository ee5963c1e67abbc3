//! The interface of a proposal operator.

use crate::solve::Region;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::{Rng, SurrogateModel};
use falsum_core::signal::Trace;

/// Produces one candidate. It owns its options and any state between rounds.
///
/// # Lifecycle
///
/// Each requirement has its own instance, which the operator's row in the registry creates from the options.
///
/// 1. In each round, the selector offers the round to the operators in the order of the registry, with the
///    probability that [`Self::compute_share`] gives. The surrogate search gets the rounds that none takes.
/// 2. [`Self::propose_candidate`] is called on the selected operator. Several proposals may be pending at once,
///    and the engine may discard one.
/// 3. [`Self::observe_sample`] is called on every operator after every simulation.
/// 4. [`Self::reset_episode`] is called on every operator at each restart.
///
/// # Example
///
/// ```
/// use falsum_search::strategy::refine::{Proposal, ProposalOperator, ProposalRequest};
/// use falsum_search::surrogate::Rng;
///
/// /// Reflects the incumbent through the centre of the search space.
/// struct Reflection;
///
/// impl ProposalOperator for Reflection {
///     fn propose_candidate(&mut self, request: &ProposalRequest, _rng: &mut Rng) -> Option<Proposal> {
///         let context = &request.context;
///         let incumbent = context.get_decisions(context.episode.find_incumbent(context.samples)?);
///         let reflected: Vec<f64> = incumbent.iter().map(|value| 1.0 - value).collect();
///         Some(Proposal::new(request.safe_region.clamp_point(&reflected)))
///     }
/// }
/// ```
pub trait ProposalOperator: Send {
    /// Returns this operator's share of the current round, given the `configured_share` from its option.
    fn compute_share(&self, _context: &RefinementContext, configured_share: f64) -> OperatorShare {
        OperatorShare::Adaptive(configured_share)
    }

    /// Returns a candidate. If there is none, the round falls back on a random input.
    fn propose_candidate(&mut self, request: &ProposalRequest, rng: &mut Rng) -> Option<Proposal>;

    /// Takes note of the newest sample. `own_proposal` is its proposal, if it came from this operator.
    fn observe_sample(&mut self, _context: &RefinementContext, _own_proposal: Option<&Proposal>) {}

    /// Discards the state that belongs to the episode that has ended.
    fn reset_episode(&mut self) {}
}

/// The probability that an operator takes a round that is offered to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperatorShare {
    /// The operator does not apply in this round.
    Inactive,
    /// Exactly this probability.
    Fixed(f64),
    /// This prior probability, adjusted by how the operator's results compare with the surrogate search's.
    Adaptive(f64),
}

/// What an operator knows when it proposes.
pub struct ProposalRequest<'a> {
    /// The state of the search.
    pub context: RefinementContext<'a>,
    /// The candidates that are still being simulated.
    pub pending: &'a [Vec<f64>],
    /// The region in which simulations are likely to succeed. The candidate should lie in it.
    pub safe_region: &'a Region,
}

/// A candidate, with the surrogate on which it was found, if any.
pub struct Proposal {
    /// The decision vector. The loop projects it onto the feasible set.
    pub decisions: Vec<f64>,
    /// The outputs that the surrogate predicts, for the report.
    pub predicted_outputs: Option<Trace>,
    /// The surrogate, so that it can be compared with a trace to which it was not fitted.
    pub model: Option<SurrogateModel>,
}

impl Proposal {
    /// Creates a proposal that no surrogate was used for.
    pub fn new(decisions: Vec<f64>) -> Self {
        Self { decisions, predicted_outputs: None, model: None }
    }
}
