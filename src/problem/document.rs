//! Reads TOML values together with their source locations.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::location::{Located, SourceLocation, SourceText};
use crate::error::{Error, Result, describe_unknown_name};

/// The maximum size of a TOML file.
const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// A parsed TOML file.
pub struct Document<'a> {
    source: Arc<SourceText>,
    root: Spanned<DeValue<'a>>,
}

impl<'a> Document<'a> {
    /// Reads the text of the file at `path`, which must be UTF-8 and at most 16 MiB.
    pub fn read_text(path: &Path) -> Result<String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes))
            .map_err(Error::io(path))?;
        if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
            return Err(Error::file(path, format!("the file is over {} MiB", MAX_DOCUMENT_BYTES >> 20)));
        }
        String::from_utf8(bytes).map_err(|error| {
            let valid_bytes = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid_bytes.split(|&byte| byte == b'\n').count();
            Error::file(path, format!("line {line} is not UTF-8 text; save the file with the encoding UTF-8"))
        })
    }

    /// Parses `text`, which errors call `origin`. A byte order mark is ignored.
    pub fn parse(origin: &str, text: &'a str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let table = DeTable::parse(text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let message = diagnose_pasted_line(text, span.start).unwrap_or(error.message());
            Error::located(origin, text, span, message)
        })?;
        Ok(Self {
            source: Arc::new(SourceText { origin: origin.into(), text: text.into() }),
            root: Spanned::new(0..0, DeValue::Table(table.into_inner())),
        })
    }

    /// The top-level table.
    pub fn root(&'a self) -> Item<'a> {
        let location = SourceLocation::Span { source: self.source.clone(), key_span: 0..0, value_span: 0..0 };
        Item { key: "", location, node: ValueReference::Parsed(&self.root) }
    }
}

/// Explains a syntax error at the byte `offset` whose line was copied from a web page or a word processor.
fn diagnose_pasted_line(text: &str, offset: usize) -> Option<&'static str> {
    let line_start = text.get(..offset)?.rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[line_start..].split(['\n', '#']).next()?;
    if line.starts_with("```") {
        Some("this line is a Markdown code fence; remove it and the one at the end")
    } else if line.contains(|character: char| character.is_whitespace() && !character.is_ascii()) {
        Some("this line has a no-break or other special space; type an ordinary one")
    } else {
        line.contains(['“', '”', '‘', '’']).then_some("this line has curly quotes; type straight ones")
    }
}

#[derive(Clone, Copy)]
enum ValueReference<'a> {
    /// A value of a [`Document`].
    Parsed(&'a Spanned<DeValue<'a>>),
    /// A value that a program supplied.
    Supplied(&'a toml::Value),
}

/// A TOML value with its key. Each `read_*` method fails with an error that points at the value.
#[derive(Clone)]
pub struct Item<'a> {
    /// The value's key. An element of a list has the list's key, and the top-level table has an empty one.
    pub key: &'a str,
    pub(super) location: SourceLocation,
    node: ValueReference<'a>,
}

impl<'a> Item<'a> {
    /// The top-level table of a document that has no text. Errors name `origin` and the keys.
    pub(super) fn from_value(origin: &str, root: &'a toml::Value) -> Self {
        let location = SourceLocation::KeyPath { origin: origin.into(), path: String::new() };
        Self { key: "", location, node: ValueReference::Supplied(root) }
    }

    /// The entry `key` of this table.
    fn create_entry(&self, key: &'a str, key_span: Range<usize>, node: ValueReference<'a>) -> Self {
        let mut location = self.location.clone();
        match &mut location {
            SourceLocation::Span { key_span: span, .. } => *span = key_span,
            SourceLocation::KeyPath { path, .. } if path.is_empty() => *path = key.into(),
            SourceLocation::KeyPath { path, .. } => *path = format!("{path}.{key}"),
        }
        Self { key, location, node }.create_element(node)
    }

    /// The value `node` under this item's key.
    fn create_element(&self, node: ValueReference<'a>) -> Self {
        let mut location = self.location.clone();
        if let SourceLocation::Span { value_span, .. } = &mut location
            && let ValueReference::Parsed(value) = node
        {
            *value_span = value.span();
        }
        Self { key: self.key, location, node }
    }

