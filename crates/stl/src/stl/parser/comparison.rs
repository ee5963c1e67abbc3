//! Comparisons, which turn numbers into conditions.

use std::ops::Range;

use super::builder::ParsedValue;
use super::cursor::{Parser, SpannedValue};
use super::dialect::Dialect;
use super::error::{ParseError, ParseResult};
use super::indices::substitute_indices;
use super::lexer::Token;
use crate::expr::{BinaryOperator, Expr};
use crate::stl::formula::{Node, NodeId, Predicate, Relation, Side};

impl Parser<'_, '_> {
    /// Parses a comparison, or else the operand that would be its left side.
    pub fn parse_comparison(&mut self) -> ParseResult<SpannedValue> {
        let left = self.parse_arithmetic()?;
        let Some(operator) = self.peek().as_comparison() else { return Ok(left) };
        let start = left.span.start;
        let left = self.convert_to_side(left)?;
        self.advance(1);
        let right = self.parse_arithmetic()?;
        let right = self.convert_to_side(right)?;
        if self.peek().as_comparison().is_some() {
            return Err(self.create_error("comparisons do not chain; join them with `and`"));
        }
        let subtract = |minuend: &Side, subtrahend: &Side| {
            minuend.value.clone().apply_binary(BinaryOperator::Subtract, subtrahend.value.clone())
        };
        let predicate = Predicate {
            margin: if operator.is_swapped { subtract(&right, &left) } else { subtract(&left, &right) },
            relation: operator.relation,
            text: substitute_indices(&self.text[self.get_span_from(start)], &self.builder.indices),
            sides: [left, right],
            swapped: operator.is_swapped,
        };
        let node = self.builder.intern_predicate(predicate, self.get_span_from(start))?;
        if operator.is_negated {
            self.finish_condition(start, Node::Not(node))
        } else {
            Ok(self.attach_span(start, ParsedValue::Condition(node)))
        }
    }

    fn convert_to_side(&self, operand: SpannedValue) -> ParseResult<Side> {
        let lines: Vec<&str> =
            strip_parentheses(&self.text[operand.span.clone()]).lines().map(str::trim).collect();
        Ok(Side {
            text: substitute_indices(&lines.join(" "), &self.builder.indices),
            value: operand.into_number()?,
        })
    }

    /// The node of `operand`. A number is a condition only in another tool's file.
    pub fn convert_to_condition(&mut self, operand: SpannedValue) -> ParseResult<NodeId> {
        let SpannedValue { value, span } = operand;
        let expression = match value {
            ParsedValue::Condition(node) => return Ok(node),
            ParsedValue::Number(_) if self.peek() == Token::Symbol("=") => {
                return Err(self.create_assignment_error());
            }
            ParsedValue::Number(expression) => expression,
        };
        match self.builder.dialect {
            Some(Dialect::Rtamt) => self.compare_with_zero(expression, Relation::Positive, ">", span),
            Some(Dialect::Breach) => {
                let is_zero = self.compare_with_zero(expression, Relation::Zero, "==", span.clone())?;
                self.builder.add_node(Node::Not(is_zero), span)
            }
            None => {
                let text = &self.text[span.clone()];
                let message = format!(
                    "`{text}` is a number where a condition is needed; compare it, as in `{text} > 0`"
                );
                Err(ParseError::new(message, span))
            }
        }
    }

    fn compare_with_zero(
        &mut self,
        margin: Expr,
        relation: Relation,
        symbol: &str,
        span: Range<usize>,
    ) -> ParseResult<NodeId> {
        let text = &self.text[span.clone()];
        let sides = [
            Side { value: margin.clone(), text: text.into() },
            Side { value: Expr::constant(0.0), text: "0".into() },
        ];
        let predicate =
            Predicate { margin, relation, text: format!("{text} {symbol} 0"), sides, swapped: false };
        self.builder.intern_predicate(predicate, span)
    }
}

/// `text` without a pair of parentheses that encloses all of it.
pub(super) fn strip_parentheses(text: &str) -> &str {
    let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else { return text };
    let final_depth = inner.chars().try_fold(0usize, |depth, character| match character {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    if final_depth.is_some() { inner.trim() } else { text }
}
