//! The table `[system]`.

use toml::{Table, Value};

use super::table::{
    KeyOrder, Number, Section, TableWriter, get_choice_name, read_section, write_section, write_strings,
};
use crate::error::{Result, describe_unknown_name};
use crate::problem::document::Item;
use crate::problem::location::{Located, SourceLocation};
use crate::signal::{MAX_DIMENSION, MAX_SAMPLES, TerminationPolicy};

/// The keys that select a [`SystemKind`].
const KIND_KEYS: &[&str] = &["command", "builtin", "fmu", "lstm", "model", "function"];
const COMMON_KEYS: &[&str] =
    &["horizon", "step", "outputs", "timeout", "noisy", "files", "early_termination"];
/// The keys of [`ProcessOptions`].
const PROCESS_KEYS: &[&str] = &["launcher", "keep_alive", "parts"];
/// The options of a [`ModelReference`].
const MODEL_KEYS: &[&str] = &["constants", "choices"];
pub const SYSTEM_KEYS: [&[&str]; 4] = [KIND_KEYS, COMMON_KEYS, PROCESS_KEYS, MODEL_KEYS];

const TERMINATION_POLICIES: &[(&str, TerminationPolicy)] = &[
    ("undecided", TerminationPolicy::Undecided),
    ("hold", TerminationPolicy::Hold),
    ("violation", TerminationPolicy::Violation),
];

pub type OutputList = Located<Vec<Located<String>>>;

/// What is simulated, for how long, and how it is run. An absent key is `None`.
#[derive(Clone, Debug)]
pub struct SystemDefinition {
    pub kind: SystemKind,
    pub horizon: Number,
    pub step: Located<Number>,
    pub outputs: Option<OutputList>,
    pub timeout: Option<Number>,
    pub noisy: Option<bool>,
    pub files: Option<Vec<Located<String>>>,
    pub early_termination: Option<TerminationPolicy>,
    key_order: KeyOrder,
}

/// The simulator, with the options that only its kind has.
#[derive(Clone, Debug)]
pub enum SystemKind {
    Command {
        command_line: Vec<String>,
        process: ProcessOptions,
    },
    Builtin {
        name: Located<String>,
    },
    Fmu {
        path: String,
        process: ProcessOptions,
    },
    Lstm {
        path: String,
    },
    Model(ModelReference),
    Function {
        name: String,
    },
    /// No simulator: the user runs each test through `ask` and `tell`.
    TestRig,
}

impl SystemDefinition {
    pub fn read(table: &Item) -> Result<Self> {
        table.validate_keys(&SYSTEM_KEYS.concat())?;
        let horizon = Number::read_positive(&table.get_required("horizon")?)?;
        Ok(Self {
            horizon,
            step: read_step(&table.get_required("step")?, horizon.to_f64())?,
            kind: SystemKind::read(table)?,
            outputs: table.read_optional("outputs", |list| Ok(list.locate(list.read_located_strings()?)))?,
            timeout: table.read_optional("timeout", Number::read_positive)?,
            noisy: table.read_optional("noisy", Item::read_boolean)?,
            files: table.read_optional("files", Item::read_located_strings)?,
            early_termination: table.read_optional("early_termination", read_termination_policy)?,
            key_order: KeyOrder::read(table)?,
        })
    }

    /// Makes the function `name` the simulator. A function cannot be timed out.
    pub fn set_function(&mut self, name: &str) {
        self.kind = SystemKind::Function { name: name.into() };
        self.timeout = None;
        self.key_order.remove("function");
    }

    /// Orders the keys as serialised text has them: TOML writes a nested table after the plain values.
    pub fn move_nested_tables_last(&mut self) {
        self.key_order.remove("constants");
    }

    pub fn to_table(&self) -> Table {
        let mut writer = TableWriter::default();
        self.kind.write_entries(&mut writer);
        writer.insert("horizon", self.horizon);
        writer.insert("step", self.step.value);
        writer.insert_optional("outputs", self.outputs.as_ref().map(|list| write_strings(&list.value)));
        writer.insert_optional("timeout", self.timeout);
        writer.insert_optional("noisy", self.noisy);
        writer.insert_optional("files", self.files.as_deref().map(write_strings));
        let policy_name = self.early_termination.map(|policy| get_choice_name(TERMINATION_POLICIES, policy));
        writer.insert_optional("early_termination", policy_name);
        writer.into_table(&self.key_order)
    }
}