    /// Gives `value` this item's location.
    pub(super) fn locate<T>(&self, value: T) -> Located<T> {
        Located { value, location: self.location.clone() }
    }

    /// An error that points at the value.
    pub fn create_error(&self, message: impl ToString) -> Error {
        self.location.create_error(message)
    }

    /// An error that points at the key.
    pub fn create_key_error(&self, message: impl ToString) -> Error {
        self.location.create_key_error(message)
    }

    fn create_type_error(&self, expected: &str) -> Error {
        let actual = match self.node {
            ValueReference::Parsed(value) => value.get_ref().type_str(),
            ValueReference::Supplied(value) => value.type_str(),
        };
        self.create_error(format!("expected {expected} for `{}`, found {actual}", self.key))
    }

    /// The entries of this table, in source order.
    pub fn read_entries(&self) -> Result<Vec<Self>> {
        let entries = match self.node {
            ValueReference::Parsed(value) => value.get_ref().as_table().map(|table| {
                table
                    .iter()
                    .map(|(key, value)| {
                        self.create_entry(key.get_ref(), key.span(), ValueReference::Parsed(value))
                    })
                    .collect()
            }),
            ValueReference::Supplied(value) => value.as_table().map(|table| {
                table
                    .iter()
                    .map(|(key, value)| self.create_entry(key, 0..0, ValueReference::Supplied(value)))
                    .collect()
            }),
        };
        entries.ok_or_else(|| self.create_type_error("a table"))
    }

    /// Checks that this is a table with no other keys than `known_keys`.
    pub fn validate_keys(&self, known_keys: &[&str]) -> Result<()> {
        match self.read_entries()?.iter().find(|entry| !known_keys.contains(&entry.key)) {
            Some(entry) => Err(entry.create_key_error(describe_unknown_name("key", entry.key, known_keys))),
            None => Ok(()),
        }
    }

    /// The entry `key`, if this is a table that has it.
    pub fn get(&self, key: &str) -> Option<Self> {
        match self.node {
            ValueReference::Parsed(value) => {
                let (key, value) = value.get_ref().as_table()?.get_key_value(key)?;
                Some(self.create_entry(key.get_ref(), key.span(), ValueReference::Parsed(value)))
            }
            ValueReference::Supplied(value) => {
                let (key, value) = value.as_table()?.get_key_value(key)?;
                Some(self.create_entry(key, 0..0, ValueReference::Supplied(value)))
            }
        }
    }

