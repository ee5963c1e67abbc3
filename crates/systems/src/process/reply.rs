//! Decodes the lines that a simulator writes.

use std::fmt;

use falsum_core::system::Parts;
use falsum_stl::signal::{Termination, Trace};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};
use serde_json::Value;

use super::error::ReplyError;

/// What Python's `json` module writes for the numbers that JSON lacks.
const NON_FINITE_LITERALS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// An error message quotes this many bytes of a malformed reply before, and after, the position of the error.
const EXCERPT_BYTES_BEFORE: usize = 40;
const EXCERPT_BYTES_AFTER: usize = 20;

const MAX_MESSAGE_CHARACTERS: usize = 10_000;
const MAX_LISTED_OUTPUTS: usize = 20;

/// A simulator's reply: a complete trace, one part of a trace, or an error.
#[derive(Deserialize)]
pub struct Reply {
    id: Option<Value>,
    time: Option<Vec<SampleValue>>,
    outputs: Option<IndexMap<String, Vec<SampleValue>>>,
    error: Option<Value>,
    termination: Option<ReportedTermination>,
    /// Whether this is a part, after which the simulator waits for an acknowledgement.
    #[serde(default, rename = "more")]
    pub has_more: bool,
}

/// Why the simulator ended the trace before the horizon.
#[derive(Deserialize)]
struct ReportedTermination {
    reason: String,
    #[serde(default)]
    failed: bool,
}

impl ReportedTermination {
    /// Marks `trace` as terminated, unless a non-finite value has already ended it.
    fn apply_to(self, trace: Trace) -> Trace {
        if trace.termination().is_some() {
            return trace;
        }
        let termination = Termination::normal(trace.end_time(), sanitize_message(&self.reason));
        trace.with_termination(Termination { is_failure: self.failed, ..termination })
    }
}

impl Reply {
    /// Parses `line` as the reply to the request `request_id`.
    pub fn parse(line: &[u8], request_id: usize) -> Result<Self, ReplyError> {
        let reply: Self = serde_json::from_slice(line).or_else(|_| {
            let line = quote_non_finite(line);
            serde_json::from_slice(&line).map_err(|source| ReplyError::Malformed {
                excerpt: extract_excerpt(&line, source.column()),
                source,
            })
        })?;
        match &reply.id {
            Some(id) if id.as_f64() == Some(request_id as f64) => Ok(reply),
            Some(id) => Err(ReplyError::WrongId { actual: id.clone(), expected: request_id }),
            None if reply.error.is_some() => Ok(reply),
            None => Err(ReplyError::MissingId),
        }
    }

    /// Appends this part to `parts`. It may have no samples.
    pub fn append_to(self, parts: &mut Parts, output_names: &[String]) -> Result<(), ReplyError> {
        let outputs = || self.outputs.iter().flatten();
        let is_empty = self.time.iter().chain(outputs().map(|(_, values)| values)).all(Vec::is_empty);
        if is_empty && self.error.is_none() {
            if let Some(ReportedTermination { reason, failed }) = self.termination {
                parts.record_termination(sanitize_message(&reason), failed);
            }
            return Ok(());
        }
        let first_output = outputs().find(|(name, _)| output_names.contains(name));
        let sample_count = first_output.map_or(0, |(_, values)| values.len());
        let requested_time = match self.time {
            Some(_) => &[],
            None => parts.get_next_timestamps(sample_count)?,
        };
        Ok(parts.add_part(self.into_trace(requested_time, output_names)?)?)
    }

    /// The outputs called `output_names`, at the reply's own timestamps or else at the first of `requested_time`.
    pub fn into_trace(self, requested_time: &[f64], output_names: &[String]) -> Result<Trace, ReplyError> {
        if let Some(error) = self.error {
            let message = error.as_str().map_or_else(|| error.to_string(), String::from);
            return Err(ReplyError::Reported(sanitize_message(&message)));
        }
        let mut outputs = self.outputs.ok_or(ReplyError::MissingOutputs)?;
        if let Some(name) = output_names.iter().find(|name| !outputs.contains_key(*name)) {
            let available_names = outputs.into_keys().take(MAX_LISTED_OUTPUTS).collect();
            return Err(ReplyError::MissingOutput { name: name.clone(), available_names });
        }
        let columns =
            output_names.iter().map(|name| (name, to_floats(outputs.swap_remove(name).unwrap_or_default())));
        let trace = match self.time {
            Some(time) => Trace::from_outputs(to_floats(time), columns)?,
            None => Trace::from_leading_outputs(requested_time, columns)?,
        };
        Ok(match self.termination {
            Some(termination) => termination.apply_to(trace),
            None => trace,
        })
    }
}

fn extract_excerpt(line: &[u8], error_offset: usize) -> String {
    let rest = &line[error_offset.saturating_sub(EXCERPT_BYTES_BEFORE).min(line.len())..];
    let excerpt = &rest[..rest.len().min(EXCERPT_BYTES_BEFORE + EXCERPT_BYTES_AFTER)];
    String::from_utf8_lossy(excerpt).replace(char::is_control, "")
}

/// Truncates a simulator's `message`, and removes its control characters other than newlines.
fn sanitize_message(message: &str) -> String {
    let characters = message.chars().filter(|&character| character == '\n' || !character.is_control());
    characters.take(MAX_MESSAGE_CHARACTERS).collect::<String>().trim_end().into()
}

/// Turns each of the [`NON_FINITE_LITERALS`] in `line` into a JSON string.
pub(super) fn quote_non_finite(line: &[u8]) -> Vec<u8> {
    let mut quoted_line = Vec::with_capacity(line.len());
    let mut rest = line;
    let mut is_in_string = false;
    while let Some(&byte) = rest.first() {
        let literal =
            NON_FINITE_LITERALS.iter().find(|literal| !is_in_string && rest.starts_with(literal.as_bytes()));
        let length = match literal {
            Some(literal) => literal.len(),
            None if byte == b'\\' => rest.len().min(2),
            None => 1,
        };
        let quote = literal.map(|_| b'"');
        quoted_line.extend(quote.iter().chain(&rest[..length]).chain(&quote));
        is_in_string ^= byte == b'"';
        rest = &rest[length..];
    }
    quoted_line
}

/// A number, a Boolean, `null` for NaN, or one of the [`NON_FINITE_LITERALS`] as a string.
struct SampleValue(f64);

fn to_floats(values: Vec<SampleValue>) -> Vec<f64> {
    values.into_iter().map(|SampleValue(value)| value).collect()
}

impl<'de> Deserialize<'de> for SampleValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SampleValueVisitor).map(Self)
    }
}

struct SampleValueVisitor;

impl Visitor<'_> for SampleValueVisitor {
    type Value = f64;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_bool<E>(self, value: bool) -> Result<f64, E> {
        Ok(value.into())
    }

    fn visit_unit<E>(self) -> Result<f64, E> {
        Ok(f64::NAN)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        let value = text.parse().ok().filter(|_| NON_FINITE_LITERALS.contains(&text));
        value.ok_or_else(|| E::custom("found text where a number is expected"))
    }
}
