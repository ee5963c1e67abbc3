//! The top level of the grammar: any number of definitions, and then the result.

use super::builder::FormulaBuilder;
use super::cursor::{Parser, SpannedValue};
use super::error::{ParseError, ParseResult};
use super::lexer::Token;
use super::scope::Scope;
use crate::stl::formula::Formula;

impl Formula {
    /// Parses `text` with the names of `scope`. Definitions such as `ok = x < 5;` may precede the formula.
    pub fn parse(text: &str, scope: &Scope) -> Result<Self, ParseError> {
        let mut builder = FormulaBuilder::new(scope);
        let mut parser = Parser::new(text, &mut builder)?;
        let result = parser.parse_statements()?;
        let root = parser.convert_to_condition(result)?;
        Ok(Self { root, ..builder.formula })
    }
}

impl Scope {
    /// Checks that `text` is a valid condition or arithmetic expression.
    pub fn validate_definition(&self, text: &str) -> Result<(), ParseError> {
        Parser::new(text, &mut FormulaBuilder::new(self))?.parse_statements().map(drop)
    }
}

impl<'a> Parser<'a, '_> {
    /// Parses the whole text, and returns the value of its last statement, which may be a definition too.
    pub fn parse_statements(&mut self) -> ParseResult<SpannedValue> {
        self.parse_statement_list().map_err(|error| error.or_unquoted_signal(self.text, self.builder.scope))
    }

    fn parse_statement_list(&mut self) -> ParseResult<SpannedValue> {
        loop {
            let name = self.peek_definition_name();
            if let Some(name) = name {
                if self.builder.is_bound(name) {
                    return Err(self
                        .create_error(format!("`{name}` already has a meaning; to compare it, write `==`")));
                }
                self.advance(2);
            }
            let result = self.parse_logic()?;
            self.accept_symbol(";");
            if self.peek() == Token::End {
                return Ok(result);
            }
            let name = name
                .ok_or_else(|| self.create_unexpected_token_error("an operator or the end of the formula"))?;
            self.builder.definitions.insert(name, Some(result.value));
        }
    }

    /// The name, if `name =` or `name :=` is next.
    pub fn peek_definition_name(&self) -> Option<&'a str> {
        match (self.peek(), self.peek_at(1)) {
            (Token::Word(name), Token::Symbol("=" | ":=")) => Some(name),
            _ => None,
        }
    }
}
