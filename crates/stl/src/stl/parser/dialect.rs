//! The precedence and associativity of infix operators in other tools' files.

use super::operators::{Connective, InfixOperator, TemporalInfix};

/// A tool whose files are parsed by its own grouping rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Breach 1.11.
    Breach,
    /// RTAMT 0.4.
    Rtamt,
}

impl Dialect {
    /// Each dialect with its name in a problem file.
    pub const NAMES: &[(&str, Self)] = &[("breach", Self::Breach), ("rtamt", Self::Rtamt)];

    /// How tightly `operator` binds, from 1 up.
    pub(super) fn get_precedence(self, operator: InfixOperator, has_interval: bool) -> u8 {
        match operator {
            InfixOperator::Connective(connective) => match (self, connective) {
                (_, Connective::Xor) => 1,
                (_, Connective::Iff) => 2,
                (Self::Breach, Connective::Or) | (Self::Rtamt, Connective::Implies) => 3,
                (Self::Breach, Connective::Implies) | (Self::Rtamt, Connective::Or) => 4,
                (_, Connective::And) => 5,
            },
            InfixOperator::Temporal(temporal) => match (self, temporal) {
                (Self::Breach, _) if has_interval => 7,
                (Self::Breach, _) | (Self::Rtamt, TemporalInfix::Since) => 6,
                (Self::Rtamt, TemporalInfix::Unless) => 7,
                (Self::Rtamt, TemporalInfix::Until | TemporalInfix::Release) => 8,
            },
        }
    }

    /// Breach groups every operator from the right, which makes no difference to `and` and `or`.
    pub(super) fn is_right_associative(self, operator: InfixOperator) -> bool {
        self == Self::Breach
            && !matches!(operator, InfixOperator::Connective(connective) if connective.is_variadic())
    }
}
