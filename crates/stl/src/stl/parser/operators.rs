//! The operators and functions, in the spellings of RTAMT, Breach, S-TaLiRo, TLTk and Banquo.

use super::lexer::{Token, tokenize};
use crate::expr::{BinaryOperator, UnaryOperator};
use crate::stl::formula::Relation;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PrefixOperator {
    Not,
    Next,
    Previous,
    StrongPrevious,
    Rise,
    Fall,
    Always,
    Eventually,
    Historically,
    Once,
}

impl PrefixOperator {
    /// The spellings that are suggested for an unknown word before a bracket.
    pub const SUGGESTED_WORDS: &[&str] = &["always", "eventually", "historically", "once", "next", "not"];

    pub fn takes_interval(self) -> bool {
        matches!(self, Self::Always | Self::Eventually | Self::Historically | Self::Once)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InfixOperator {
    Temporal(TemporalInfix),
    Connective(Connective),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TemporalInfix {
    Until,
    Unless,
    Release,
    Since,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Connective {
    And,
    Or,
    Implies,
    Iff,
    Xor,
}

impl Connective {
    /// Whether it takes any number of operands.
    pub fn is_variadic(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    /// Whether every tool that has both operators parses `a self b next c` as `(a self b) next c`.
    pub fn groups_before(self, next: Self) -> bool {
        use Connective::{And, Iff, Implies, Or, Xor};
        matches!((self, next), (And, _) | (_, Xor) | (Or, Or) | (Or | Implies | Iff, Iff))
    }
}

pub(super) struct ComparisonOperator {
    pub relation: Relation,
    /// Whether the margin is the right side minus the left.
    pub is_swapped: bool,
    pub is_negated: bool,
}

/// How tightly an arithmetic operator binds, from lowest to highest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum ArithmeticPrecedence {
    Lowest,
    Sum,
    Product,
    Power,
}

#[derive(Clone, Copy)]
pub(super) enum BuiltinFunction {
    Unary(UnaryOperator),
    Binary(BinaryOperator),
}

pub(super) const BUILTIN_FUNCTIONS: &[(&str, BuiltinFunction)] = &[
    ("abs", BuiltinFunction::Unary(UnaryOperator::Abs)),
    ("sqrt", BuiltinFunction::Unary(UnaryOperator::Sqrt)),
    ("exp", BuiltinFunction::Unary(UnaryOperator::Exp)),
    ("log", BuiltinFunction::Unary(UnaryOperator::Log)),
    ("ln", BuiltinFunction::Unary(UnaryOperator::Log)),
    ("sin", BuiltinFunction::Unary(UnaryOperator::Sin)),
    ("cos", BuiltinFunction::Unary(UnaryOperator::Cos)),
    ("pow", BuiltinFunction::Binary(BinaryOperator::Power)),
    ("min", BuiltinFunction::Binary(BinaryOperator::Min)),
    ("max", BuiltinFunction::Binary(BinaryOperator::Max)),
];

/// Whether `name` can stand in a formula without quotes.
pub(in crate::stl) fn is_identifier(name: &str) -> bool {
    tokenize(name)
        .is_ok_and(|tokens| tokens[0].token == Token::Word(name) && !tokens[0].token.is_logical_operator())
}

impl<'a> Token<'a> {
    /// The text that identifies an operator. Breach writes `alw_[a,b]` for `alw[a,b]`.
    fn get_spelling(self) -> &'a str {
        match self {
            Token::Word(word) => word.strip_suffix('_').unwrap_or(word),
            Token::Symbol(symbol) => symbol,
            _ => "",
        }
    }

    pub fn is_logical_operator(self) -> bool {
        self.as_prefix().is_some() || self.as_infix().is_some()
    }

    pub fn as_prefix(self) -> Option<PrefixOperator> {
        Some(match self.get_spelling() {
            "not" | "!" | "~" | "¬" => PrefixOperator::Not,
            // Weak and strong next differ only after the end of the trace, where falsum assumes nothing.
            "next" | "X" | "W" | "s_next" | "sX" => PrefixOperator::Next,
            "prev" | "Y" => PrefixOperator::Previous,
            "s_prev" | "sY" => PrefixOperator::StrongPrevious,
            "rise" => PrefixOperator::Rise,
            "fall" => PrefixOperator::Fall,
            "always" | "alw" | "globally" | "G" | "[]" | "□" => PrefixOperator::Always,
            "eventually" | "ev" | "finally" | "F" | "<>" | "◇" => PrefixOperator::Eventually,
            "historically" | "hist" | "H" => PrefixOperator::Historically,
            "once" | "O" => PrefixOperator::Once,
            _ => return None,
        })
    }

    pub fn as_infix(self) -> Option<InfixOperator> {
        self.as_connective()
            .map(InfixOperator::Connective)
            .or(self.as_temporal_infix().map(InfixOperator::Temporal))
    }

    pub fn as_temporal_infix(self) -> Option<TemporalInfix> {
        Some(match self.get_spelling() {
            "until" | "U" => TemporalInfix::Until,
            "unless" | "W" => TemporalInfix::Unless,
            "release" | "R" => TemporalInfix::Release,
            "since" | "S" => TemporalInfix::Since,
            _ => return None,
        })
    }

    pub fn as_connective(self) -> Option<Connective> {
        Some(match self.get_spelling() {
            "and" | "&" | "&&" | "/\\" | "∧" => Connective::And,
            "or" | "|" | "||" | "\\/" | "∨" => Connective::Or,
            "implies" | "->" | "=>" | "→" => Connective::Implies,
            "iff" | "<->" | "<=>" | "↔" => Connective::Iff,
            "xor" => Connective::Xor,
            _ => return None,
        })
    }

    pub fn as_comparison(self) -> Option<ComparisonOperator> {
        let plain = |relation| ComparisonOperator { relation, is_swapped: false, is_negated: false };
        Some(match self.get_spelling() {
            ">" => plain(Relation::Positive),
            "<" => ComparisonOperator { is_swapped: true, ..plain(Relation::Positive) },
            ">=" | "≥" => plain(Relation::NonNegative),
            "<=" | "≤" => ComparisonOperator { is_swapped: true, ..plain(Relation::NonNegative) },
            "==" => plain(Relation::Zero),
            "!=" | "!==" | "~=" | "≠" => ComparisonOperator { is_negated: true, ..plain(Relation::Zero) },
            _ => return None,
        })
    }

    pub fn as_arithmetic(self) -> Option<(BinaryOperator, ArithmeticPrecedence)> {
        Some(match self.get_spelling() {
            "+" => (BinaryOperator::Add, ArithmeticPrecedence::Sum),
            "-" => (BinaryOperator::Subtract, ArithmeticPrecedence::Sum),
            "*" | ".*" => (BinaryOperator::Multiply, ArithmeticPrecedence::Product),
            "/" | "./" => (BinaryOperator::Divide, ArithmeticPrecedence::Product),
            "^" | "**" | ".^" => (BinaryOperator::Power, ArithmeticPrecedence::Power),
            _ => return None,
        })
    }

    /// For a unit of time, how many of it make one second.
    pub fn as_units_per_second(self) -> Option<f64> {
        match self {
            Token::Word("s") => Some(1.0),
            Token::Word("ms") => Some(1e3),
            Token::Word("us") => Some(1e6),
            Token::Word("ns") => Some(1e9),
            _ => None,
        }
    }
}
