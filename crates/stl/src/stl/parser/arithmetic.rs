//! Arithmetic: operators by precedence climbing, then literals, parentheses and function calls.

use super::builder::FunctionCall;
use super::cursor::{Parser, SpannedValue};
use super::error::{ParseError, ParseResult};
use super::lexer::Token;
use super::operators::{ArithmeticPrecedence, BUILTIN_FUNCTIONS, BuiltinFunction};
use crate::expr::{BinaryOperator, Expr, UnaryOperator};
use crate::stl::formula::SignalReference;

impl<'a> Parser<'a, '_> {
    pub fn parse_arithmetic(&mut self) -> ParseResult<SpannedValue> {
        self.parse_operators_above(ArithmeticPrecedence::Lowest)
    }

    /// Parses arithmetic that contains no signal. `description` names it in an error.
    pub fn parse_constant(&mut self, description: &str) -> ParseResult<f64> {
        let operand = self.parse_nested(Self::parse_arithmetic)?;
        let span = operand.span.clone();
        operand
            .into_number()?
            .as_constant()
            .ok_or_else(|| ParseError::new(format!("{description} must be constant"), span))
    }

    fn parse_operators_above(&mut self, outer_precedence: ArithmeticPrecedence) -> ParseResult<SpannedValue> {
        // A sign binds tighter than `*` and looser than `^`.
        let mut left = self.parse_signed(ArithmeticPrecedence::Product)?;
        while let Some((operator, precedence)) = self.peek().as_arithmetic()
            && precedence > outer_precedence
        {
            let start = left.span.start;
            let left_expression = left.into_number()?;
            self.advance(1);
            let right = match operator {
                BinaryOperator::Power => self.parse_nested(Self::parse_exponent)?,
                _ => self.parse_nested(|parser| parser.parse_operators_above(precedence))?,
            };
            left = self.finish_number(start, left_expression.apply_binary(operator, right.into_number()?))?;
        }
        Ok(left)
    }

    /// Parses the right operand of `^`, which is right-associative except in Breach's MATLAB expressions.
    fn parse_exponent(&mut self) -> ParseResult<SpannedValue> {
        if !self.builder.is_breach() {
            return self.parse_operators_above(ArithmeticPrecedence::Product);
        }
        let is_signed = self.is_sign_next();
        let exponent = self.parse_signed(ArithmeticPrecedence::Power)?;
        // MATLAB groups a chain with a signed exponent neither from the left nor from the right.
        if is_signed && matches!(self.peek().as_arithmetic(), Some((BinaryOperator::Power, _))) {
            return Err(self.create_error("`a^-b^c` is ambiguous; write `(a^-b)^c` or `a^-(b^c)`"));
        }
        Ok(exponent)
    }

    fn is_sign_next(&self) -> bool {
        matches!(self.peek(), Token::Symbol("-" | "+"))
    }

    /// Parses a primary, or signs whose operand has the operators above `sign_precedence`.
    fn parse_signed(&mut self, sign_precedence: ArithmeticPrecedence) -> ParseResult<SpannedValue> {
        let start = self.peek_span().start;
        let is_negative = self.accept_symbol("-");
        if !(is_negative || self.accept_symbol("+")) {
            return self.parse_primary();
        }
        let operand = self.parse_nested(|parser| {
            if parser.is_sign_next() {
                parser.parse_signed(sign_precedence)
            } else {
                parser.parse_operators_above(sign_precedence)
            }
        })?;
        let expression = operand.into_number()?;
        self.finish_number(
            start,
            if is_negative { expression.apply_unary(UnaryOperator::Negate) } else { expression },
        )
    }

    fn parse_primary(&mut self) -> ParseResult<SpannedValue> {
        if let Some(aggregation) = self.peek_aggregation() {
            return self.parse_aggregate(aggregation);
        }
        if let Some((operation, index_name)) = self.peek_family_fold() {
            return self.parse_family_fold(operation, index_name);
        }
        let start = self.peek_span().start;
        match self.peek() {
            Token::Number(value) => {
                self.advance(1);
                self.finish_number(start, Expr::constant(value))
            }
            Token::Symbol("(") => {
                self.advance(1);
                let inner = self.parse_nested(Self::parse_logic)?;
                self.expect_symbol(")")?;
                Ok(self.attach_span(start, inner.value))
            }
            Token::Word(name) if self.peek_at(1) == Token::Symbol("(") => self.parse_call(name),
            Token::Word(name) | Token::Quoted(name) => self.parse_name(name),
            _ => Err(self.create_unexpected_token_error("a signal, a number or `(`")),
        }
    }

    /// Parses `name(...)`. If `name` is no function, only the name is consumed.
    fn parse_call(&mut self, name: &'a str) -> ParseResult<SpannedValue> {
        if let Some(function_index) =
            self.builder.custom_functions.iter().position(|(other, _)| *other == name)
        {
            self.parse_custom_call(function_index)
        } else if let Some(&(_, function)) = BUILTIN_FUNCTIONS.iter().find(|(other, _)| *other == name) {
            self.parse_builtin_call(name, function)
        } else {
            self.parse_name(name)
        }
    }

    /// Consumes a function's name and its parenthesised arguments.
    fn parse_arguments(&mut self) -> ParseResult<Vec<Expr>> {
        self.advance(2);
        let mut arguments = Vec::new();
        while arguments.is_empty() || self.accept_symbol(",") {
            arguments.push(self.parse_nested(Self::parse_arithmetic)?.into_number()?);
        }
        self.expect_symbol(")")?;
        Ok(arguments)
    }

    fn parse_builtin_call(&mut self, name: &str, function: BuiltinFunction) -> ParseResult<SpannedValue> {
        let start = self.peek_span().start;
        let arguments = self.parse_arguments()?.into_iter();
        let expression = match (function, arguments.len()) {
            (BuiltinFunction::Unary(operator), 1) => {
                arguments.map(|argument| argument.apply_unary(operator)).next()
            }
            (BuiltinFunction::Unary(_), 2) if name == "log" => arguments
                .map(|argument| argument.apply_unary(UnaryOperator::Log))
                .reduce(|log_value, log_base| log_value.apply_binary(BinaryOperator::Divide, log_base)),
            (BuiltinFunction::Binary(operator), 2)
            | (BuiltinFunction::Binary(operator @ (BinaryOperator::Min | BinaryOperator::Max)), 3..) => {
                arguments.reduce(|left, right| left.apply_binary(operator, right))
            }
            _ => None,
        };
        let arity = if matches!(function, BuiltinFunction::Unary(_)) { 1 } else { 2 };
        let expression = expression.ok_or_else(|| self.create_arity_error(start, name, arity))?;
        self.finish_number(start, expression)
    }

    fn parse_custom_call(&mut self, function_index: usize) -> ParseResult<SpannedValue> {
        let (name, arity) = self.builder.custom_functions[function_index];
        let start = self.peek_span().start;
        let arguments = self.parse_arguments()?;
        if arguments.len() != arity {
            return Err(self.create_arity_error(start, name, arity));
        }
        let reference_index = self.builder.formula.readings.len();
        let span = self.get_span_from(start);
        self.builder.formula.readings.push(SignalReference { signal: name.into(), shift: 0.0 });
        self.builder.calls.push(FunctionCall { function_index, arguments, reference_index, span });
        self.finish_number(start, Expr::variable(reference_index))
    }

    fn create_arity_error(&self, start: usize, name: &str, arity: usize) -> ParseError {
        let expected = if arity == 1 { "one argument" } else { "two arguments" };
        ParseError::new(format!("`{name}` takes {expected}"), self.get_span_from(start))
    }
}
