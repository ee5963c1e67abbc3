//! The parser's state: its position among the tokens, and the primitives that all productions use.

use std::ops::Range;

use super::builder::{FormulaBuilder, ParsedValue, create_nesting_error};
use super::error::{ParseError, ParseResult};
use super::lexer::{SpannedToken, Token, tokenize};
use crate::expr::Expr;
use crate::stl::formula::{Node, NodeId};
use crate::stl::limits::MAX_NESTING;

/// A value and the byte range of its text.
pub(super) struct SpannedValue {
    pub value: ParsedValue,
    pub span: Range<usize>,
}

impl SpannedValue {
    pub fn into_number(self) -> ParseResult<Expr> {
        match self.value {
            ParsedValue::Number(expression) => Ok(expression),
            ParsedValue::Condition(_) => {
                Err(ParseError::new("this is a condition where a number is needed", self.span))
            }
        }
    }
}

/// Parses one text. The parser of a definition shares the `builder` with the parser of its use.
pub(super) struct Parser<'a, 'b> {
    pub text: &'a str,
    pub builder: &'b mut FormulaBuilder<'a>,
    pub tokens: Vec<SpannedToken<'a>>,
    /// The index of the next token.
    pub position: usize,
}

impl<'a, 'b> Parser<'a, 'b> {
    pub fn new(text: &'a str, builder: &'b mut FormulaBuilder<'a>) -> ParseResult<Self> {
        builder.scope.count_text(text)?;
        let tokens = tokenize(text).map_err(|error| error.or_unquoted_signal(text, builder.scope))?;
        Ok(Self { text, builder, tokens, position: 0 })
    }

    pub fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, offset: usize) -> Token<'a> {
        self.tokens.get(self.position + offset).map_or(Token::End, |spanned| spanned.token)
    }

    /// The tokens from `offset` after the next one to the end.
    pub fn iter_tokens_from(&self, offset: usize) -> impl Iterator<Item = Token<'a>> {
        self.tokens[self.position + offset..].iter().map(|spanned| spanned.token)
    }

    /// Whether `[t` follows the token at `offset` - 1, which is then a signal as in Breach's `x[t]`.
    pub fn is_time_subscript_at(&self, offset: usize) -> bool {
        self.peek_at(offset) == Token::Symbol("[") && self.peek_at(offset + 1) == Token::Word("t")
    }

    /// Whether the token at `offset` is a `[` that opens an interval or an index.
    pub fn is_plain_bracket_at(&self, offset: usize) -> bool {
        self.peek_at(offset) == Token::Symbol("[") && !self.is_time_subscript_at(offset)
    }

    /// The span of the next token.
    pub fn peek_span(&self) -> Range<usize> {
        self.tokens[self.position].span.clone()
    }

    /// The span from the byte `start` to the end of the last consumed token.
    pub fn get_span_from(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.position - 1].span.end
    }

    pub fn advance(&mut self, token_count: usize) {
        self.position += token_count;
    }

    /// Consumes the next token if it is `symbol`, and returns whether it was.
    pub fn accept_symbol(&mut self, symbol: &str) -> bool {
        let is_match = self.peek() == Token::Symbol(symbol);
        self.advance(is_match.into());
        is_match
    }

    pub fn expect_symbol(&mut self, symbol: &str) -> ParseResult<()> {
        if self.accept_symbol(symbol) {
            Ok(())
        } else {
            Err(self.create_unexpected_token_error(&format!("`{symbol}`")))
        }
    }

    /// An error at the next token.
    pub fn create_error(&self, message: impl ToString) -> ParseError {
        ParseError::new(message, self.peek_span())
    }

    pub fn create_assignment_error(&self) -> ParseError {
        self.create_error("to compare, write `==`")
    }

    pub fn create_unexpected_token_error(&self, expected: &str) -> ParseError {
        self.create_error(match (self.peek(), self.peek_at(1)) {
            (Token::Symbol("="), _) => return self.create_assignment_error(),
            (Token::End, _) => format!("expected {expected}, but the formula ends here"),
            (Token::Symbol(","), Token::Number(_)) => {
                format!("expected {expected}, found `,`; decimals are written with a point")
            }
            _ => format!("expected {expected}, found `{}`", &self.text[self.peek_span()]),
        })
    }

    /// Calls `parse`, and limits the depth of such calls so that the stack cannot overflow.
    pub fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.builder.recursion_depth += 1;
        if self.builder.recursion_depth > MAX_NESTING {
            return Err(create_nesting_error(self.peek_span()));
        }
        let result = parse(self);
        self.builder.recursion_depth -= 1;
        result
    }

    /// `value`, as the meaning of the text from the byte `start` to the last consumed token.
    pub fn attach_span(&self, start: usize, value: ParsedValue) -> SpannedValue {
        SpannedValue { value, span: self.get_span_from(start) }
    }

    pub fn add_node(&mut self, start: usize, node: Node) -> ParseResult<NodeId> {
        self.builder.add_node(node, self.get_span_from(start))
    }

    /// Ends a production whose result is `node`.
    pub fn finish_condition(&mut self, start: usize, node: Node) -> ParseResult<SpannedValue> {
        let node = self.add_node(start, node)?;
        Ok(self.attach_span(start, ParsedValue::Condition(node)))
    }

    /// Ends a production whose result is `expression`.
    pub fn finish_number(&mut self, start: usize, expression: Expr) -> ParseResult<SpannedValue> {
        if expression.as_constant().is_some_and(f64::is_nan) {
            return Err(ParseError::new("this value is undefined (NaN)", self.get_span_from(start)));
        }
        self.builder.add_to_size(1, self.get_span_from(start))?;
        Ok(self.attach_span(start, ParsedValue::Number(expression)))
    }
}
