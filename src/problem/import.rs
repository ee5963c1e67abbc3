//! Imports requirements from a file of Breach or RTAMT.

use indexmap::IndexMap;

use super::requirement::Requirement;
use crate::error::{Error, Result, describe_unknown_name};
use crate::stl::{Dialect, ParseError, RequirementFile, Scope};

/// Parses the formulas `requested_names` of the requirement file `text`, which errors call `origin`.
///
/// If `requested_names` is empty, it takes the formulas that are the file's results.
pub fn import_requirements(
    origin: &str,
    text: &str,
    dialect: Option<Dialect>,
    requested_names: &[String],
    scope: &Scope,
) -> Result<IndexMap<String, Requirement>> {
    let locate_error = |error: ParseError| Error::located(origin, text, error.span, error.message);
    let file = RequirementFile::new(text, dialect).map_err(locate_error)?;
    let names = match requested_names {
        [] => file.list_default_requirements(),
        names => names.iter().map(String::as_str).collect(),
    };
    let mut requirements = IndexMap::new();
    for name in names {
        let Some(formula) = file.parse_formula(name, scope) else {
            return Err(Error::file(
                origin,
                describe_unknown_name("formula", name, file.iter_formula_names()),
            ));
        };
        let formula = formula.map_err(locate_error)?;
        requirements.insert(name.into(), Requirement { text: file.get_formula_text(name).into(), formula });
    }
    Ok(requirements)
}
