//! Parses the table `[fitness]`.

use indexmap::IndexMap;

use super::definition::Section;
use super::location::Located;
use super::requirement::Requirement;
use crate::error::{Error, Result, describe_unknown_name};
use crate::stl::{Fitness, ParseError, Scope};

/// Each fitness, by its requirement's name.
///
/// A fitness never adds to `outputs`, because more outputs could change the search of any strategy.
pub fn parse_fitnesses(
    texts: &Section<String>,
    mut scope: Scope,
    outputs: &[String],
    requirements: &IndexMap<String, Requirement>,
    horizon: f64,
) -> Result<IndexMap<String, Fitness>> {
    let has_inferred_outputs = std::mem::take(&mut scope.accepts_any_signal);
    if has_inferred_outputs {
        scope.signals.extend_from_slice(outputs);
    }
    let mut fitnesses = IndexMap::new();
    for (name, text) in texts {
        if !requirements.contains_key(name) {
            return Err(text.create_key_error(describe_unknown_name(
                "requirement",
                name,
                requirements.keys(),
            )));
        }
        let fitness = Fitness::parse(&text.value, &scope, horizon)
            .map_err(|error| locate_error(error, text, has_inferred_outputs))?;
        fitnesses.insert(name.clone(), fitness);
    }
    Ok(fitnesses)
}

fn locate_error(error: ParseError, text: &Located<String>, has_inferred_outputs: bool) -> Error {
    let mut message = error.message;
    if has_inferred_outputs && message.starts_with("unknown name") {
        message += " (an output that no requirement reads must be listed in `outputs`)";
    }
    match error.definition {
        Some(name) => text.create_error(format!("in `{name}`: {message}")),
        None => text.create_span_error(error.span, message),
    }
}
