//! Stand-alone numbers and conditions, as in the equations and guards of a model file.

use super::builder::{FormulaBuilder, FunctionCall, ParsedValue};
use super::cursor::Parser;
use super::error::ParseError;
use super::scope::Scope;
use crate::expr::Expr;
use crate::stl::formula::Formula;

/// A number or a condition. Its variables are indices into the signal references of `formula`.
pub struct ParsedExpression {
    /// If there is no `number`, its root is the condition.
    pub formula: Formula,
    /// The arithmetic expression, if the text is one.
    pub number: Option<Expr>,
    /// The calls of the caller's functions. A call precedes any call that has it in an argument.
    pub calls: Vec<FunctionCall>,
}

impl Scope {
    /// Parses `text` as a number or a condition. `indices` are names with values, and `functions` names with arities.
    pub fn parse_expression(
        &self,
        text: &str,
        indices: &[(String, f64)],
        functions: &'static [(&'static str, usize)],
    ) -> Result<ParsedExpression, ParseError> {
        let mut builder = FormulaBuilder::new(self);
        builder.indices = indices.to_vec();
        builder.custom_functions = functions;
        let mut parser = Parser::new(text, &mut builder)?;
        if parser.peek_definition_name().is_some() {
            parser.advance(1);
            return Err(parser.create_assignment_error());
        }
        let number = match parser.parse_statements()?.value {
            ParsedValue::Number(expression) => Some(expression),
            ParsedValue::Condition(root) => {
                builder.formula.root = root;
                None
            }
        };
        Ok(ParsedExpression { formula: builder.formula, number, calls: builder.calls })
    }
}
