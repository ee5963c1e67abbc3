//! Limits on the size of formulas, which bound the time and memory of parsing.

/// The maximum depth of operators, parentheses and definitions.
pub const MAX_NESTING: usize = 200;

/// The maximum number of operators and operands in a formula, with its arithmetic definitions expanded.
pub const MAX_FORMULA_SIZE: usize = 200_000;

/// The same limit for all formulas of one file together.
pub(super) const MAX_TOTAL_SIZE: usize = 10 * MAX_FORMULA_SIZE;

/// Source text counts as one operand for each this many bytes, whatever its content.
pub(super) const BYTES_PER_OPERAND: usize = 50;
