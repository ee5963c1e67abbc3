//! The number in one cell, and the decimal mark of a file.

use super::error::CellError;

/// The number of characters of a cell that an error message quotes.
const MAX_QUOTED_CHARACTERS: usize = 40;

#[derive(Clone, Copy)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

pub(super) struct CellNumber {
    pub value: f64,
    pub decimal_mark: Option<DecimalMark>,
    /// Whether the mark could also be a thousands separator, as in `1,234`.
    pub is_ambiguous: bool,
}

impl CellNumber {
    pub fn parse(text: &str) -> Option<Self> {
        let without_mark = |value| Some(Self { value, decimal_mark: None, is_ambiguous: false });
        let value = match text.parse() {
            Ok(value) => value,
            Err(_) if text.eq_ignore_ascii_case("true") => return without_mark(1.0),
            Err(_) if text.eq_ignore_ascii_case("false") => return without_mark(0.0),
            Err(_) => text.replace(',', ".").replace('−', "-").parse().ok()?,
        };
        let digits = text.trim_start_matches(['+', '-', '−']).as_bytes();
        let Some(mark_index) = digits.iter().position(|byte| matches!(byte, b'.' | b',')) else {
            return without_mark(value);
        };
        let fraction = &digits[mark_index + 1..];
        let is_ambiguous = (1..=3).contains(&mark_index)
            && digits[0] != b'0'
            && fraction.len() == 3
            && fraction.iter().all(u8::is_ascii_digit);
        let decimal_mark = if digits[mark_index] == b'.' { DecimalMark::Point } else { DecimalMark::Comma };
        Some(Self { value, decimal_mark: Some(decimal_mark), is_ambiguous })
    }

    pub fn parse_finite(text: &str) -> Result<Self, CellError> {
        let is_grouping = |character: char| {
            character.is_ascii_digit() || character.is_whitespace() || ",.'".contains(character)
        };
        let excerpt = || text.chars().take(MAX_QUOTED_CHARACTERS).collect();
        match Self::parse(text) {
            Some(number) if number.value.is_finite() => Ok(number),
            Some(number) => Err(CellError::NotFinite(number.value)),
            None if text.is_empty() => Err(CellError::Empty),
            None if text.len() >= "1,000".len() && text.trim_start_matches('-').chars().all(is_grouping) => {
                Err(CellError::GroupedDigits(excerpt()))
            }
            None => Err(CellError::NotNumeric(excerpt())),
        }
    }
}

pub(super) fn is_number(text: &str) -> bool {
    CellNumber::parse(text).is_some()
}

/// The marks that have occurred where they cannot be thousands separators, as in `0,5` or `12.25`.
#[derive(Default)]
pub(super) struct ObservedMarks {
    has_point: bool,
    has_comma: bool,
}

impl ObservedMarks {
    pub fn insert(&mut self, mark: DecimalMark) {
        match mark {
            DecimalMark::Point => self.has_point = true,
            DecimalMark::Comma => self.has_comma = true,
        }
    }

    /// Whether `mark` is known to be the decimal mark of a file whose cells are split by `separator`.
    pub fn is_decimal(&self, mark: DecimalMark, separator: u8) -> bool {
        match mark {
            DecimalMark::Point if separator == b',' => self.has_point || !self.has_comma,
            DecimalMark::Point => self.has_point && !self.has_comma,
            DecimalMark::Comma => !self.has_point && (self.has_comma || separator == b';'),
        }
    }
}
