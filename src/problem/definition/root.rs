//! The top-level table of a problem file.

use toml::Table;

use super::import::ImportDefinition;
use super::signals::{InputDefinition, ParameterDefinition};
use super::system::SystemDefinition;
use super::table::{KeyOrder, Number, Section, TableWriter, read_section, write_section};
use crate::error::Result;
use crate::problem::document::Item;
use crate::problem::location::{Located, SourceLocation};

pub const TABLE_KEYS: &[&str] = &[
    "system",
    "inputs",
    "parameters",
    "constraints",
    "constants",
    "definitions",
    "requirements",
    "fitness",
    "import",
];

/// All that a problem file says. Its formulas are still text, and no file that it names has been read.
#[derive(Clone, Debug)]
pub struct ProblemDefinition {
    /// The location of the top-level table.
    pub location: SourceLocation,
    pub system: Located<SystemDefinition>,
    pub inputs: Section<InputDefinition>,
    pub parameters: Section<ParameterDefinition>,
    pub constraints: Section<String>,
    pub constants: Section<Number>,
    pub definitions: Section<String>,
    pub requirements: Section<String>,
    pub fitness: Section<String>,
    pub import: Option<ImportDefinition>,
    key_order: KeyOrder,
}

impl ProblemDefinition {
    pub fn read(root: &Item) -> Result<Self> {
        root.validate_keys(TABLE_KEYS)?;
        let system = root.get_required("system")?;
        Ok(Self {
            location: root.location.clone(),
            system: system.locate(SystemDefinition::read(&system)?),
            inputs: read_section(root, "inputs", InputDefinition::read)?,
            parameters: read_section(root, "parameters", ParameterDefinition::read)?,
            constraints: read_formulas(root, "constraints")?,
            constants: read_section(root, "constants", Number::read)?,
            definitions: read_formulas(root, "definitions")?,
            requirements: read_formulas(root, "requirements")?,
            fitness: read_formulas(root, "fitness")?,
            import: root.read_optional("import", ImportDefinition::read)?,
            key_order: KeyOrder::read(root)?,
        })
    }

    /// The tables of a file with this definition.
    pub fn to_table(&self) -> Table {
        let sections = [
            ("inputs", write_section(&self.inputs, InputDefinition::to_value)),
            ("parameters", write_section(&self.parameters, ParameterDefinition::to_value)),
            ("constraints", write_formulas(&self.constraints)),
            ("constants", write_section(&self.constants, |&number| number.into())),
            ("definitions", write_formulas(&self.definitions)),
            ("requirements", write_formulas(&self.requirements)),
            ("fitness", write_formulas(&self.fitness)),
        ];
        let mut writer = TableWriter::default();
        writer.insert("system", self.system.value.to_table());
        for (key, section) in sections {
            if !section.is_empty() || self.key_order.contains(key) {
                writer.insert(key, section);
            }
        }
        writer.insert_optional("import", self.import.as_ref().map(ImportDefinition::to_table));
        writer.into_table(&self.key_order)
    }

    /// Removes every table that states requirements or serves only them.
    pub fn clear_requirements(&mut self) {
        self.definitions.clear();
        self.requirements.clear();
        self.fitness.clear();
        self.import = None;
        for key in ["definitions", "requirements", "fitness"] {
            self.key_order.remove(key);
        }
    }
}

fn read_formulas(root: &Item, key: &str) -> Result<Section<String>> {
    read_section(root, key, |item| item.read_string().map(String::from))
}

fn write_formulas(section: &Section<String>) -> Table {
    write_section(section, |text| text.as_str().into())
}
