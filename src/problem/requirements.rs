//! Resolves the tables `[constants]`, `[definitions]`, `[requirements]` and `[import]`.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::definition::{ImportDefinition, ImportSource, ProblemDefinition, Section};
use super::import::import_requirements;
use super::location::{Located, SourceLocation};
use super::requirement::Requirement;
use super::space::validate_signal_name;
use crate::error::{Error, Result};
use crate::signal::Space;
use crate::stl::{Formula, ParseError, Scope};

/// The maximum number of constants, of definitions and of requirements.
const MAX_ENTRIES: usize = 2_000;

/// The requirements, and the scope of the names that they may use.
///
/// If `outputs` is empty, any name that has no other meaning is an output. An imported file must be embedded.
pub fn parse_requirements(
    problem: &ProblemDefinition,
    space: &Space,
    outputs: &[String],
    model_constants: IndexMap<String, f64>,
    unknowns: &[String],
) -> Result<(IndexMap<String, Requirement>, Scope)> {
    validate_entry_count(&problem.constants, "constants")?;
    validate_entry_count(&problem.definitions, "definitions")?;
    validate_entry_count(&problem.requirements, "requirements")?;
    let signal_names: Vec<&String> = space.iter_ranges().map(|(name, _)| name).chain(outputs).collect();
    let used_names = collect_unique_names(problem, &signal_names, &model_constants)?;

    let mut scope = Scope {
        accepts_any_signal: outputs.is_empty(),
        constants: model_constants,
        unknowns: unknowns.into(),
        ..Scope::of_signals(signal_names).with_total_size_limit()
    };
    scope
        .constants
        .extend(problem.constants.iter().map(|(name, number)| (name.clone(), number.value.to_f64())));
    let imported_requirements = parse_import(problem.import.as_ref(), &scope)?;

    // A formula may use another requirement by its name, unless that name has another meaning.
    let usable_requirements = problem.requirements.iter().filter(|(name, text)| {
        !used_names.contains(name) && !is_named_after_output(name, &text.value, &scope)
    });
    let named_texts: NamedTexts = problem.definitions.iter().chain(usable_requirements).collect();
    for (&name, text) in &named_texts {
        scope.definitions.insert(name.clone(), text.value.clone());
    }
    for text in problem.definitions.values() {
        scope.validate_definition(&text.value).map_err(|error| locate_error(error, text, &named_texts))?;
    }

    let mut requirements = IndexMap::new();
    for (name, text) in &problem.requirements {
        if name.is_empty() || name.contains(char::is_control) {
            return Err(text.create_key_error("a requirement's name must be printable and not empty"));
        }
        if imported_requirements.contains_key(name) {
            return Err(text.create_key_error("the imported file has a requirement of this name"));
        }
        let formula =
            Formula::parse(&text.value, &scope).map_err(|error| locate_error(error, text, &named_texts))?;
        requirements.insert(name.clone(), Requirement { text: text.value.clone(), formula });
    }
    requirements.extend(imported_requirements);
    Ok((requirements, scope))
}

/// The definitions and requirements that a formula can use by name.
type NamedTexts<'a> = IndexMap<&'a String, &'a Located<String>>;

fn validate_entry_count<T>(section: &Section<T>, key: &str) -> Result<()> {
    match section.get_index(MAX_ENTRIES) {
        Some((_, entry)) => Err(entry.create_key_error(format!("there are more than {MAX_ENTRIES} {key}"))),
        None => Ok(()),
    }
}

/// The names of the signals, constants and definitions. Fails if one has two meanings.
fn collect_unique_names<'a>(
    problem: &'a ProblemDefinition,
    signal_names: &[&'a String],
    model_constants: &IndexMap<String, f64>,
) -> Result<HashSet<&'a String>> {
    let constants = problem.constants.iter().map(|(name, number)| (name, &number.location));
    let definitions = problem.definitions.iter().map(|(name, text)| (name, &text.location));
    let mut names: HashSet<&String> = signal_names.iter().copied().collect();
    for (name, location) in constants.chain(definitions) {
        if !names.insert(name) {
            return Err(location.create_key_error(format!("`{name}` already has a meaning")));
        }
        if model_constants.contains_key(name) {
            return Err(location.create_key_error(format!(
                "`{name}` is a constant of the model; \
                 to change it, write `constants = {{ {name} = ... }}` under [system]"
            )));
        }
    }
    Ok(names)
}

/// Whether the requirement `name` reads an unlisted output of the same name. The name then stays the output's.
fn is_named_after_output(name: &str, text: &str, scope: &Scope) -> bool {
    scope.accepts_any_signal
        && Formula::parse(text, scope)
            .is_ok_and(|formula| formula.readings().iter().any(|reference| reference.signal == name))
}

fn parse_import(import: Option<&ImportDefinition>, scope: &Scope) -> Result<IndexMap<String, Requirement>> {
    let Some(import) = import else { return Ok(IndexMap::new()) };
    let ImportSource::Text { origin, text } = &import.source else {
        unreachable!("the imported file is embedded before the requirements are parsed")
    };
    import_requirements(
        origin,
        text,
        import.dialect,
        import.requirements.as_deref().unwrap_or_default(),
        scope,
    )
}

/// Points `error`, from parsing `text`, at the definition in which it occurred, or else at `text`.
fn locate_error(error: ParseError, text: &Located<String>, named_texts: &NamedTexts) -> Error {
    let definition = error.definition.and_then(|name| named_texts.get(&name).copied());
    definition.unwrap_or(text).create_span_error(error.span, error.message)
}

/// The signals that `requirements` read, other than inputs and parameters. An error points at `system_location`.
pub fn infer_outputs(
    requirements: &IndexMap<String, Requirement>,
    space: &Space,
    system_location: &SourceLocation,
) -> Result<Vec<String>> {
    let references = requirements.values().flat_map(|requirement| requirement.formula.readings());
    let mut names: IndexSet<&String> = references.map(|reference| &reference.signal).collect();
    names.retain(|name| space.iter_ranges().all(|(signal_name, _)| signal_name != *name));
    for name in &names {
        validate_signal_name(name, space).map_err(|error| system_location.create_key_error(error))?;
    }
    if names.is_empty() {
        return Err(
            system_location.create_key_error("no requirement names an output, so `outputs` must list them")
        );
    }
    Ok(names.into_iter().cloned().collect())
}
