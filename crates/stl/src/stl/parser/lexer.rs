//! Splits a formula's text into tokens.

use std::ops::Range;

use super::error::{ParseError, ParseResult};
use crate::stl::limits::{BYTES_PER_OPERAND, MAX_FORMULA_SIZE};

const MAX_TEXT_BYTES: usize = BYTES_PER_OPERAND * MAX_FORMULA_SIZE;

/// Each symbol precedes its prefixes.
const SYMBOLS: &[&str] = &[
    "<->", "<=>", "!==", "->", "=>", "<=", ">=", "==", "!=", "~=", ":=", "&&", "||", "/\\", "\\/", "[]",
    "<>", "**", ".*", "./", ".^", "@", "<", ">", "=", "!", "~", "&", "|", "+", "-", "*", "/", "^", "(", ")",
    "[", "]", "{", "}", ",", ":", ";", "≤", "≥", "≠", "¬", "∧", "∨", "→", "↔", "□", "◇",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Word(&'a str),
    /// A name in backquotes or double quotes, which may contain any character and is never an operator.
    Quoted(&'a str),
    Symbol(&'a str),
    End,
}

#[derive(Clone)]
pub(super) struct SpannedToken<'a> {
    pub token: Token<'a>,
    pub span: Range<usize>,
}

impl SpannedToken<'_> {
    pub fn end_at(offset: usize) -> Self {
        Self { token: Token::End, span: offset..offset }
    }
}

/// The tokens of `text`. The last is always [`Token::End`].
pub(super) fn tokenize(text: &str) -> ParseResult<Vec<SpannedToken<'_>>> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(ParseError::new(format!("the formula is longer than {MAX_TEXT_BYTES} bytes"), 0..0));
    }
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first_character) = text[start..].chars().next() {
        let (token, length) = scan_token(&text[start..], first_character)
            .map_err(|error| ParseError { span: start..start + error.span.end, ..error })?;
        tokens.extend(token.map(|token| SpannedToken { token, span: start..start + length }));
        start += length;
    }
    tokens.push(SpannedToken::end_at(tokens.last().map_or(0, |last| last.span.end)));
    Ok(tokens)
}

/// The token at the start of `text`, or `None` for white space or a comment, and its length in bytes.
fn scan_token(text: &str, first_character: char) -> ParseResult<(Option<Token<'_>>, usize)> {
    if first_character.is_whitespace() || first_character == '\u{feff}' {
        Ok((None, first_character.len_utf8()))
    } else if first_character == '#' || text.starts_with("//") {
        Ok((None, text.find(['\n', '\r']).unwrap_or(text.len())))
    } else if text.starts_with("/*") {
        Ok((None, measure_delimited(text, "/*", "*/")?))
    } else if matches!(first_character, '`' | '"') {
        let length = measure_delimited(text, &text[..1], &text[..1])?;
        Ok((Some(Token::Quoted(&text[1..length - 1])), length))
    } else if starts_with_digit(text.strip_prefix('.').unwrap_or(text)) {
        let literal = &text[..measure_number(text)];
        let value = literal
            .parse()
            .map_err(|_| ParseError::new(format!("`{literal}` is not a number"), 0..literal.len()))?;
        Ok((Some(Token::Number(value)), literal.len()))
    } else if first_character.is_alphabetic() || matches!(first_character, '_' | '$') {
        let is_word_character =
            |character: char| character.is_alphanumeric() || matches!(character, '_' | '.' | '$');
        let length = text.find(|character| !is_word_character(character)).unwrap_or(text.len());
        // In MATLAB's `a.*b`, the point belongs to the operator.
        let word = text[..length].trim_end_matches('.');
        Ok((Some(Token::Word(word)), word.len()))
    } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
        Ok((Some(Token::Symbol(symbol)), symbol.len()))
    } else {
        Err(ParseError::new(
            format!("unexpected character {first_character:?}"),
            0..first_character.len_utf8(),
        ))
    }
}

/// The length of `text`, which starts with `opening`, up to and including `closing`.
fn measure_delimited(text: &str, opening: &str, closing: &str) -> ParseResult<usize> {
    match text[opening.len()..].find(closing) {
        Some(content_length) => Ok(opening.len() + content_length + closing.len()),
        None => Err(ParseError::new(format!("`{opening}` is never closed"), 0..opening.len())),
    }
}

/// The length of the digits, points and optional exponent at the start of `text`.
fn measure_number(text: &str) -> usize {
    let skip_digits = |text| {
        str::trim_start_matches(text, |character: char| character.is_ascii_digit() || character == '.')
    };
    let after_mantissa = skip_digits(text);
    let exponent_digits = after_mantissa
        .strip_prefix(['e', 'E'])
        .map(|exponent| exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        .filter(|digits| starts_with_digit(digits));
    text.len() - exponent_digits.map_or(after_mantissa, skip_digits).len()
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit())
}