    /// The entry `key`. Its absence is an error.
    pub fn get_required(&self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| match self.key {
            "" => Error::file(self.location.origin(), format!("the file has no `{key}`")),
            table => self.create_key_error(format!("`{table}` needs the key `{key}`")),
        })
    }

    /// Applies `read` to the entry `key`, if it is present.
    pub fn read_optional<T>(&self, key: &str, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// The entries of the table under `key`; none if it is absent.
    pub fn read_section(&self, key: &str) -> Result<Vec<Self>> {
        Ok(self.read_optional(key, Self::read_entries)?.unwrap_or_default())
    }

    /// The entry of whichever of `keys` is present. Two of them are an error.
    pub fn get_one_of(&self, keys: &[&str]) -> Result<Option<Self>> {
        let mut entries = keys.iter().filter_map(|key| self.get(key));
        match (entries.next(), entries.next()) {
            (Some(first), Some(second)) => {
                Err(second.create_key_error(format!("give `{}` or `{}`, not both", first.key, second.key)))
            }
            (first, _) => Ok(first),
        }
    }

    /// The elements of this list.
    pub fn read_list(&self) -> Result<Vec<Self>> {
        let nodes: Option<Vec<ValueReference>> = match self.node {
            ValueReference::Parsed(value) => {
                value.get_ref().as_array().map(|array| array.iter().map(ValueReference::Parsed).collect())
            }
            ValueReference::Supplied(value) => {
                value.as_array().map(|array| array.iter().map(ValueReference::Supplied).collect())
            }
        };
        let nodes = nodes.ok_or_else(|| self.create_type_error("a list in [ ]"))?;
        Ok(nodes.into_iter().map(|node| self.create_element(node)).collect())
    }

    fn as_str(&self) -> Option<&'a str> {
        match self.node {
            ValueReference::Parsed(value) => value.get_ref().as_str(),
            ValueReference::Supplied(value) => value.as_str(),
        }
    }

    pub(super) fn is_string(&self) -> bool {
        self.as_str().is_some()
    }

    pub(super) fn is_list(&self) -> bool {
        match self.node {
            ValueReference::Parsed(value) => value.get_ref().is_array(),
            ValueReference::Supplied(value) => value.is_array(),
        }
    }

    /// The value as a string.
    pub fn read_string(&self) -> Result<&'a str> {
        self.as_str().ok_or_else(|| self.create_type_error("text in quotes"))
    }

    pub(super) fn read_located_string(&self) -> Result<Located<String>> {
        Ok(self.locate(self.read_string()?.into()))
    }

    /// The value as a list of strings.
    pub fn read_strings(&self) -> Result<Vec<String>> {
        self.read_list()?.iter().map(|element| element.read_string().map(String::from)).collect()
    }

    pub(super) fn read_located_strings(&self) -> Result<Vec<Located<String>>> {
        self.read_list()?.iter().map(Self::read_located_string).collect()
    }

    /// The value that `choices` pairs with this string.
    pub fn read_choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let name = self.read_string()?;
        match choices.iter().find(|(known_name, _)| *known_name == name) {
            Some(&(_, value)) => Ok(value),
            None => Err(self.create_error(describe_unknown_name(
                self.key,
                name,
                choices.iter().map(|(name, _)| name),
            ))),
        }
    }

    /// The value, whatever its type.
    pub fn read_value(&self) -> Result<toml::Value> {
        match self.node {
            ValueReference::Parsed(value) => toml::Value::deserialize(ValueDeserializer::from(value.clone()))
                .map_err(|error| self.create_error(error.message())),
            ValueReference::Supplied(value) => Ok(value.clone()),
        }
    }

    /// The value as a Boolean.
    pub fn read_boolean(&self) -> Result<bool> {
        let boolean = match self.node {
            ValueReference::Parsed(value) => value.get_ref().as_bool(),
            ValueReference::Supplied(value) => value.as_bool(),
        };
        boolean.ok_or_else(|| self.create_type_error("true or false"))
    }

    /// The value as a finite number.
    pub fn read_number(&self) -> Result<f64> {
        let number = match self.node {
            ValueReference::Parsed(value) => match value.get_ref() {
                DeValue::Integer(digits) => {
                    i128::from_str_radix(digits.as_str(), digits.radix()).ok().map(|integer| integer as f64)
                }
                DeValue::Float(digits) => digits.as_str().parse().ok(),
                _ => return Err(self.create_type_error("a number")),
            },
            ValueReference::Supplied(&toml::Value::Integer(integer)) => Some(integer as f64),
            ValueReference::Supplied(&toml::Value::Float(number)) => Some(number),
            ValueReference::Supplied(_) => return Err(self.create_type_error("a number")),
        };
        number
            .filter(|number| number.is_finite())
            .ok_or_else(|| self.create_error(format!("`{}` must be finite", self.key)))
    }

    /// The value as a finite number above 0.
    pub fn read_positive(&self) -> Result<f64> {
        let number = self.read_number()?;
        if number > 0.0 {
            Ok(number)
        } else {
            Err(self.create_error(format!("`{}` must be above 0", self.key)))
        }
    }

    /// The value as an integer in `1..=max_count`.
    pub fn read_count(&self, max_count: usize) -> Result<usize> {
        let number = self.read_number()?;
        if number.fract() != 0.0 || !(1.0..=max_count as f64).contains(&number) {
            return Err(
                self.create_error(format!("`{}` must be a whole number from 1 to {max_count}", self.key))
            );
        }
        Ok(number as usize)
    }
}
