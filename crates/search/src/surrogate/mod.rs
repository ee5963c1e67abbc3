//! Surrogates: inexpensive models of the simulator, each fitted to traces and evaluated on many candidates at once.

mod active_variables;
mod dynamics;
mod encoder;
mod error_model;
mod family;
mod gaussian_process;
mod grid_formula;
mod kernel;
mod kriging;
mod mealy;
mod model;
mod network;
mod normal;
mod observables;
mod regression;
mod residual;
mod rng;
mod signals;
mod standardizer;
#[cfg(test)]
mod tests;
mod training;
mod tree;
mod weights;

pub use active_variables::ActiveVariables;
pub use dynamics::{Dynamics, LinearDynamics};
pub use encoder::Encoder;
pub use error_model::{ErrorModel, LiteralOffsets, LiteralPrediction, UncertaintyGroup};
pub use family::{
    Arx, ArxHyperparameters, FitRequest, Koopman, KoopmanHyperparameters, PoolHyperparameters, Surrogate,
    SurrogateFamily,
};
pub(crate) use family::{FamilySelector, SharedSurrogate};
pub(crate) use gaussian_process::{GaussianProcess, Posterior, TrainingSet};
pub(crate) use grid_formula::EQUALITY_TOLERANCE;
pub use grid_formula::{GridFormula, LiteralRange};
pub(crate) use kernel::Kernel;
pub(crate) use mealy::{Learner, Letter, MealyMachine, MembershipQuery, Symbol, Teacher, Transition, Word};
pub use model::SurrogateModel;
pub(crate) use network::NeuralNetwork;
pub use normal::{Normal, NormalGradient};
pub use observables::{FourierFeature, Lifting, Observables};
pub use regression::RegressionData;
pub(crate) use regression::disable_faer_parallelism;
pub(crate) use residual::ResidualModel;
pub use rng::Rng;
pub(crate) use signals::pack_lanes;
pub use signals::{SignalBatch, SignalLayout};
pub use standardizer::Standardizer;
pub use training::{RowWriter, TrainingTraces, WeightedTrace};
pub(crate) use tree::{LeafBox, collect_leaf_boxes};
pub use tree::{RegressionNode, fit_regression_tree};
pub use weights::Weights;
