//! A column of an experiment's tables.

use crate::error::Result;
use crate::history::History;
use crate::strategy::{Custom, Options, Strategy, custom};

/// A strategy with its options.
#[derive(Clone, Debug)]
pub struct StrategyVariant {
    /// The name in tables, which is unique within an experiment.
    pub label: String,
    /// The name of the strategy.
    pub strategy: String,
    /// The options of the strategy.
    pub options: Options,
    /// The strategy's definition, if it is not built in.
    pub custom: Option<Custom>,
}

impl StrategyVariant {
    /// Returns the options as sorted `KEY=VALUE` pairs, separated by spaces.
    pub fn format_options(&self) -> String {
        let mut pairs: Vec<String> =
            self.options.iter().map(|(key, value)| format_option(key, value)).collect();
        pairs.sort();
        pairs.join(" ")
    }

    /// Sets the option `key`, and appends it to the label.
    pub(super) fn add_option(&mut self, key: &str, value: toml::Value) {
        self.label += &format!(" {}", format_option(key, &value));
        self.options.insert(key.into(), value);
    }

    pub(super) fn create_strategy(&self, history: &History) -> Result<Box<dyn Strategy>> {
        custom::create_strategy(self.custom.as_slice(), &self.strategy, &self.options, history)
    }
}

fn format_option(key: &str, value: &toml::Value) -> String {
    match value.as_str() {
        Some(text) => format!("{key}={text}"),
        None => format!("{key}={value}"),
    }
}
