//! Error messages for names that the parser cannot resolve.

use std::ops::Range;

use super::cursor::Parser;
use super::error::ParseError;
use super::lexer::{Token, tokenize};
use super::operators::{BUILTIN_FUNCTIONS, PrefixOperator};
use super::scope::Scope;
use crate::error::describe_unknown_name;

impl ParseError {
    /// Replaces the error if it lies inside an unquoted signal name, such as `der(x)`, that is several tokens.
    pub(super) fn or_unquoted_signal(self, text: &str, scope: &Scope) -> Self {
        if self.definition.is_some() {
            return self;
        }
        let spans = scope.signals.iter().filter_map(|name| find_unquoted_name(text, name, self.span.start));
        let Some(span) = spans.max_by_key(Range::len) else { return self };
        let name = &text[span.clone()];
        Self::new(
            format!("the signal name {name} is not an identifier; write it in backquotes: `{name}`"),
            span,
        )
    }
}

/// The span of an occurrence of `name` in `text` that contains the byte `offset` and lacks required quotes.
fn find_unquoted_name(text: &str, name: &str, offset: usize) -> Option<Range<usize>> {
    let is_boundary = |character: char| !character.is_alphanumeric() && !"_`\"".contains(character);
    let is_unquoted_name = |start: usize| {
        text.get(start..).is_some_and(|rest| rest.starts_with(name))
            && text[..start].chars().next_back().is_none_or(is_boundary)
            && text[start + name.len()..].chars().next().is_none_or(is_boundary)
    };
    let start = ((offset + 1).saturating_sub(name.len())..=offset).find(|&start| is_unquoted_name(start))?;
    let is_single_token = tokenize(name).is_ok_and(|tokens| tokens[0].span.len() == name.len());
    (!is_single_token).then_some(start..start + name.len())
}

impl Parser<'_, '_> {
    /// Explains why `name`, the `token` that was consumed last, has no meaning here.
    pub fn describe_unknown_name(&self, token: Token, name: &str) -> String {
        let builder = &self.builder;
        let is_fitness = builder.fitness.is_some();
        let has_parenthesis = self.peek() == Token::Symbol("(");
        let has_bracket = self.is_plain_bracket_at(0);
        let builtin_functions = BUILTIN_FUNCTIONS.iter().map(|(name, _)| *name);
        let functions = builtin_functions.chain(builder.custom_functions.iter().map(|(name, _)| *name));
        let is_aggregate = match token {
            Token::Word("min" | "max") => has_bracket,
            Token::Word("mean") => has_bracket || has_parenthesis,
            _ => false,
        };
        if name.starts_with("av_ev") {
            "averaged robustness is not supported; write `eventually`".into()
        } else if token.as_prefix().is_some() {
            format!("`{name}` gives a condition where a number is needed")
        } else if token.as_connective().is_some() || (token.as_temporal_infix().is_some() && name.len() > 1) {
            format!("expected an operand before `{name}`")
        } else if builder.skipped_names.contains(&name)
            && builder.dialect.is_some()
            && self.peek() != Token::Symbol("[")
        {
            format!("`{name}` is used before its definition")
        } else if let Token::Quoted(_) = token {
            describe_unknown_name("name", name, builder.list_names())
        } else if has_bracket
            && let [Token::Number(index), Token::Symbol("]")] = [self.peek_at(1), self.peek_at(2)]
        {
            describe_unknown_name("name", &format!("{name}[{index}]"), builder.list_names())
        } else if is_aggregate {
            format!(
                "`{name}` over a time window is only available in a fitness; a requirement bounds a signal with \
                 `always[a,b]` or `eventually[a,b]`"
            )
        } else if functions.clone().any(|function| function == name) {
            format!("`{name}` is a function; write its arguments in parentheses, as in `{name}(...)`")
        } else if has_parenthesis && matches!(name, "sum" | "all" | "any") {
            format!("`{name}` ranges over an index, as in `{name}(i = 1:n, ...)`")
        } else if (has_parenthesis || has_bracket) && is_fitness {
            describe_unknown_name("function", name, functions.chain(["mean"]))
        } else if has_parenthesis || has_bracket {
            describe_unknown_name(
                "operator",
                name,
                functions.chain(PrefixOperator::SUGGESTED_WORDS.iter().copied()),
            )
        } else if builder.is_breach() && self.peek() != Token::Symbol("[") {
            let message = describe_unknown_name("parameter", name, builder.list_names());
            format!("{message} (Breach would take 0; give it a value with `param`, or as a constant)")
        } else {
            describe_unknown_name("name", name, builder.list_names())
        }
    }
}
