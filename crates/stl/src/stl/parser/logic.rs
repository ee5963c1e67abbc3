//! The logical and temporal operators. From the lowest precedence up: connectives, temporal infixes, prefixes.

use std::ops::Range;

use super::comparison::strip_parentheses;
use super::cursor::{Parser, SpannedValue};
use super::dialect::Dialect;
use super::error::{ParseError, ParseResult};
use super::indices::substitute_indices;
use super::lexer::Token;
use super::operators::{Connective, InfixOperator, PrefixOperator, TemporalInfix};
use crate::stl::formula::{Interval, Node, NodeId};

impl Parser<'_, '_> {
    /// Parses operators of any precedence. Without a dialect, all tools must agree on how they group.
    pub fn parse_logic(&mut self) -> ParseResult<SpannedValue> {
        if let Some(dialect) = self.builder.dialect {
            return self.parse_dialect_infixes(dialect, 0);
        }
        let mut left = self.parse_temporal_infix()?;
        let mut previous: Option<(Connective, Range<usize>)> = None;
        while let Some(connective) = self.peek().as_connective() {
            if let Some((previous_connective, previous_span)) = previous
                && !previous_connective.groups_before(connective)
            {
                return Err(self.create_grouping_error(previous_span));
            }
            previous = Some((connective, self.peek_span()));
            left = self.apply_connective(left, connective, Self::parse_temporal_infix)?;
        }
        Ok(left)
    }

    fn parse_temporal_infix(&mut self) -> ParseResult<SpannedValue> {
        let left = self.parse_prefix()?;
        let Some(operator) = self.peek_temporal_infix() else { return Ok(left) };
        let operator_span = self.peek_span();
        let result = self.apply_temporal_infix(left, operator, Self::parse_prefix)?;
        if self.peek_temporal_infix().is_some() {
            Err(self.create_grouping_error(operator_span))
        } else {
            Ok(result)
        }
    }

    fn peek_temporal_infix(&self) -> Option<TemporalInfix> {
        self.peek().as_temporal_infix().filter(|_| self.peek_definition_name().is_none())
    }

    fn create_grouping_error(&self, first_span: Range<usize>) -> ParseError {
        let first = &self.text[first_span];
        let second = &self.text[self.peek_span()];
        self.create_error(format!(
            "tools differ on how `{first}` and `{second}` group; write `(a {first} b) {second} c` or \
             `a {first} (b {second} c)`"
        ))
    }

    /// Precedence climbing over the infix operators whose precedence in `dialect` is above `outer_precedence`.
    fn parse_dialect_infixes(&mut self, dialect: Dialect, outer_precedence: u8) -> ParseResult<SpannedValue> {
        let mut left = self.parse_prefix()?;
        while let Some(operator) = self.peek().as_infix() {
            let precedence = dialect.get_precedence(operator, self.peek_at(1) == Token::Symbol("["));
            if precedence <= outer_precedence {
                break;
            }
            let right_precedence = precedence - u8::from(dialect.is_right_associative(operator));
            let parse_right = |parser: &mut Self| {
                parser.parse_nested(|parser| parser.parse_dialect_infixes(dialect, right_precedence))
            };
            left = match operator {
                InfixOperator::Connective(connective) => self.apply_connective(left, connective, parse_right),
                InfixOperator::Temporal(operator) => self.apply_temporal_infix(left, operator, parse_right),
            }?;
        }
        Ok(left)
    }

    /// Consumes `connective` and its right operand, and for `and` or `or` any repetitions of both.
    fn apply_connective(
        &mut self,
        left: SpannedValue,
        connective: Connective,
        parse_right: impl Fn(&mut Self) -> ParseResult<SpannedValue>,
    ) -> ParseResult<SpannedValue> {
        let left_span = left.span.clone();
        let mut operands = vec![self.convert_to_condition(left)?];
        while operands.len() == 1
            || connective.is_variadic() && self.peek().as_connective() == Some(connective)
        {
            self.advance(1);
            let right = parse_right(self)?;
            operands.push(self.convert_to_condition(right)?);
        }
        let start = left_span.start;
        let node = match connective {
            Connective::And => Node::And(operands),
            Connective::Or => Node::Or(operands),
            Connective::Iff => Node::Iff(operands[0], operands[1]),
            Connective::Xor => Node::Not(self.add_node(start, Node::Iff(operands[0], operands[1]))?),
            Connective::Implies => {
                self.record_trigger(operands[0], left_span);
                Node::Implies(operands[0], operands[1])
            }
        };
        self.finish_condition(start, node)
    }

