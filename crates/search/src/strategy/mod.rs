//! The search methods. A [`Strategy`] proposes candidates and observes samples; it never simulates.

mod annealing;
mod athena;
mod by_products;
mod cmaes;
mod conbo;
mod cross_entropy;
pub mod custom;
mod dtfal;
mod falcaun;
mod foresee;
mod interface;
mod nnfal;
mod optimizer;
mod options;
mod partx;
mod random;
pub mod refine;
mod registry;

pub use self::by_products::{ByProducts, Subregion, SubregionClass, ViolatingVolume};
pub use self::custom::Custom;
pub use self::interface::{Forecast, Round, Strategy, create_round_rng};
pub use self::options::{OBJECTIVE_KEY, Options, parse_objective, parse_option};
pub use self::registry::{
    DEFAULT_STRATEGY, create_builtin, list_builtin_names, reads_fitnesses, with_surrogate,
};
pub use crate::surrogate::Rng;
