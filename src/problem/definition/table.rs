//! What the definitions share for reading and writing TOML tables.

use indexmap::{IndexMap, IndexSet};
use toml::{Table, Value};

use crate::error::Result;
use crate::problem::document::Item;
use crate::problem::location::Located;

/// A table whose keys are the user's names, in source order.
pub type Section<T> = IndexMap<String, Located<T>>;

/// Applies `read` to each entry of the table `key` of `parent`. An absent table is empty.
pub fn read_section<T>(parent: &Item, key: &str, read: fn(&Item) -> Result<T>) -> Result<Section<T>> {
    parent.read_section(key)?.iter().map(|entry| Ok((entry.key.into(), entry.locate(read(entry)?)))).collect()
}

pub fn write_section<T>(section: &Section<T>, write: fn(&T) -> Value) -> Table {
    section.iter().map(|(name, entry)| (name.clone(), write(&entry.value))).collect()
}

pub fn write_strings(strings: &[Located<String>]) -> Vec<&str> {
    strings.iter().map(|string| string.value.as_str()).collect()
}

/// The name that `choices` pairs with `value`.
pub fn get_choice_name<T: PartialEq>(choices: &[(&'static str, T)], value: T) -> &'static str {
    choices.iter().find(|(_, choice)| *choice == value).expect("each value has a name").0
}

/// A finite number that remembers whether it was written as an integer.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    pub fn read(item: &Item) -> Result<Self> {
        let number = item.read_number()?;
        Ok(match item.read_value() {
            Ok(Value::Integer(integer)) => Self::Integer(integer),
            _ => Self::Float(number),
        })
    }

    pub fn read_positive(item: &Item) -> Result<Self> {
        item.read_positive()?;
        Self::read(item)
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(number) => number,
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(integer) => integer.into(),
            Number::Float(number) => number.into(),
        }
    }
}

/// The keys of a table, in source order.
#[derive(Clone, Debug, Default)]
pub struct KeyOrder(IndexSet<String>);

impl KeyOrder {
    pub fn read(table: &Item) -> Result<Self> {
        Ok(Self(table.read_entries()?.iter().map(|entry| entry.key.into()).collect()))
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0.contains(key)
    }

    /// Has `key` written after all keys that remain.
    pub fn remove(&mut self, key: &str) {
        self.0.shift_remove(key);
    }

    /// Gives `new_key` the position of `old_key`.
    pub fn rename(&mut self, old_key: &str, new_key: &str) {
        self.0 = self.0.iter().map(|key| if key == old_key { new_key } else { key }.into()).collect();
    }
}

/// Collects the entries of a table.
#[derive(Default)]
pub struct TableWriter(Vec<(&'static str, Value)>);

impl TableWriter {
    pub fn insert(&mut self, key: &'static str, value: impl Into<Value>) {
        self.0.push((key, value.into()));
    }

    pub fn insert_optional(&mut self, key: &'static str, value: Option<impl Into<Value>>) {
        self.0.extend(value.map(|value| (key, value.into())));
    }

    /// The table, with the keys of `key_order` first and the others in insertion order.
    pub fn into_table(mut self, key_order: &KeyOrder) -> Table {
        self.0.sort_by_key(|(key, _)| key_order.0.get_index_of(*key).unwrap_or(usize::MAX));
        self.0.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }
}