    fn record_trigger(&mut self, premise: NodeId, span: Range<usize>) {
        if self.builder.formula.triggers.iter().all(|(node, _)| *node != premise) {
            let text = substitute_indices(strip_parentheses(&self.text[span]), &self.builder.indices);
            self.builder.formula.triggers.push((premise, text));
        }
    }

    /// Consumes `operator`, its interval and its right operand.
    fn apply_temporal_infix(
        &mut self,
        left: SpannedValue,
        operator: TemporalInfix,
        parse_right: impl Fn(&mut Self) -> ParseResult<SpannedValue>,
    ) -> ParseResult<SpannedValue> {
        let start = left.span.start;
        let left = self.convert_to_condition(left)?;
        self.advance(1);
        let interval = self.parse_interval()?;
        let right = parse_right(self)?;
        let right = self.convert_to_condition(right)?;
        let node = match operator {
            TemporalInfix::Until => Node::Until(interval, left, right),
            TemporalInfix::Release => Node::Release(interval, left, right),
            TemporalInfix::Since => Node::Since(interval, left, right),
            TemporalInfix::Unless => {
                let from_now = Interval { lower: 0.0, lower_open: false, ..interval };
                let always = self.add_node(start, Node::Always(from_now, left))?;
                let until = self.add_node(start, Node::Until(interval, left, right))?;
                Node::Or(vec![always, until])
            }
        };
        self.finish_condition(start, node)
    }

    fn parse_prefix(&mut self) -> ParseResult<SpannedValue> {
        let Some(operator) = self.peek().as_prefix().filter(|_| !self.is_next_word_a_name()) else {
            return self.parse_comparison();
        };
        let start = self.peek_span().start;
        self.advance(1);
        let interval = if operator.takes_interval() { self.parse_interval()? } else { Interval::UNBOUNDED };
        let operand = self.parse_nested(Self::parse_prefix)?;
        let operand = self.convert_to_condition(operand)?;
        let node = match operator {
            PrefixOperator::Not => Node::Not(operand),
            PrefixOperator::Next => Node::Next(operand),
            PrefixOperator::Previous => Node::Previous(operand),
            PrefixOperator::Always => Node::Always(interval, operand),
            PrefixOperator::Eventually => Node::Eventually(interval, operand),
            PrefixOperator::Historically => Node::Historically(interval, operand),
            PrefixOperator::Once => Node::Once(interval, operand),
            PrefixOperator::StrongPrevious => {
                let negation = self.add_node(start, Node::Not(operand))?;
                Node::Not(self.add_node(start, Node::Previous(negation))?)
            }
            PrefixOperator::Rise => {
                let negation = self.add_node(start, Node::Not(operand))?;
                Node::And(vec![operand, self.add_node(start, Node::Previous(negation))?])
            }
            PrefixOperator::Fall => {
                let negation = self.add_node(start, Node::Not(operand))?;
                Node::And(vec![negation, self.add_node(start, Node::Previous(operand))?])
            }
        };
        self.finish_condition(start, node)
    }

    /// Whether the next word, which spells a prefix operator such as `F`, is one of the user's names here.
    fn is_next_word_a_name(&self) -> bool {
        let Token::Word(word) = self.peek() else { return false };
        let following = self.peek_at(1);
        let has_operand = match following {
            Token::Symbol("[") => !self.is_time_subscript_at(1),
            Token::Symbol("(" | "{") | Token::Number(_) | Token::Quoted(_) => true,
            Token::Symbol(_) => following.as_prefix().is_some(),
            Token::Word(name) => self.builder.is_bound(name) || following.as_infix().is_none(),
            Token::End => false,
        };
        let may_be_signal = self.builder.scope.accepts_any_signal && word.len() == 1;
        (self.builder.is_bound(word) || may_be_signal) && !has_operand
    }
}
