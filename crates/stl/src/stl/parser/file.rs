//! Requirement files of Breach and RTAMT: declarations, and named formulas that refer to earlier ones.

use std::collections::HashSet;

use super::builder::{FormulaBuilder, ParsedValue};
use super::cursor::Parser;
use super::dialect::Dialect;
use super::error::{ParseError, ParseResult};
use super::file_splitter::{Statement, split_statements};
use super::lexer::{SpannedToken, Token, tokenize};
use super::operators::PrefixOperator;
use super::scope::Scope;
use crate::expr::Expr;
use crate::stl::formula::Formula;

/// The limit on the constants and formulas of a file together.
const MAX_STATEMENTS: usize = 5_000;

/// A requirement file of Breach or RTAMT.
///
/// Such a file often serves several models, so a formula is parsed only when it is requested, together with the
/// statements that it refers to.
pub struct RequirementFile<'a> {
    text: &'a str,
    dialect: Dialect,
    tokens: Vec<SpannedToken<'a>>,
    constants: Vec<Statement<'a>>,
    formulas: Vec<Statement<'a>>,
}

impl<'a> RequirementFile<'a> {
    /// Splits `text` into statements. Without a `dialect`, a text with `:=` is Breach's, and any other RTAMT's.
    pub fn new(text: &'a str, dialect: Option<Dialect>) -> Result<Self, ParseError> {
        let dialect = dialect.unwrap_or_else(|| {
            if text.lines().any(has_breach_definition) { Dialect::Breach } else { Dialect::Rtamt }
        });
        let text = if dialect == Dialect::Breach { strip_cpsgrader_tests(text) } else { text };
        let tokens = tokenize(text)?;
        let statements = split_statements(text, &tokens, dialect)?;
        if statements.len() > MAX_STATEMENTS {
            return Err(ParseError::new(
                format!("the file has more than {MAX_STATEMENTS} definitions"),
                0..0,
            ));
        }
        let (constants, formulas): (Vec<_>, Vec<_>) =
            statements.into_iter().partition(|statement| statement.is_constant);
        if formulas.is_empty() {
            return Err(ParseError::new("the file has no formula", 0..0));
        }
        Ok(Self { text, dialect, tokens, constants, formulas })
    }

