//! The table `[import]`.

use toml::Table;

use super::table::{KeyOrder, TableWriter, get_choice_name};
use crate::error::Result;
use crate::problem::document::Item;
use crate::problem::location::Located;
use crate::stl::Dialect;

pub const IMPORT_KEYS: &[&str] = &["file", "text", "dialect", "requirements"];

/// Requirements in the format of Breach or RTAMT.
#[derive(Clone, Debug)]
pub struct ImportDefinition {
    pub source: ImportSource,
    pub dialect: Option<Dialect>,
    /// The names of the formulas to import.
    pub requirements: Option<Vec<String>>,
    key_order: KeyOrder,
}

#[derive(Clone, Debug)]
pub enum ImportSource {
    /// The path of the requirement file.
    File(Located<String>),
    /// The text of the requirement file, with its name in errors.
    Text { origin: String, text: String },
}

impl ImportDefinition {
    pub fn read(table: &Item) -> Result<Self> {
        table.validate_keys(IMPORT_KEYS)?;
        let source = match table.get_one_of(&["file", "text"])? {
            Some(entry) if entry.key == "text" => {
                ImportSource::Text { origin: "[import]".into(), text: entry.read_string()?.into() }
            }
            _ => ImportSource::File(table.get_required("file")?.read_located_string()?),
        };
        Ok(Self {
            source,
            dialect: table.read_optional("dialect", |item| item.read_choice(Dialect::NAMES))?,
            requirements: table.read_optional("requirements", Item::read_strings)?,
            key_order: KeyOrder::read(table)?,
        })
    }

    /// Replaces the entry `file` with the `text` of that file, which errors call `origin`.
    pub fn embed_text(&mut self, origin: String, text: String) {
        self.source = ImportSource::Text { origin, text };
        self.key_order.rename("file", "text");
    }

    pub fn to_table(&self) -> Table {
        let mut writer = TableWriter::default();
        match &self.source {
            ImportSource::File(path) => writer.insert("file", path.value.as_str()),
            ImportSource::Text { text, .. } => writer.insert("text", text.as_str()),
        }
        writer
            .insert_optional("dialect", self.dialect.map(|dialect| get_choice_name(Dialect::NAMES, dialect)));
        writer.insert_optional("requirements", self.requirements.clone());
        writer.into_table(&self.key_order)
    }
}
