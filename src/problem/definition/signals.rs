//! The entries of the tables `[inputs]` and `[parameters]`.

use toml::Value;

use super::table::{KeyOrder, Number, TableWriter, get_choice_name};
use crate::error::Result;
use crate::problem::document::Item;
use crate::problem::location::Located;
use crate::signal::{Domain, Interpolation, Levels, MAX_DIMENSION, Range};

pub const DOMAIN_KEYS: &[&str] = &["range", "type", "values"];
pub const SHAPE_KEYS: &[&str] =
    &["segments", "every", "span", "interpolation", "rate", "dwell", "file", "column"];
const FILE_INPUT_KEYS: &[&str] = &["file", "column", "interpolation"];

/// The maximum magnitude of an integer that a decision represents exactly.
const MAX_INTEGER: f64 = 1e12;

const FILE_INTERPOLATIONS: &[(&str, Interpolation)] =
    &[("constant", Interpolation::Constant), ("linear", Interpolation::Linear)];
const INTERPOLATIONS: &[(&str, Interpolation)] = &[
    ("constant", Interpolation::Constant),
    ("linear", Interpolation::Linear),
    ("pchip", Interpolation::Pchip),
];

const VALUE_TYPES: &[(&str, ValueType)] =
    &[("real", ValueType::Real), ("integer", ValueType::Integer), ("boolean", ValueType::Boolean)];

#[derive(Clone, Copy, Debug, PartialEq)]
enum ValueType {
    Real,
    Integer,
    Boolean,
}

/// The values that an input or a parameter may take.
#[derive(Clone, Debug)]
enum DomainDefinition {
    /// At least one value, in source order.
    Listed(Vec<Number>),
    Boolean,
    Interval {
        low: Number,
        high: Number,
        value_type: Option<ValueType>,
    },
}

impl DomainDefinition {
    fn read(table: &Item) -> Result<Self> {
        table.get_one_of(&["range", "values"])?;
        table.get_one_of(&["type", "values"])?;
        if let Some(list) = table.get("values") {
            return Self::read_listed(&list);
        }
        match (table.read_optional("type", |item| item.read_choice(VALUE_TYPES))?, table.get("range")) {
            (Some(ValueType::Boolean), Some(range)) => {
                Err(range.create_key_error("a Boolean is 0 or 1, and has no range"))
            }
            (Some(ValueType::Boolean), None) => Ok(Self::Boolean),
            (value_type, _) => Self::read_interval(&table.get_required("range")?, value_type),
        }
    }

    fn read_listed(list: &Item) -> Result<Self> {
        let values: Vec<Number> = list.read_list()?.iter().map(Number::read).collect::<Result<_>>()?;
        if values.is_empty() {
            return Err(list.create_error("list at least one value"));
        }
        let definition = Self::Listed(values);
        validate_range(list, definition.to_domain().range)?;
        Ok(definition)
    }

    fn read_interval(list: &Item, value_type: Option<ValueType>) -> Result<Self> {
        let [low, high] = &list.read_list()?[..] else {
            return Err(
                list.create_error("a range is two numbers, [low, high]; decimals are written with a point")
            );
        };
        let low = Number::read(low)?;
        let high = Number::read(high)?;
        validate_range(list, Range { low: low.to_f64(), high: high.to_f64() })?;
        if value_type == Some(ValueType::Integer) && !(is_exact_integer(low) && is_exact_integer(high)) {
            let message = format!("an integer's range is two whole numbers, at most {MAX_INTEGER:e} in size");
            return Err(list.create_error(message));
        }
        Ok(Self::Interval { low, high, value_type })
    }

    fn to_domain(&self) -> Domain {
        match self {
            Self::Listed(numbers) => {
                let mut values: Vec<f64> = numbers.iter().map(|number| number.to_f64()).collect();
                values.sort_by(f64::total_cmp);
                values.dedup();
                let range = Range { low: values[0], high: values[values.len() - 1] };
                Domain { range, levels: Some(Levels::Listed(values.into())) }
            }
            Self::Boolean => Domain { range: Range { low: 0.0, high: 1.0 }, levels: Some(Levels::Even(2)) },
            Self::Interval { low, high, value_type } => {
                let range = Range { low: low.to_f64(), high: high.to_f64() };
                let is_integer = *value_type == Some(ValueType::Integer);
                Domain { range, levels: is_integer.then(|| Levels::Even(range.width() as usize + 1)) }
            }
        }
    }

