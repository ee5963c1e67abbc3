//! The names in a model file. A family such as `x[i = 1:n]` stands for the members `x_1` to `x_n`.

/// The maximum number of constants, variables, definitions and locations, with families expanded.
pub const MAX_NAMES: usize = 5_000;

/// Limits memory, because each member of a family has a copy of its name and of its index's name.
const MAX_NAME_LENGTH: usize = 200;

/// The name and value of each index that is bound, outermost first.
pub type Indices = Vec<(String, f64)>;

/// Why the text of a name or of an index range is invalid.
#[derive(Debug, thiserror::Error)]
pub enum ModelNameError {
    #[error("a name or range has at most {MAX_NAME_LENGTH} characters, and this has {length}")]
    TooLong { length: usize },
    #[error("`{text}` is no name; write letters, digits and `_`, as in `x`, `x[3]` or `x[i = 1:n]`")]
    InvalidName { text: String },
    #[error("a range reads `i = 1:n`, got `{text}`")]
    InvalidRange { text: String },
    #[error("`{name}` already has a meaning, so the index needs another name")]
    DuplicateIndex { name: String },
    #[error("this range has more than {MAX_NAMES} values: {first}:{last}")]
    RangeTooLarge { first: i64, last: i64 },
    #[error("an index must be constant, got `{text}`")]
    VariableIndex { text: String },
    /// The formula parser rejected an index.
    #[error("{message}")]
    InvalidIndex { message: String },
}

/// A plain name, or one member of a family.
#[derive(Clone, Default)]
pub struct MemberName {
    base: String,
    /// `_3` for the member 3.
    suffix: String,
    pub indices: Indices,
}

impl MemberName {
    pub fn new(base: &str, member_index: Option<i64>, indices: Indices) -> Self {
        let suffix = member_index.map(|index| format!("_{index}")).unwrap_or_default();
        Self { base: base.into(), suffix, indices }
    }

    /// Whether this is the empty name of the automaton at the file's top level.
    pub fn is_top_level(&self) -> bool {
        self.base.is_empty()
    }

    pub fn to_full_name(&self) -> String {
        format!("{}{}", self.base, self.suffix)
    }

    /// The name of this name's `attribute`, such as `x.initial_3`, which a formula can write as `x.initial[3]`.
    pub fn format_attribute(&self, attribute: &str) -> String {
        if self.is_top_level() {
            attribute.into()
        } else {
            format!("{}.{attribute}{}", self.base, self.suffix)
        }
    }
}

pub fn validate_length(text: &str) -> Result<(), ModelNameError> {
    match text.chars().count() {
        0..=MAX_NAME_LENGTH => Ok(()),
        length => Err(ModelNameError::TooLong { length }),
    }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|character: char| character.is_alphabetic() || character == '_')
        && text.chars().all(|character| character.is_alphanumeric() || character == '_')
}
