//! The table of built-in strategies.

use std::sync::{Arc, Mutex};

use super::interface::Strategy;
use super::options::Options;
use super::{
    annealing, athena, cmaes, conbo, cross_entropy, dtfal, falcaun, foresee, nnfal, partx, random, refine,
};
use crate::surrogate::Surrogate;
use falsum_core::history::History;
use falsum_stl::error::{Error, Result, describe_unknown_name};

type BuiltinConstructor = fn(&Options, &History) -> Result<Box<dyn Strategy>>;

/// The name of the strategy that a search uses by default.
pub const DEFAULT_STRATEGY: &str = "auto";

const STRATEGIES: &[(&str, BuiltinConstructor)] = &[
    ("auto", |options, history| refine::create_strategy(refine::AUTO, None, options, history)),
    ("koopman", |options, history| refine::create_strategy(refine::KOOPMAN, None, options, history)),
    ("arx", |options, history| refine::create_strategy(refine::ARX, None, options, history)),
    ("dtfal", dtfal::create_strategy),
    ("random", random::create_strategy),
    ("annealing", annealing::create_strategy),
    ("cross-entropy", cross_entropy::create_strategy),
    ("cmaes", cmaes::create_strategy),
    (athena::NAME, athena::create_strategy),
    ("foresee", foresee::create_strategy),
    ("nnfal", nnfal::create_strategy),
    ("conbo", conbo::create_strategy),
    ("partx", partx::create_strategy),
    ("falcaun", falcaun::create_strategy),
];

/// Returns the names of the built-in strategies.
pub fn list_builtin_names() -> impl Iterator<Item = &'static str> {
    STRATEGIES.iter().map(|(name, _)| *name)
}

/// Returns whether the strategy called `name` has access to the task's fitness functions.
pub fn reads_fitnesses(name: &str) -> bool {
    name == athena::NAME
}

/// Creates the built-in strategy called `name`. `history` must be empty.
///
/// # Errors
///
/// If `name` or a key of `options` is unknown, or an option's value is invalid.
pub fn create_builtin(name: &str, options: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    match STRATEGIES.iter().find(|(builtin_name, _)| *builtin_name == name) {
        Some((_, constructor)) => constructor(options, history),
        None => Err(Error::Argument(describe_unknown_name("strategy", name, list_builtin_names()))),
    }
}

/// Creates the refinement loop of `auto` with a user-supplied `surrogate`. `options` are those of `auto`.
///
/// # Errors
///
/// If a key of `options` is unknown, or an option's value is invalid.
pub fn with_surrogate(
    surrogate: impl Surrogate + 'static,
    options: &Options,
    history: &History,
) -> Result<Box<dyn Strategy>> {
    refine::create_strategy(refine::AUTO, Some(Arc::new(Mutex::new(surrogate))), options, history)
}