fn read_step(item: &Item, horizon: f64) -> Result<Located<Number>> {
    let step = Number::read_positive(item)?;
    if step.to_f64() > horizon {
        return Err(item.create_error(format!("the step is longer than the horizon of {horizon} s")));
    }
    if horizon / step.to_f64() >= MAX_SAMPLES as f64 {
        return Err(item.create_error(format!("with this step a trace has more than {MAX_SAMPLES} samples")));
    }
    Ok(item.locate(step))
}

fn read_termination_policy(item: &Item) -> Result<TerminationPolicy> {
    let name = item.read_string()?;
    let known_names = TERMINATION_POLICIES.iter().map(|(name, _)| name);
    item.read_choice(TERMINATION_POLICIES)
        .map_err(|_| item.create_error(describe_unknown_name("policy", name, known_names)))
}

impl SystemKind {
    fn read(table: &Item) -> Result<Self> {
        let kind = match table.get_one_of(KIND_KEYS)? {
            Some(entry) => Self::read_entry(&entry, table)?,
            None if table.get("outputs").is_some() => Self::TestRig,
            None => {
                let keys = KIND_KEYS.join("`, `");
                return Err(table.create_key_error(format!("`{}` needs one of the keys `{keys}`", table.key)));
            }
        };
        if !matches!(kind, Self::Model(_)) {
            reject_keys(table, MODEL_KEYS, "a system that is a `model`")?;
        }
        match &kind {
            Self::Fmu { process, .. } if process.parts == Some(true) => {
                let message = "`parts` is for a `command`; an FMU runs to the horizon";
                return Err(table.get_required("parts")?.create_key_error(message));
            }
            Self::Command { .. } | Self::Fmu { .. } => {}
            _ => reject_keys(table, PROCESS_KEYS, "a simulator that runs as a process")?,
        }
        Ok(kind)
    }

    /// Reads the kind that `entry` of `table` selects.
    fn read_entry(entry: &Item, table: &Item) -> Result<Self> {
        Ok(match entry.key {
            "command" => Self::Command {
                command_line: read_command_line(entry)?,
                process: ProcessOptions::read(table)?,
            },
            "builtin" => Self::Builtin { name: entry.read_located_string()? },
            "fmu" => Self::Fmu { path: entry.read_string()?.into(), process: ProcessOptions::read(table)? },
            "lstm" => Self::Lstm { path: entry.read_string()?.into() },
            "model" => Self::Model(ModelReference::read(entry, table)?),
            "function" => Self::Function { name: entry.read_string()?.into() },
            key => unreachable!("`{key}` is in KIND_KEYS but has no reader"),
        })
    }

    fn write_entries(&self, writer: &mut TableWriter) {
        match self {
            Self::Command { command_line, process } => {
                writer.insert("command", command_line.clone());
                process.write_entries(writer);
            }
            Self::Builtin { name } => writer.insert("builtin", name.value.as_str()),
            Self::Fmu { path, process } => {
                writer.insert("fmu", path.as_str());
                process.write_entries(writer);
            }
            Self::Lstm { path } => writer.insert("lstm", path.as_str()),
            Self::Model(model) => model.write_entries(writer),
            Self::Function { name } => writer.insert("function", name.as_str()),
            Self::TestRig => {}
        }
    }
}

/// Fails if `table` has any of `keys`, which only the kind of system that `owner` describes has.
fn reject_keys(table: &Item, keys: &[&str], owner: &str) -> Result<()> {
    match keys.iter().find_map(|key| table.get(key)) {
        Some(entry) => Err(entry.create_key_error(format!("`{}` is for {owner}", entry.key))),
        None => Ok(()),
    }
}

