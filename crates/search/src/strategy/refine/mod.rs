//! The refinement loop: fit a surrogate, minimise robustness on it, simulate, and repeat.
//!
//! Each requirement has its own search. In each round, a selector chooses one [`ProposalOperator`]. The
//! default operator searches a surrogate, in four steps that can each be replaced:
//!
//! | Trait | Job | Table |
//! |---|---|---|
//! | [`SurrogateFamily`](crate::surrogate::SurrogateFamily) | Fits a model of the traces | `surrogate/family/registry.rs` |
//! | [`Correction`] | Fits a model of its error | `strategy/refine/correction/registry.rs` |
//! | [`Acquisition`](crate::solve::Acquisition) | Turns predictions into the value to minimise | `solve/registry.rs` |
//! | [`Solver`](crate::solve::Solver) | Minimises that value in a region | `solve/registry.rs` |
//!
//! Each component reads its own options from an [`OptionReader`](crate::OptionReader). Their defaults make up
//! the strategy `auto`; `arx` and `koopman` are presets that override some of them.

mod context;
mod correction;
mod episode;
mod failure_avoidance;
mod measurement;
mod operator;
mod presets;
mod refinement;
mod requirement_search;
mod sample_store;
mod sampling;
#[cfg(test)]
mod tests;

pub use self::context::RefinementContext;
pub use self::correction::Correction;
pub use self::episode::Episode;
pub use self::measurement::CriticalPoint;
pub use self::operator::{OperatorShare, Proposal, ProposalOperator, ProposalRequest};
pub(super) use self::presets::{ARX, AUTO, KOOPMAN};
pub(super) use self::refinement::create_strategy;
pub use self::sample_store::SampleStore;
