//! Indexed families: `x[i + 1]` for a member, and folds such as `sum(i = 1:n, x[i])`.

use super::builder::ParsedValue;
use super::cursor::{Parser, SpannedValue};
use super::error::{ParseError, ParseResult};
use super::indices::convert_to_index;
use super::lexer::Token;
use crate::expr::{BinaryOperator, Expr};
use crate::stl::formula::{Node, NodeId};
use crate::stl::limits::BYTES_PER_OPERAND;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FamilyFold {
    /// `sum`, `min` or `max`, with its result for an empty range.
    Arithmetic {
        operator: BinaryOperator,
        identity: f64,
    },
    All,
    Any,
}

impl<'a> Parser<'a, '_> {
    /// If an index follows the name `family`, consumes it and returns the member's name: `x_3` for `x[3]`.
    pub fn parse_family_member(&mut self, family: &'a str, start: usize) -> ParseResult<&'a str> {
        if !(self.is_plain_bracket_at(0) && self.builder.dialect.is_none() && self.is_family(family)) {
            return Ok(family);
        }
        self.advance(1);
        let index = self.parse_index()?;
        self.expect_symbol("]")?;
        let name = format!("{family}_{index}");
        let scope = self.builder.scope;
        let signal = self.builder.signals.get(name.as_str()).copied();
        let constant = scope.constants.get_key_value(&name).map(|(name, _)| name.as_str());
        let definition = scope.definitions.get_key_value(&name).map(|(name, _)| name.as_str());
        signal.or(constant).or(definition).ok_or_else(|| {
            ParseError::new(format!("`{family}` has no member {index}"), self.get_span_from(start))
        })
    }

    fn is_family(&self, family: &str) -> bool {
        let is_member = |name: &&str| {
            let suffix = name.strip_prefix(family).and_then(|rest| rest.strip_prefix('_'));
            suffix.is_some_and(|suffix| suffix.parse::<i64>().is_ok())
        };
        // Most families have a member 1, which saves the linear search.
        self.builder.is_bound(&format!("{family}_1")) || self.builder.list_names().iter().any(is_member)
    }

    fn parse_index(&mut self) -> ParseResult<i64> {
        let start = self.peek_span().start;
        convert_to_index(self.parse_constant("an index")?)
            .map_err(|error| ParseError::new(error, self.get_span_from(start)))
    }

    /// The fold and the name of its index, if the start of one, such as `sum(i =`, is next.
    pub fn peek_family_fold(&self) -> Option<(FamilyFold, &'a str)> {
        let [Token::Word(keyword), Token::Symbol("("), Token::Word(index_name), Token::Symbol("=")] =
            [0, 1, 2, 3].map(|offset| self.peek_at(offset))
        else {
            return None;
        };
        let fold = match keyword {
            "sum" => FamilyFold::Arithmetic { operator: BinaryOperator::Add, identity: 0.0 },
            "min" => FamilyFold::Arithmetic { operator: BinaryOperator::Min, identity: f64::INFINITY },
            "max" => FamilyFold::Arithmetic { operator: BinaryOperator::Max, identity: f64::NEG_INFINITY },
            "all" => FamilyFold::All,
            "any" => FamilyFold::Any,
            _ => return None,
        };
        Some((fold, index_name))
    }

    /// Parses the body once for each value of the index, and combines the results.
    pub fn parse_family_fold(&mut self, fold: FamilyFold, index_name: &str) -> ParseResult<SpannedValue> {
        let start = self.peek_span().start;
        self.advance(2);
        if self.builder.is_bound(index_name) {
            return Err(self.create_error(format!(
                "`{index_name}` already has a meaning, so the index needs another name"
            )));
        }
        self.advance(2);
        let first_index = self.parse_index()?;
        self.expect_symbol(":")?;
        let last_index = self.parse_index()?;
        self.expect_symbol(",")?;

        let body_position = self.position;
        let mut numbers = Vec::new();
        let mut conditions = Vec::new();
        for index in first_index..=last_index {
            self.position = body_position;
            self.builder.indices.push((index_name.into(), index as f64));
            let body = self.parse_nested(Self::parse_logic)?;
            self.builder.indices.pop();
            // Each repetition costs the size of its text, even if constant folding leaves less.
            let span = self.get_span_from(start);
            self.builder
                .add_to_size((self.position - body_position).max(span.len() / BYTES_PER_OPERAND), span)?;
            match fold {
                FamilyFold::Arithmetic { .. } => numbers.push(body.into_number()?),
                FamilyFold::All | FamilyFold::Any => conditions.push(self.convert_to_condition(body)?),
            }
        }
        if last_index < first_index {
            self.skip_to_closing_parenthesis();
        }
        self.expect_symbol(")")?;
        match fold {
            FamilyFold::Arithmetic { operator, identity } => {
                let result = numbers.into_iter().reduce(|left, right| left.apply_binary(operator, right));
                self.finish_number(start, result.unwrap_or(Expr::constant(identity)))
            }
            FamilyFold::All | FamilyFold::Any => {
                self.finish_junction(start, conditions, fold == FamilyFold::All)
            }
        }
    }

    fn finish_junction(
        &mut self,
        start: usize,
        operands: Vec<NodeId>,
        is_conjunction: bool,
    ) -> ParseResult<SpannedValue> {
        match operands[..] {
            [] => self.finish_condition(start, Node::Constant(is_conjunction)),
            [operand] => Ok(self.attach_span(start, ParsedValue::Condition(operand))),
            _ if is_conjunction => self.finish_condition(start, Node::And(operands)),
            _ => self.finish_condition(start, Node::Or(operands)),
        }
    }

    fn skip_to_closing_parenthesis(&mut self) {
        let mut depth = 0;
        loop {
            match self.peek() {
                Token::End => return,
                Token::Symbol(")") if depth == 0 => return,
                Token::Symbol(")") => depth -= 1,
                Token::Symbol("(") => depth += 1,
                _ => {}
            }
            self.advance(1);
        }
    }
}