fn read_command_line(item: &Item) -> Result<Vec<String>> {
    if item.read_list().is_ok_and(|arguments| !arguments.is_empty()) {
        return item.read_strings();
    }
    let example = if item.key == "command" { r#"["python3", "model.py"]"# } else { r#"["srun", "-n1"]"# };
    Err(item
        .create_error(format!("`{}` is a list of a program and its arguments, such as {example}", item.key)))
}

/// The options of a simulator that runs as a process.
#[derive(Clone, Debug)]
pub struct ProcessOptions {
    /// The command lines to put before the simulator's. The workers take them in turn.
    pub launchers: Vec<Vec<String>>,
    pub keep_alive: Option<bool>,
    pub parts: Option<bool>,
}

impl ProcessOptions {
    fn read(table: &Item) -> Result<Self> {
        Ok(Self {
            launchers: table.read_optional("launcher", read_launchers)?.unwrap_or_default(),
            keep_alive: table.read_optional("keep_alive", Item::read_boolean)?,
            parts: table.read_optional("parts", Item::read_boolean)?,
        })
    }

    fn write_entries(&self, writer: &mut TableWriter) {
        match self.launchers.as_slice() {
            [] => {}
            [launcher] => writer.insert("launcher", launcher.clone()),
            launchers => writer.insert("launcher", launchers.to_vec()),
        }
        writer.insert_optional("keep_alive", self.keep_alive);
        writer.insert_optional("parts", self.parts);
    }
}

/// Reads one command line, or a list of them.
fn read_launchers(item: &Item) -> Result<Vec<Vec<String>>> {
    match item.read_list() {
        Ok(elements) if elements.first().is_some_and(Item::is_list) => {
            elements.iter().map(read_command_line).collect()
        }
        _ => Ok(vec![read_command_line(item)?]),
    }
}

/// A model file, and the problem's settings for it.
#[derive(Clone, Debug)]
pub struct ModelReference {
    pub path: Located<String>,
    /// Values that override the model's own constants.
    pub constants: Option<Section<ModelConstant>>,
    /// The number of free choices of each kind that have a decision of their own.
    pub choice_count: Option<usize>,
}

impl ModelReference {
    fn read(entry: &Item, table: &Item) -> Result<Self> {
        Ok(Self {
            path: entry.read_located_string()?,
            constants: table.read_optional("constants", |_| ModelConstant::read_section(table))?,
            choice_count: table.read_optional("choices", |item| item.read_count(MAX_DIMENSION))?,
        })
    }

    fn write_entries(&self, writer: &mut TableWriter) {
        writer.insert("model", self.path.value.as_str());
        writer.insert_optional("choices", self.choice_count.map(|count| count as i64));
        let constants =
            self.constants.as_ref().map(|section| write_section(section, ModelConstant::to_value));
        writer.insert_optional("constants", constants);
    }
}

/// A constant of a model. A list `c` defines `c_1`, `c_2` and so on.
#[derive(Clone, Debug)]
pub enum ModelConstant {
    Scalar(ModelValue),
    List(Vec<ModelValue>),
}

impl ModelConstant {
    /// Reads the table `constants` of `parent`.
    pub fn read_section(parent: &Item) -> Result<Section<Self>> {
        read_section(parent, "constants", |item| {
            if item.is_list() {
                item.read_list()?.iter().map(ModelValue::read).collect::<Result<_>>().map(Self::List)
            } else {
                ModelValue::read(item).map(Self::Scalar)
            }
        })
    }

    fn to_value(&self) -> Value {
        match self {
            Self::Scalar(value) => value.to_value(),
            Self::List(values) => Value::Array(values.iter().map(ModelValue::to_value).collect()),
        }
    }
}

/// A number in a model: a literal, or the text of an expression.
#[derive(Clone, Debug)]
pub enum ModelValue {
    Literal(Located<Number>),
    Expression(Located<String>),
}

impl ModelValue {
    pub fn read(item: &Item) -> Result<Self> {
        if item.is_string() {
            item.read_located_string().map(Self::Expression)
        } else {
            Ok(Self::Literal(item.locate(Number::read(item)?)))
        }
    }

    pub fn location(&self) -> &SourceLocation {
        match self {
            Self::Literal(number) => &number.location,
            Self::Expression(text) => &text.location,
        }
    }

    fn to_value(&self) -> Value {
        match self {
            Self::Literal(number) => number.value.into(),
            Self::Expression(text) => text.value.as_str().into(),
        }
    }
}