    /// The names of all formulas.
    pub fn iter_formula_names(&self) -> impl Iterator<Item = &'a str> {
        self.formulas.iter().map(|statement| statement.name)
    }

    /// The formulas that are requirements by default. In Breach, these are the temporal formulas that no other uses.
    /// In RTAMT, or if there is none, it is the last formula.
    pub fn list_default_requirements(&self) -> Vec<&'a str> {
        let names = match self.dialect {
            Dialect::Breach => self.list_unused_temporal_formulas(),
            Dialect::Rtamt => Vec::new(),
        };
        if names.is_empty() { self.iter_formula_names().last().into_iter().collect() } else { names }
    }

    fn list_unused_temporal_formulas(&self) -> Vec<&'a str> {
        let mut unused_names = Vec::new();
        let mut temporal_names = HashSet::new();
        for statement in &self.formulas {
            let words: HashSet<&str> = self.iter_words(statement).collect();
            unused_names.retain(|name| !words.contains(name) && *name != statement.name);
            if words.iter().any(|word| temporal_names.contains(word) || is_temporal_keyword(word)) {
                temporal_names.insert(statement.name);
                unused_names.push(statement.name);
            }
        }
        unused_names
    }

    /// The words of `statement`, except for signals with a time subscript.
    fn iter_words(&self, statement: &Statement) -> impl Iterator<Item = &'a str> {
        let get_token =
            |position: usize| self.tokens.get(position).map_or(Token::End, |spanned| spanned.token);
        statement.body.clone().filter_map(move |position| {
            match [0, 1, 2].map(|offset| get_token(position + offset)) {
                [_, Token::Symbol("["), Token::Word("t")] => None,
                [Token::Word(word), ..] => Some(word),
                _ => None,
            }
        })
    }

    /// The text of the last formula called `name`, or an empty text if there is none.
    pub fn get_formula_text(&self, name: &str) -> &'a str {
        let statement =
            self.formulas.iter().rfind(|statement| statement.name == name && !statement.body.is_empty());
        statement.map_or("", |Statement { body, .. }| {
            &self.text[self.tokens[body.start].span.start..self.tokens[body.end - 1].span.end]
        })
    }

    /// Parses the last formula called `name`, if there is one. The constants of `scope` override the file's.
    pub fn parse_formula(&self, name: &str, scope: &Scope) -> Option<Result<Formula, ParseError>> {
        let formula_index = self.formulas.iter().rposition(|statement| statement.name == name)?;
        // Breach gives a formula and its subformulas the values that hold where the next formula starts.
        let scope_end = self.formulas.get(formula_index + 1).map_or(usize::MAX, |next| next.body.start);
        let constants = self.constants.iter().filter(|constant| constant.body.start < scope_end);

        let mut builder = FormulaBuilder::new(scope);
        builder.dialect = Some(self.dialect);
        let mut unresolved_names = HashSet::from([name]);
        let mut required_statements = Vec::new();
        for statement in constants.chain(&self.formulas[..=formula_index]).rev() {
            let is_overridden = statement.is_constant
                && (scope.constants.contains_key(statement.name)
                    || scope.unknowns.iter().any(|unknown| unknown == statement.name));
            if unresolved_names.remove(statement.name) && !is_overridden {
                unresolved_names.extend(self.iter_words(statement));
                required_statements.push(statement);
            } else {
                builder.skipped_names.push(statement.name);
            }
        }
        required_statements.reverse();
        Some(
            self.parse_statements(&required_statements, builder)
                .map_err(|error| error.or_unquoted_signal(self.text, scope)),
        )
    }

    /// Parses `statements` in their order. The last is the formula's root.
    fn parse_statements<'s>(
        &'s self,
        statements: &[&'s Statement<'a>],
        mut builder: FormulaBuilder<'s>,
    ) -> ParseResult<Formula> {
        for (index, statement) in statements.iter().enumerate() {
            let mut tokens = self.tokens[statement.body.clone()].to_vec();
            tokens.push(SpannedToken::end_at(self.tokens[statement.body.end - 1].span.end));
            let mut parser = Parser { text: self.text, builder: &mut builder, tokens, position: 0 };
            let start = parser.peek_span().start;
            let result = if statement.is_constant {
                let value = parser.parse_constant("a parameter's value")?;
                parser.attach_span(start, ParsedValue::Number(Expr::constant(value)))
            } else {
                parser.parse_logic()?
            };
            parser.accept_symbol(";");
            if parser.peek() != Token::End {
                return Err(parser.create_unexpected_token_error("an operator or the end of the definition"));
            }
            if index + 1 == statements.len() {
                parser.builder.formula.root = parser.convert_to_condition(result)?;
            } else {
                builder.definitions.insert(statement.name, Some(result.value));
            }
        }
        Ok(builder.formula)
    }
}

fn has_breach_definition(line: &str) -> bool {
    line.split("//").next().is_some_and(|code| code.contains(":="))
}

/// Breach ignores everything from CPSGrader's first `test`, which is in another language.
fn strip_cpsgrader_tests(text: &str) -> &str {
    let is_test = |line: &str| line.split_whitespace().next() == Some("test") && !has_breach_definition(line);
    &text[..text.split_inclusive('\n').take_while(|line| !is_test(line)).map(str::len).sum()]
}

/// Whether `word` is an operator with an interval. One letter is more likely a name in Breach.
fn is_temporal_keyword(word: &str) -> bool {
    let token = Token::Word(word);
    word.len() > 1
        && (token.as_temporal_infix().is_some()
            || token.as_prefix().is_some_and(PrefixOperator::takes_interval))
}
