//! Splits a requirement file of Breach or RTAMT into its constants and formulas, without parsing them.

use std::ops::Range;

use super::dialect::Dialect;
use super::error::{ParseError, ParseResult};
use super::lexer::{SpannedToken, Token};

/// The name of a formula that has none.
const DEFAULT_FORMULA_NAME: &str = "requirement";

const RTAMT_BUILTIN_TYPES: [&str; 4] = ["float", "int", "long", "complex"];

pub(super) struct Statement<'a> {
    pub name: &'a str,
    /// The token indices of its value.
    pub body: Range<usize>,
    pub is_constant: bool,
}

/// The statements of `text`, which consists of `tokens`, in their order.
pub(super) fn split_statements<'a>(
    text: &str,
    tokens: &[SpannedToken<'a>],
    dialect: Dialect,
) -> ParseResult<Vec<Statement<'a>>> {
    let mut splitter = FileSplitter { text, tokens, statements: Vec::new() };
    match dialect {
        Dialect::Breach => splitter.split_breach_file()?,
        Dialect::Rtamt => splitter.split_rtamt_file(),
    }
    Ok(splitter.statements)
}

/// Every `position` is an index into `tokens`.
struct FileSplitter<'a, 'b> {
    text: &'b str,
    tokens: &'b [SpannedToken<'a>],
    statements: Vec<Statement<'a>>,
}

impl<'a> FileSplitter<'a, '_> {
    /// A declaration takes one line, and a formula extends to the next declaration or formula.
    fn split_breach_file(&mut self) -> ParseResult<()> {
        let end = self.get_end_position();
        let is_structured = (0..end)
            .any(|position| self.is_declaration(position) || self.get_token(position) == Token::Symbol(":="));
        if end > 0 && !is_structured {
            self.add_formula(DEFAULT_FORMULA_NAME, 0..end);
            return Ok(());
        }
        let mut position = 0;
        while position < end {
            if let Some(name) = self.get_name_before(":=", position) {
                let body_start = position + 2;
                position = self.find_position(body_start, |next| {
                    self.is_declaration(next) || self.get_name_before(":=", next).is_some()
                });
                self.add_formula(name, body_start..position);
            } else if self.is_declaration(position) {
                let line_end = self.find_position(position + 1, |next| self.is_line_start(next));
                if self.get_token(position) == Token::Word("param") {
                    self.split_breach_parameters(position + 1..line_end)?;
                }
                position = line_end;
            } else {
                return Err(self.create_error(position, "expected `signal`, `param` or `NAME := FORMULA`"));
            }
        }
        Ok(())
    }

    /// Splits `a = 1, b = max(1, 2)`.
    fn split_breach_parameters(&mut self, positions: Range<usize>) -> ParseResult<()> {
        let mut position = positions.start;
        while position < positions.end {
            let name = self
                .get_name_before("=", position)
                .ok_or_else(|| self.create_error(position, "expected `NAME = VALUE`"))?;
            let body_end = self.find_position(position + 2, |next| {
                next >= positions.end
                    || self.get_token(next) == Token::Symbol(",")
                        && self.get_name_before("=", next + 1).is_some()
            });
            self.statements.push(Statement { name, body: position + 2..body_end, is_constant: true });
            position = body_end + 1;
        }
        Ok(())
    }

    /// A statement ends with `;` or, in release 0.4.10, with no terminator.
    fn split_rtamt_file(&mut self) {
        use Token::{Symbol, Word};
        let mut default_name = DEFAULT_FORMULA_NAME;
        let mut type_names = RTAMT_BUILTIN_TYPES.to_vec();
        let mut position = 0;
        while self.get_token(position) != Token::End {
            position = match [0, 1, 2, 3].map(|offset| self.get_token(position + offset)) {
                [Symbol(";"), ..] => position + 1,
                [Word("specification"), Word(name), ..] => {
                    default_name = name;
                    position + 2
                }
                [Word("from"), Word(_), Word("import"), Word(type_name)] => {
                    type_names.push(type_name);
                    position + 4
                }
                [Symbol("@"), ..] => {
                    self.find_position(position, |next| self.get_token(next) == Symbol(")")) + 1
                }
                [Word("const"), Word(_), Word(name), Symbol("=")] => {
                    let body_end = self.skip_number_literal(position + 4);
                    self.statements.push(Statement { name, body: position + 4..body_end, is_constant: true });
                    body_end
                }
                [Word("input" | "output"), Word(type_name), Word(_), _]
                    if type_names.contains(&type_name) =>
                {
                    position + 1
                }
                [Word(type_name), Word(_), Symbol("="), _] if type_names.contains(&type_name) => {
                    self.skip_number_literal(position + 3)
                }
                [Word(type_name), Word(_), ..] if type_names.contains(&type_name) => position + 2,
                _ => {
                    let name = self.get_name_before("=", position);
                    let body_start = if name.is_some() { position + 2 } else { position };
                    let body_end = self.find_position(body_start, |next| {
                        self.get_token(next) == Symbol(";") || self.get_name_before("=", next).is_some()
                    });
                    self.add_formula(name.unwrap_or(default_name), body_start..body_end);
                    body_end
                }
            };
        }
    }

    fn add_formula(&mut self, name: &'a str, body: Range<usize>) {
        self.statements.push(Statement { name, body, is_constant: false });
    }

    fn get_token(&self, position: usize) -> Token<'a> {
        self.tokens.get(position).map_or(Token::End, |spanned| spanned.token)
    }

    fn get_end_position(&self) -> usize {
        self.tokens.len() - 1
    }

    /// The word at `position`, if `symbol` follows it.
    fn get_name_before(&self, symbol: &str, position: usize) -> Option<&'a str> {
        match self.get_token(position) {
            Token::Word(name) if self.get_token(position + 1) == Token::Symbol(symbol) => Some(name),
            _ => None,
        }
    }

    /// The first position from `start` that satisfies `predicate`, or else the end.
    fn find_position(&self, start: usize, predicate: impl Fn(usize) -> bool) -> usize {
        let end = self.get_end_position();
        (start..end).find(|&position| predicate(position)).unwrap_or(end)
    }

    /// The position after the first number from `start`.
    fn skip_number_literal(&self, start: usize) -> usize {
        self.find_position(start, |position| matches!(self.get_token(position), Token::Number(_))) + 1
    }

    fn is_line_start(&self, position: usize) -> bool {
        position == 0
            || self.text[self.tokens[position - 1].span.end..self.tokens[position].span.start]
                .contains(['\n', '\r'])
    }

    /// Whether one of Breach's declarations starts at `position`.
    fn is_declaration(&self, position: usize) -> bool {
        matches!(self.get_token(position), Token::Word("signal" | "input" | "output" | "param"))
            && matches!(self.get_token(position + 1), Token::Word(_))
            && self.is_line_start(position)
    }

    fn create_error(&self, position: usize, message: &str) -> ParseError {
        ParseError::new(message, self.tokens[position.min(self.get_end_position())].span.clone())
    }
}
