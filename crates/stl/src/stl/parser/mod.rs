//! A recursive-descent parser for formulas, fitness functions and the requirement files of other tools.
//!
//! One grammar covers conditions and numbers, as a parenthesis may open either; each operator then checks the type
//! of its operands. `cursor` defines the parser, and each grammar module adds its productions. From the lowest
//! precedence to the highest, these are `statements`, `logic`, `comparison`, `arithmetic` and `names`.

mod arithmetic;
mod builder;
mod comparison;
mod cursor;
mod diagnostics;
mod dialect;
mod error;
mod expression;
mod families;
mod file;
mod file_splitter;
mod fitness;
mod indices;
mod interval;
mod lexer;
mod logic;
mod names;
mod operators;
mod scope;
mod statements;

pub use self::builder::FunctionCall;
pub use self::dialect::Dialect;
pub use self::error::ParseError;
pub use self::expression::ParsedExpression;
pub use self::file::RequirementFile;
pub use self::indices::{InvalidIndex, convert_to_index, substitute_indices};
pub(super) use self::operators::is_identifier;
pub use self::scope::Scope;