    fn write_entries(&self, writer: &mut TableWriter) {
        match self {
            Self::Listed(values) => writer.insert("values", values.clone()),
            Self::Boolean => writer.insert("type", get_choice_name(VALUE_TYPES, ValueType::Boolean)),
            Self::Interval { low, high, value_type } => {
                writer.insert("range", vec![*low, *high]);
                writer.insert_optional("type", value_type.map(|value| get_choice_name(VALUE_TYPES, value)));
            }
        }
    }
}

fn is_exact_integer(number: Number) -> bool {
    number.to_f64().fract() == 0.0 && number.to_f64().abs() <= MAX_INTEGER
}

/// Checks that the bounds of `range`, which `item` defines, are in order and that its width is finite.
pub fn validate_range(item: &Item, range: Range) -> Result<()> {
    if range.low > range.high {
        return Err(item.create_error("a range is [low, high], but here the first number is the larger"));
    }
    if range.width().is_infinite() {
        return Err(item.create_error("the range is too wide to compute with"));
    }
    Ok(())
}

/// A value that is constant during a simulation.
#[derive(Clone, Debug)]
pub struct ParameterDefinition {
    domain: DomainDefinition,
    key_order: KeyOrder,
}

impl ParameterDefinition {
    pub fn read(table: &Item) -> Result<Self> {
        table.validate_keys(DOMAIN_KEYS)?;
        Ok(Self { domain: DomainDefinition::read(table)?, key_order: KeyOrder::read(table)? })
    }

    /// A real parameter.
    pub fn from_range(range: Range) -> Self {
        let domain = DomainDefinition::Interval {
            low: Number::Float(range.low),
            high: Number::Float(range.high),
            value_type: None,
        };
        Self { domain, key_order: KeyOrder::default() }
    }

    pub fn to_domain(&self) -> Domain {
        self.domain.to_domain()
    }

    pub fn to_value(&self) -> Value {
        let mut writer = TableWriter::default();
        self.domain.write_entries(&mut writer);
        writer.into_table(&self.key_order).into()
    }
}

/// A signal that changes over time.
#[derive(Clone, Debug)]
pub struct InputDefinition {
    pub kind: InputKind,
    key_order: KeyOrder,
}

#[derive(Clone, Debug)]
pub enum InputKind {
    Searched(Box<SearchedInput>),
    File(FileInput),
}

impl InputDefinition {
    pub fn read(table: &Item) -> Result<Self> {
        table.validate_keys(&[DOMAIN_KEYS, SHAPE_KEYS].concat())?;
        let kind = match table.get("file") {
            Some(_) => InputKind::File(FileInput::read(table)?),
            None => InputKind::Searched(SearchedInput::read(table)?.into()),
        };
        Ok(Self { kind, key_order: KeyOrder::read(table)? })
    }

    /// The path of the input's CSV file, if it has one.
    pub fn get_file_path(&self) -> Option<&String> {
        match &self.kind {
            InputKind::File(input) => Some(&input.path),
            InputKind::Searched(_) => None,
        }
    }

    pub fn to_value(&self) -> Value {
        let mut writer = TableWriter::default();
        match &self.kind {
            InputKind::Searched(input) => input.write_entries(&mut writer),
            InputKind::File(input) => input.write_entries(&mut writer),
        }
        writer.into_table(&self.key_order).into()
    }
}

/// An input that is not searched, from a column of a CSV file.
#[derive(Clone, Debug)]
pub struct FileInput {
    pub path: String,
    /// By default, the input's name.
    pub column: Option<String>,
    pub interpolation: Option<Interpolation>,
}

impl FileInput {
    fn read(table: &Item) -> Result<Self> {
        if let Some(entry) = table.read_entries()?.iter().find(|entry| !FILE_INPUT_KEYS.contains(&entry.key))
        {
            let message = format!("an input from a file is not searched, so it has no `{}`", entry.key);
            return Err(entry.create_key_error(message));
        }
        Ok(Self {
            path: table.get_required("file")?.read_string()?.into(),
            column: table.read_optional("column", Item::read_string)?.map(String::from),
            interpolation: table
                .read_optional("interpolation", |item| item.read_choice(FILE_INTERPOLATIONS))?,
        })
    }

