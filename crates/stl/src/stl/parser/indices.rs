//! The indices of families, such as `i` in `x[i + 1]`.

use super::lexer::{Token, tokenize};

const MAX_INDEX_MAGNITUDE: f64 = 1e9;

/// A value that cannot be an index.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("an index is a whole number of at most {MAX_INDEX_MAGNITUDE:e} in size, and this is {0}")]
pub struct InvalidIndex(pub f64);

/// Converts `value` to an index.
pub fn convert_to_index(value: f64) -> Result<i64, InvalidIndex> {
    if value.fract() == 0.0 && value.abs() <= MAX_INDEX_MAGNITUDE {
        Ok(value as i64)
    } else {
        Err(InvalidIndex(value))
    }
}

/// `text` with the name of each of the `indices` replaced by its value.
pub fn substitute_indices(text: &str, indices: &[(String, f64)]) -> String {
    if indices.is_empty() {
        return text.into();
    }
    let mut substituted = String::new();
    let mut copied_length = 0;
    for spanned in tokenize(text).unwrap_or_default() {
        if let Some((_, value)) = indices.iter().find(|(name, _)| spanned.token == Token::Word(name)) {
            substituted += &text[copied_length..spanned.span.start];
            substituted += &if *value < 0.0 { format!("({value})") } else { value.to_string() };
            copied_length = spanned.span.end;
        }
    }
    substituted + &text[copied_length..]
}
