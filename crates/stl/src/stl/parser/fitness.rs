//! The grammar that only a fitness has: `min`, `max` and `mean` over a time window.

use super::builder::{FitnessState, FormulaBuilder};
use super::cursor::{Parser, SpannedValue};
use super::error::{ParseError, ParseResult};
use super::lexer::Token;
use super::scope::Scope;
use crate::expr::Expr;
use crate::stl::fitness::{Aggregate, Aggregation, FIRST_AGGREGATE, Fitness};
use crate::stl::formula::{Formula, Interval, Node};

impl Fitness {
    /// Parses a fitness for traces that last `horizon` seconds.
    pub fn parse(text: &str, scope: &Scope, horizon: f64) -> Result<Self, ParseError> {
        let mut builder = FormulaBuilder::new(scope);
        builder.fitness = Some(FitnessState { aggregates: Vec::new(), horizon });
        let value = Parser::new(text, &mut builder)?.parse_statements()?.into_number()?;
        let readings = builder.formula.readings;
        let formula = Formula { nodes: vec![Node::Constant(true)], readings, ..Formula::default() };
        Ok(Self {
            formula,
            aggregates: builder.fitness.map_or(Vec::new(), |fitness| fitness.aggregates),
            value,
        })
    }
}

impl Parser<'_, '_> {
    /// The aggregation, if an aggregate is next. With several arguments, `min` and `max` are ordinary functions.
    pub fn peek_aggregation(&self) -> Option<Aggregation> {
        self.builder.fitness.as_ref()?;
        let aggregation = match self.peek() {
            Token::Word("min") => Aggregation::Min,
            Token::Word("max") => Aggregation::Max,
            Token::Word("mean") => Aggregation::Mean,
            _ => return None,
        };
        let is_aggregate = self.is_plain_bracket_at(1)
            || self.peek_at(1) == Token::Symbol("(")
                && (aggregation == Aggregation::Mean || self.has_one_argument());
        is_aggregate.then_some(aggregation)
    }

    /// Whether the call that is next has no comma at its top level.
    fn has_one_argument(&self) -> bool {
        let mut depth = 0;
        for token in self.iter_tokens_from(2) {
            match token {
                Token::Symbol("(" | "[") => depth += 1,
                Token::Symbol(")" | "]") if depth > 0 => depth -= 1,
                Token::Symbol(")") => return true,
                Token::Symbol(",") if depth == 0 => return false,
                _ => {}
            }
        }
        true
    }

    pub fn parse_aggregate(&mut self, aggregation: Aggregation) -> ParseResult<SpannedValue> {
        let start = self.peek_span().start;
        self.advance(1);
        let window =
            if self.peek() == Token::Symbol("[") { self.parse_interval()? } else { Interval::UNBOUNDED };
        let head_span = self.get_span_from(start);
        self.expect_symbol("(")?;
        let operand = self.parse_nested(Self::parse_arithmetic)?.into_number()?;
        self.expect_symbol(")")?;
        let FitnessState { aggregates, horizon } =
            self.builder.fitness.as_mut().expect("only a fitness has aggregates");
        if window.lower > *horizon {
            return Err(ParseError::new(
                format!("this window starts after the horizon of {horizon} s"),
                head_span,
            ));
        }
        let variable = Expr::variable(FIRST_AGGREGATE + aggregates.len());
        aggregates.push(Aggregate { summary: aggregation, window, operand });
        self.finish_number(start, variable)
    }
}
