//! The time interval after a temporal operator.

use super::cursor::Parser;
use super::error::{ParseError, ParseResult};
use super::lexer::Token;
use crate::expr::{BinaryOperator, Expr};
use crate::stl::formula::Interval;

struct TimeBound {
    /// It may contain unknowns, but no signal.
    value: Expr,
    /// `None` if no unit is written.
    units_per_second: Option<f64>,
}

impl TimeBound {
    fn into_seconds(self, default_units_per_second: f64) -> Expr {
        self.value.apply_binary(
            BinaryOperator::Divide,
            Expr::constant(self.units_per_second.unwrap_or(default_units_per_second)),
        )
    }
}

impl Parser<'_, '_> {
    /// Parses the interval after an operator. If there is none, it is unbounded.
    pub fn parse_interval(&mut self) -> ParseResult<Interval> {
        if self.peek() == Token::Word("_") {
            self.advance(1);
        }
        // Parentheses exclude the bounds in S-TaLiRo's `_(a,b)`, and include them in TLTk's `G(a,b)`.
        let may_be_open = self.text[self.tokens[self.position - 1].span.clone()].ends_with('_');
        let start = self.peek_span().start;
        let starts_with_parenthesis = self.has_bounds_in_parentheses() && self.accept_symbol("(");
        if !(starts_with_parenthesis || self.accept_symbol("[") || self.accept_symbol("{")) {
            return Ok(Interval::UNBOUNDED);
        }
        let lower = self.parse_time_bound()?;
        // In Breach an interval is a MATLAB vector, which needs no comma.
        if !(self.accept_symbol(",") || self.accept_symbol(":") || self.builder.is_breach()) {
            return Err(self.create_unexpected_token_error("`,` and an upper bound"));
        }
        let upper = self.parse_time_bound()?;
        let ends_with_parenthesis = self.accept_symbol(")");
        if !(ends_with_parenthesis || self.accept_symbol("}")) {
            self.expect_symbol("]")?;
        }

        // A template checks an interval with unknowns when they get their values.
        let constants = [lower.value.as_constant(), upper.value.as_constant()];
        let can_validate =
            constants.iter().all(Option::is_some) || constants.iter().flatten().any(|&bound| bound < 0.0);
        // As in RTAMT, a unit on one bound applies to both.
        let units_per_second = lower.units_per_second.or(upper.units_per_second).unwrap_or(1.0);
        let interval = Interval {
            lower: self.builder.encode_time_bound(lower.into_seconds(units_per_second)),
            upper: self.builder.encode_time_bound(upper.into_seconds(units_per_second)),
            lower_open: starts_with_parenthesis && may_be_open,
            upper_open: ends_with_parenthesis && may_be_open,
        };
        match interval.validate().err().filter(|_| can_validate) {
            Some(error) => Err(ParseError::new(error.to_string(), self.get_span_from(start))),
            None => Ok(interval),
        }
    }

    /// Distinguishes `G(0,5) p` from `G(p)`.
    fn has_bounds_in_parentheses(&self) -> bool {
        let mut depth = 0;
        for token in self.iter_tokens_from(0) {
            match token {
                Token::Symbol("(") => depth += 1,
                Token::Symbol(")") => depth -= 1,
                Token::Symbol(",") if depth == 1 => return true,
                Token::Symbol("[" | "{") => return false,
                _ if token.as_comparison().is_some() => return false,
                _ => {}
            }
            if depth == 0 {
                break;
            }
        }
        false
    }

    fn parse_time_bound(&mut self) -> ParseResult<TimeBound> {
        let bound = self.parse_nested(Self::parse_arithmetic)?;
        let span = bound.span.clone();
        let value = bound.into_number()?;
        let is_unknown = |variable: usize| {
            let reference = self.builder.formula.readings.get(variable);
            reference.is_some_and(|reference| self.builder.scope.unknowns.contains(&reference.signal))
        };
        if !value.iter_variables().all(is_unknown) {
            return Err(ParseError::new("a time bound must be constant", span));
        }
        let units_per_second = self.peek().as_units_per_second();
        self.advance(units_per_second.is_some().into());
        Ok(TimeBound { value, units_per_second })
    }
}
