//! The syntax of column names.

/// A spreadsheet evaluates a cell that starts with one of these, unless an apostrophe precedes it.
const FORMULA_PREFIXES: [char; 4] = ['=', '+', '-', '@'];

/// Escapes `name` so that a spreadsheet shows it as text and does not evaluate it as a formula.
pub fn escape_formula(name: &str) -> String {
    if name.starts_with(FORMULA_PREFIXES) { format!("'{name}") } else { name.into() }
}

/// The inverse of `escape_formula`.
pub(super) fn unescape_formula(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|name| name.starts_with(FORMULA_PREFIXES)).unwrap_or(cell)
}

/// Splits `speed (km/h)` or `speed [km/h]` into name and unit.
pub(super) fn split_unit(name: &str) -> Option<(&str, &str)> {
    let (base_name, unit) = name.strip_suffix([')', ']'])?.split_once(['(', '['])?;
    let is_index = unit.parse::<usize>().is_ok();
    (!is_index).then_some((base_name.trim_end(), unit.trim()))
}

pub(super) fn strip_unit(name: &str) -> &str {
    split_unit(name).map_or(name, |(base_name, _)| base_name)
}
