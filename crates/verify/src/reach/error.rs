//! Why a query is refused, or stays undecided.

use falsum_stl::expr::MAX_PIECES;
use falsum_systems::equations::{ConditionError, ModeError};

/// Why a model or a requirement is outside the class that reachability can decide.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum QueryError {
    /// The model draws random values.
    #[error("the model is random")]
    RandomModel,
    /// The problem has this input, and its range is not a single value.
    #[error("`{0}` is an input; replace it with an interval of rates in the model")]
    FreeInput(String),
    /// A rate is not constant along a path.
    #[error("the rate of `{variable}` depends on `{dependency}`, and must be a constant or an interval")]
    VariableRate {
        /// The variable that has the flow.
        variable: String,
        /// The continuous value that the flow reads.
        dependency: String,
    },
    /// An initial value, reset or update of this variable is not piecewise linear.
    #[error("a value assigned to `{0}` is not linear, or has more than {MAX_PIECES} linear pieces")]
    NonlinearAssignment(String),
    /// The comparison with this text is not piecewise linear.
    #[error("`{0}` is not linear, or has more than {MAX_PIECES} linear pieces")]
    NonlinearComparison(String),
    /// The requirement is not a conjunction of `always` formulas.
    #[error("the requirement must have the form `always (...)`")]
    NotAnInvariant,
    /// The operand of `always` is not a condition on one state.
    #[error("the operand of `always` must be a condition on one state, but {0}")]
    Condition(#[from] ConditionError),
}

/// Why a path into the bad set has no witness.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum WitnessError {
    /// The problem needs this many decisions of each kind.
    #[error("the problem has too few decisions to follow it; set `choices = {0}` under [system]")]
    TooFewDecisions(usize),
    /// The path exists only in the over-approximation, or only for exact values.
    #[error("its simulation does not violate the requirement")]
    NotViolated,
}

/// Why a search has no verdict.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum UndecidedReason {
    /// The budget of this many paths and linear programs was used up.
    #[error("the limit of {0} paths and linear programs is reached")]
    BudgetExhausted(usize),
    /// The caller raised the interrupt.
    #[error("interrupted")]
    Interrupted,
    /// The simulator did not confirm a path.
    #[error("a path of depth {depth} seems to reach the bad set, but {source}")]
    UnconfirmedPath {
        /// The number of jumps and ticks on the path.
        depth: usize,
        /// Why it has no witness.
        source: WitnessError,
    },
    /// A symbolic value cannot be represented.
    #[error("a value is undefined, or a maximum or minimum of more than {MAX_PIECES} terms")]
    TooComplex,
    /// The linear solver returned this error.
    #[error("the linear solver failed: {0}")]
    SolverFailed(String),
    /// A mode has too many jumps.
    #[error(transparent)]
    Mode(#[from] ModeError),
}