    fn write_entries(&self, writer: &mut TableWriter) {
        writer.insert("file", self.path.as_str());
        writer.insert_optional("column", self.column.as_deref());
        write_interpolation(writer, self.interpolation);
    }
}

fn write_interpolation(writer: &mut TableWriter, interpolation: Option<Interpolation>) {
    writer
        .insert_optional("interpolation", interpolation.map(|value| get_choice_name(INTERPOLATIONS, value)));
}

/// An input whose values at the knots are decisions.
#[derive(Clone, Debug)]
pub struct SearchedInput {
    domain: DomainDefinition,
    /// `None` only if the domain is a single value.
    pub segmentation: Option<Segmentation>,
    /// The time that the segments cover; by default, the horizon.
    pub span: Option<Number>,
    pub interpolation: Option<Interpolation>,
    pub change_limit: Option<ChangeLimit>,
}

#[derive(Clone, Debug)]
pub enum Segmentation {
    /// The key `segments`.
    Count(usize),
    /// The key `every`.
    Duration(Located<Number>),
}

#[derive(Clone, Debug)]
pub enum ChangeLimit {
    /// The maximum change per second.
    Rate(Number),
    /// The minimum time between switches, whose times are then searched. It needs [`Segmentation::Count`].
    Dwell(Located<Number>),
}

impl SearchedInput {
    fn read(table: &Item) -> Result<Self> {
        if let Some(column) = table.get("column") {
            return Err(column.create_key_error("`column` needs a `file`"));
        }
        let definition = DomainDefinition::read(table)?;
        let domain = definition.to_domain();
        Ok(Self {
            domain: definition,
            span: table.read_optional("span", Number::read_positive)?,
            interpolation: table
                .read_optional("interpolation", |item| read_interpolation(item, table, &domain))?,
            segmentation: read_segmentation(table, &domain)?,
            change_limit: read_change_limit(table)?,
        })
    }

    pub fn to_domain(&self) -> Domain {
        self.domain.to_domain()
    }

    fn write_entries(&self, writer: &mut TableWriter) {
        self.domain.write_entries(writer);
        match &self.segmentation {
            Some(Segmentation::Count(count)) => writer.insert("segments", *count as i64),
            Some(Segmentation::Duration(duration)) => writer.insert("every", duration.value),
            None => {}
        }
        writer.insert_optional("span", self.span);
        write_interpolation(writer, self.interpolation);
        match &self.change_limit {
            Some(ChangeLimit::Rate(rate)) => writer.insert("rate", *rate),
            Some(ChangeLimit::Dwell(dwell)) => writer.insert("dwell", dwell.value),
            None => {}
        }
    }
}

fn read_interpolation(item: &Item, table: &Item, domain: &Domain) -> Result<Interpolation> {
    let interpolation = item.read_choice(INTERPOLATIONS)?;
    if interpolation != Interpolation::Constant && (domain.levels.is_some() || table.get("dwell").is_some()) {
        return Err(item.create_error(
            "an input with integer, Boolean or listed values, or with a dwell, jumps: it must be `constant`",
        ));
    }
    Ok(interpolation)
}

fn read_segmentation(table: &Item, domain: &Domain) -> Result<Option<Segmentation>> {
    match table.get_one_of(&["segments", "every"])? {
        Some(count) if count.key == "segments" => {
            Ok(Some(Segmentation::Count(count.read_count(MAX_DIMENSION)?)))
        }
        Some(duration) => {
            Ok(Some(Segmentation::Duration(duration.locate(Number::read_positive(&duration)?))))
        }
        None if domain.range.is_point() => Ok(None),
        None => Err(table.create_key_error(format!(
            "`{}` needs `segments` (how many) or `every` (how long); `segments = 1` keeps it constant",
            table.key
        ))),
    }
}

fn read_change_limit(table: &Item) -> Result<Option<ChangeLimit>> {
    let Some(entry) = table.get_one_of(&["rate", "dwell"])? else { return Ok(None) };
    if entry.key == "rate" {
        return Ok(Some(ChangeLimit::Rate(Number::read_positive(&entry)?)));
    }
    table.get_required("segments")?;
    let dwell = Number::read(&entry)?;
    if dwell.to_f64() < 0.0 {
        return Err(entry.create_error("`dwell` must not be negative"));
    }
    Ok(Some(ChangeLimit::Dwell(entry.locate(dwell))))
}
