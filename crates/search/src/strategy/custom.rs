//! User-supplied strategies, and the lookup of a name among them and the built-in ones.

use std::fmt;
use std::sync::Arc;

use super::interface::Strategy;
use super::options::{OBJECTIVE_KEY, Options, parse_objective};
use super::registry;
use falsum_core::history::History;
use falsum_stl::error::{Error, Result, describe_unknown_name};

type CustomConstructor = dyn Fn(&Options, &History) -> Result<Box<dyn Strategy>> + Send + Sync;

/// A user-supplied strategy. See [`Strategy`] for an example.
#[derive(Clone)]
pub struct Custom {
    /// The name by which settings and experiment files select it. It shadows a built-in strategy's name.
    pub name: String,
    /// An experiment reuses stored trials only if they have the same version.
    pub version: String,
    constructor: Arc<CustomConstructor>,
}

impl Custom {
    /// Names a strategy. `constructor` is called once for each run, with the options and an empty history.
    pub fn new(
        name: &str,
        constructor: impl Fn(&Options, &History) -> Result<Box<dyn Strategy>> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), version: String::new(), constructor: Arc::new(constructor) }
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Custom").field(&self.name).finish()
    }
}

/// Returns the element of `customs` called `name`, or `None` if `name` is a built-in strategy.
///
/// # Errors
///
/// If `name` is neither.
pub fn find_strategy<'a>(customs: &'a [Custom], name: &str) -> Result<Option<&'a Custom>> {
    let custom = customs.iter().find(|custom| custom.name == name);
    if custom.is_some() || registry::list_builtin_names().any(|builtin_name| builtin_name == name) {
        return Ok(custom);
    }
    let custom_names = customs.iter().map(|custom| custom.name.clone());
    let known_names = registry::list_builtin_names().map(String::from).chain(custom_names);
    Err(Error::Argument(describe_unknown_name("strategy", name, known_names)))
}

/// Creates the strategy called `name`, which is one of `customs` or built in. `history` must be empty.
/// The option `objective` is validated, and is not passed to the strategy.
///
/// # Errors
///
/// If `name` is unknown, or the strategy rejects `options`.
pub fn create_strategy(
    customs: &[Custom],
    name: &str,
    options: &Options,
    history: &History,
) -> Result<Box<dyn Strategy>> {
    parse_objective(options)?;
    let mut strategy_options = options.clone();
    strategy_options.retain(|key, _| key != OBJECTIVE_KEY);
    match find_strategy(customs, name)? {
        Some(custom) => (custom.constructor)(&strategy_options, history),
        None => registry::create_builtin(name, &strategy_options, history),
    }
}
