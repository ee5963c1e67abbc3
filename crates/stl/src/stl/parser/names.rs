//! Name resolution: local definitions, indices, signals, constants, the scope's definitions, then built-in names.

use super::builder::ParsedValue;
use super::cursor::{Parser, SpannedValue};
use super::error::{ParseError, ParseResult};
use super::lexer::Token;
use crate::expr::Expr;
use crate::stl::formula::Node;

impl<'a> Parser<'a, '_> {
    /// Consumes `name`, which is the next token, with any index or time subscript.
    pub fn parse_name(&mut self, name: &'a str) -> ParseResult<SpannedValue> {
        let token = self.peek();
        let span = self.peek_span();
        let scope = self.builder.scope;
        self.advance(1);
        let name = self.parse_family_member(name, span.start)?;
        let constant = |value| ParsedValue::Number(Expr::constant(value));
        // In another tool's file a definition may hide a signal, which `x[t]` still reads.
        let value = if let Some(value) =
            self.builder.definitions.get(name).filter(|_| !self.is_time_subscript_at(0))
        {
            value.clone().ok_or_else(|| {
                ParseError::new(format!("`{name}` is defined in terms of itself"), span.clone())
            })?
        } else if let Some(value) = self.builder.get_index_value(name) {
            constant(value)
        } else if self.builder.signals.contains(name) {
            self.parse_signal_reference(name)?
        } else if let Some(&value) = scope.constants.get(name) {
            constant(value)
        } else if let Some(text) = scope.definitions.get(name) {
            self.parse_scope_definition(name, text)?
        } else {
            match name {
                "true" | "false" => return self.finish_condition(span.start, Node::Constant(name == "true")),
                "inf" | "Inf" => constant(f64::INFINITY),
                "pi" => constant(std::f64::consts::PI),
                _ if self.is_undeclared_signal(token, name) => self.parse_signal_reference(name)?,
                _ => return Err(ParseError::new(self.describe_unknown_name(token, name), span)),
            }
        };
        if let ParsedValue::Number(expression) = &value {
            self.builder.add_to_size(expression.terms().len(), span.clone())?;
        }
        Ok(self.attach_span(span.start, value))
    }

    /// Whether `name`, the `token` that was consumed last, is a signal in a scope that accepts any.
    fn is_undeclared_signal(&self, token: Token, name: &str) -> bool {
        let is_bare = !matches!(self.peek(), Token::Symbol("(" | "["));
        // In Breach a bare name is a parameter.
        let has_signal_syntax = self.is_time_subscript_at(0) || is_bare && !self.builder.is_breach();
        self.builder.scope.accepts_any_signal
            && has_signal_syntax
            && (name.len() == 1 || !token.is_logical_operator())
    }

    /// Parses the `text` of one of the scope's definitions, on its first use.
    fn parse_scope_definition(&mut self, name: &'a str, text: &'a str) -> ParseResult<ParsedValue> {
        self.builder.definitions.insert(name, None);
        // Its value is cached, so it must not depend on the indices around this use.
        let indices = std::mem::take(&mut self.builder.indices);
        let result = self.parse_nested(|parser| {
            Parser::new(text, parser.builder)
                .and_then(|mut definition_parser| definition_parser.parse_statements())
                .map_err(|error| ParseError { definition: error.definition.or(Some(name.into())), ..error })
        });
        self.builder.indices = indices;
        let value = result?.value;
        self.builder.definitions.insert(name, Some(value.clone()));
        Ok(value)
    }

    fn parse_signal_reference(&mut self, name: &'a str) -> ParseResult<ParsedValue> {
        let shift = self.parse_time_shift()?;
        Ok(ParsedValue::Number(self.builder.intern_signal_reference(name, shift)))
    }

    /// Parses Breach's `[t]`, `[t+d]` or `[t-d]`, if one is next.
    fn parse_time_shift(&mut self) -> ParseResult<f64> {
        if !self.accept_symbol("[") {
            return Ok(0.0);
        }
        if self.peek() != Token::Word("t") || !matches!(self.peek_at(1), Token::Symbol("]" | "+" | "-")) {
            return Err(self.create_error(
                "a signal is read at `t`, `t + d` or `t - d`; a name with brackets goes in backquotes",
            ));
        }
        self.advance(1);
        let start = self.peek_span().start;
        let shift =
            if self.peek() == Token::Symbol("]") { 0.0 } else { self.parse_constant("a shift in time")? };
        if !shift.is_finite() {
            return Err(ParseError::new("a shift in time must be finite", self.get_span_from(start)));
        }
        self.expect_symbol("]")?;
        Ok(shift)
    }
}
