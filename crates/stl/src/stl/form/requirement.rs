//! The form of a requirement, and its conversion to a formula.

use indexmap::IndexSet;
use serde::Deserialize;

use super::fields::{FormValidationError, parse_number, parse_time};
use crate::stl::formula::{Formula, Interval};
use crate::stl::parser::{Scope, is_identifier};

/// The limit on the templates, connectives and conditions of one requirement.
const MAX_PARTS: usize = 60;

const RELATIONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// A requirement, or a part of one, as entered in the editor. Each kind reads only the fields that it needs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct RequirementForm {
    pub(super) kind: FormKind,
    signal: String,
    relation: String,
    value: String,
    /// The start of the window; empty for 0.
    from: String,
    /// The end of the window; empty for the end of the trace.
    to: String,
    /// The length of the inner window, in a template that has two.
    length: String,
    pub(super) parts: Vec<RequirementForm>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum FormKind {
    #[default]
    Condition,
    Always,
    AtLeastOnce,
    EventuallyAlways,
    Repeatedly,
    Until,
    And,
    If,
}

impl RequirementForm {
    /// Validates the form, and returns its formula and the formula's text.
    pub fn to_formula(&self) -> Result<(Formula, String), FormValidationError> {
        if self.count_parts() > MAX_PARTS {
            return Err(FormValidationError::new(
                "",
                format!("A requirement has at most {MAX_PARTS} parts here."),
            ));
        }
        let mut signals = IndexSet::new();
        let text = self.format_formula(&mut signals)?;
        let formula = Formula::parse(&text, &Scope::of_signals(signals))
            .map_err(|error| FormValidationError::new("", error))?;
        Ok((formula, text))
    }

    /// Whether a condition lies in no window, so that it is evaluated only at the first sample.
    pub fn has_untimed_condition(&self) -> bool {
        match self.kind {
            FormKind::Condition => true,
            FormKind::And | FormKind::If => self.parts.iter().any(Self::has_untimed_condition),
            _ => false,
        }
    }

    fn count_parts(&self) -> usize {
        1 + self.parts.iter().map(Self::count_parts).sum::<usize>()
    }

    /// Returns the formula's text, and adds the names in it to `signals`.
    fn format_formula<'a>(&'a self, signals: &mut IndexSet<&'a str>) -> Result<String, FormValidationError> {
        let mut operands = Vec::new();
        for (part_index, part) in self.parts.iter().enumerate() {
            let text = part.format_formula(signals).map_err(|error| error.within_part(part_index))?;
            operands.push(format!("({text})"));
        }
        let window = || self.parse_window().map(format_interval);
        let inner_window = || self.parse_inner_window().map(format_interval);
        Ok(match (self.kind, &operands[..]) {
            (FormKind::Condition, []) => {
                signals.insert(self.signal.trim());
                self.format_condition()?
            }
            (FormKind::Always, [operand]) => format!("always{} {operand}", window()?),
            (FormKind::AtLeastOnce, [operand]) => format!("eventually{} {operand}", window()?),
            (FormKind::EventuallyAlways, [operand]) => {
                format!("eventually{} (always{} {operand})", window()?, inner_window()?)
            }
            (FormKind::Repeatedly, [operand]) => {
                format!("always{} (eventually{} {operand})", window()?, inner_window()?)
            }
            (FormKind::Until, [left, right]) => format!("{left} until{} {right}", window()?),
            (FormKind::And, [_, _, ..]) => operands.join(" and "),
            (FormKind::If, [premise, conclusion]) => format!("{premise} -> {conclusion}"),
            _ => return Err(FormValidationError::new("", "A template has the wrong number of parts.")),
        })
    }

    pub(super) fn format_condition(&self) -> Result<String, FormValidationError> {
        let relation = self.relation.as_str();
        if !RELATIONS.contains(&relation) {
            return Err(FormValidationError::new("relation", "Choose a comparison."));
        }
        let signal = quote_signal_name(self.signal.trim())?;
        let value = parse_number("value", &self.value)?
            .ok_or_else(|| FormValidationError::new("value", "Give a value."))?;
        Ok(format!("{signal} {relation} {}", format_number(value)))
    }

    pub(super) fn parse_window(&self) -> Result<Interval, FormValidationError> {
        let start = parse_time("from", &self.from)?.unwrap_or(0.0);
        let end = parse_time("to", &self.to)?.unwrap_or(f64::INFINITY);
        if end < start {
            return Err(FormValidationError::new("to", "The window ends before it starts."));
        }
        Ok(Interval::closed(start, end))
    }

    pub(super) fn parse_inner_window(&self) -> Result<Interval, FormValidationError> {
        match parse_time("length", &self.length)? {
            None if self.kind == FormKind::Repeatedly => {
                Err(FormValidationError::new("length", "Say how often."))
            }
            length => Ok(Interval::closed(0.0, length.unwrap_or(f64::INFINITY))),
        }
    }
}

fn quote_signal_name(name: &str) -> Result<String, FormValidationError> {
    if name.is_empty() {
        return Err(FormValidationError::new("signal", "Name a signal."));
    } else if is_identifier(name) {
        return Ok(name.into());
    }
    match ['`', '"'].into_iter().find(|&quote| !name.contains(quote)) {
        Some(quote) => Ok(format!("{quote}{name}{quote}")),
        None => Err(FormValidationError::new("signal", "A signal's name cannot have both ` and \" in it.")),
    }
}

/// The shortest text that parses to `value`.
fn format_number(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").into()
}

fn format_interval(interval: Interval) -> String {
    if interval == Interval::UNBOUNDED {
        String::new()
    } else {
        format!("[{},{}]", format_number(interval.lower), format_number(interval.upper))
    }
}
