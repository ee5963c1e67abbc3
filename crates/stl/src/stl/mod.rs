//! Signal temporal logic: formulas, their parser, and the offline and online monitors.
//!
//! [`Formula::parse`] reads a formula, [`Formula::judge`] evaluates it on a trace, and [`Online`] on a stream. A
//! search evaluates a [`Plan`] over a [`Lattice`] of its own. `docs/requirements.md` defines the semantics.

mod blocks;
mod column;
mod cursor;
mod derivative;
mod evaluate;
mod evaluation;
mod evaluator;
mod explain;
mod explanation;
mod fitness;
mod focus;
mod fold;
mod form;
mod formula;
mod lattice;
mod limits;
mod monitor;
mod monotonicity;
mod online;
mod parser;
mod piecewise;
mod plan;
mod profile;
mod refinement;
mod step;
mod sweep;
mod template;
mod termination;
mod timeline;
mod timing;
mod window;
mod wording;

pub use evaluate::Buffers;
pub use evaluation::{Evaluation, MonitorError, Verdict};
pub use evaluator::Evaluator;
pub use explanation::{Explanation, Fact, Subformula, TimedRobustness};
pub use fitness::Fitness;
pub use focus::FocusedFormula;
pub use form::{FormValidationError, RequirementForm, TimelineRow};
pub use formula::{
    Formula, Interval, IntervalError, Node, NodeId, Predicate, Relation, Side, SignalReference,
};
pub use lattice::{Lattice, Witness};
pub use limits::{MAX_FORMULA_SIZE, MAX_NESTING};
pub use monitor::LiteralScores;
pub use monotonicity::Monotonicity;
pub use online::{Online, OnlineError, StreamSummary};
pub use parser::{
    Dialect, FunctionCall, InvalidIndex, ParseError, ParsedExpression, RequirementFile, Scope,
    convert_to_index, substitute_indices,
};
pub use plan::Plan;
pub use step::{Literal, Op, Step};
pub use template::FormulaTemplate;
pub use timing::TimeDirection;
pub use window::Span;
