//! Guards, invariants and bad sets: comparisons joined by `and` and `or`.

use std::sync::Arc;

use falsum_stl::expr::{Affine, BinaryOperator, Expr};
use falsum_stl::stl::{Formula, MAX_FORMULA_SIZE, Node, NodeId, Predicate, Relation};

/// The maximum number of alternatives in a guard.
pub const MAX_ALTERNATIVES: usize = 1_000;

/// `greater >= lesser`, or `greater > lesser` if it is strict.
#[derive(Debug)]
pub struct Atom {
    /// The side that is greater where the atom holds.
    pub greater: Expr,
    /// The other side.
    pub lesser: Expr,
    /// Whether equality is excluded.
    pub strict: bool,
    /// The margin `greater - lesser`, if it is affine.
    pub affine: Option<Affine>,
    /// The source text of the comparison.
    pub text: String,
}

/// Atoms that must all hold.
pub type Conjunction = Vec<Arc<Atom>>;

/// A condition on one state, in negation normal form.
#[derive(Clone, Debug)]
pub enum Condition {
    /// One comparison.
    Atom(Arc<Atom>),
    /// A conjunction; true if it is empty.
    All(Vec<Condition>),
    /// A disjunction; false if it is empty.
    Any(Vec<Condition>),
}

/// Why a formula is not a [`Condition`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum ConditionError {
    /// It has a temporal operator or a time shift.
    #[error("it refers to other times than the present")]
    Temporal,
    /// It has too many operators and operands.
    #[error("it has more than {MAX_FORMULA_SIZE} operators and operands once its definitions are expanded")]
    TooLarge,
}

impl Atom {
    /// The comparison of two expressions in terms of slots.
    pub fn new(greater: Expr, lesser: Expr, strict: bool, text: &str) -> Arc<Self> {
        let mut atom = Self { greater, lesser, strict, affine: None, text: text.into() };
        atom.affine = atom.to_margin().to_affine();
        Arc::new(atom)
    }

    /// `greater - lesser`.
    pub fn to_margin(&self) -> Expr {
        self.greater.clone().apply_binary(BinaryOperator::Subtract, self.lesser.clone())
    }

    /// The slots that it reads, with repetitions.
    pub fn iter_slots(&self) -> impl Iterator<Item = usize> {
        self.greater.iter_variables().chain(self.lesser.iter_variables())
    }
}

impl Condition {
    /// Converts the `node` of `formula`, or its negation. `translate` puts an expression in terms of slots, and
    /// returns `None` if it reads another time.
    pub fn from_formula(
        formula: &Formula,
        node: NodeId,
        is_negated: bool,
        translate: &dyn Fn(&Expr) -> Option<Expr>,
    ) -> Result<Self, ConditionError> {
        Converter { formula, translate, size: 0 }.convert_node(node, is_negated)
    }

    /// All its atoms, from left to right.
    pub fn collect_atoms(&self) -> Vec<&Arc<Atom>> {
        match self {
            Self::Atom(atom) => vec![atom],
            Self::All(operands) | Self::Any(operands) => {
                operands.iter().flat_map(Self::collect_atoms).collect()
            }
        }
    }

    /// Its disjunctive normal form; `None` if that has more than [`MAX_ALTERNATIVES`] conjunctions.
    pub fn to_alternatives(&self) -> Option<Vec<Conjunction>> {
        match self {
            Self::Atom(atom) => Some(vec![vec![atom.clone()]]),
            Self::All(operands) => operands.iter().try_fold(vec![vec![]], |product, operand| {
                conjoin_alternatives(product, &operand.to_alternatives()?)
            }),
            Self::Any(operands) => operands.iter().try_fold(Vec::new(), |mut union, operand| {
                union.extend(operand.to_alternatives()?);
                (union.len() <= MAX_ALTERNATIVES).then_some(union)
            }),
        }
    }
}

/// The alternatives of `left and right`; `None` if there are more than [`MAX_ALTERNATIVES`].
pub(super) fn conjoin_alternatives(
    mut left: Vec<Conjunction>,
    right: &[Conjunction],
) -> Option<Vec<Conjunction>> {
    if let [conjunction] = right {
        left.iter_mut().for_each(|alternative| alternative.extend_from_slice(conjunction));
        return Some(left);
    }
    if left.len() * right.len() > MAX_ALTERNATIVES {
        return None;
    }
    Some(
        left.iter().flat_map(|first| right.iter().map(move |second| [&first[..], second].concat())).collect(),
    )
}

struct Converter<'a> {
    formula: &'a Formula,
    translate: &'a dyn Fn(&Expr) -> Option<Expr>,
    /// The number of operators and operands so far.
    size: usize,
}

impl Converter<'_> {
    fn convert_node(&mut self, node: NodeId, is_negated: bool) -> Result<Condition, ConditionError> {
        self.size += 1;
        if self.size > MAX_FORMULA_SIZE {
            return Err(ConditionError::TooLarge);
        }
        // De Morgan's laws.
        let conjoin = if is_negated { Condition::Any } else { Condition::All };
        let disjoin = if is_negated { Condition::All } else { Condition::Any };
        let formula = self.formula;
        Ok(match formula.nodes()[node] {
            Node::Constant(true) => conjoin(Vec::new()),
            Node::Constant(false) => disjoin(Vec::new()),
            Node::Not(operand) => self.convert_node(operand, !is_negated)?,
            Node::And(ref operands) => conjoin(self.convert_operands(operands, is_negated)?),
            Node::Or(ref operands) => disjoin(self.convert_operands(operands, is_negated)?),
            Node::Implies(premise, conclusion) => disjoin(vec![
                self.convert_node(premise, !is_negated)?,
                self.convert_node(conclusion, is_negated)?,
            ]),
            Node::Iff(left, right) => Condition::Any(vec![
                Condition::All(vec![self.convert_node(left, false)?, self.convert_node(right, is_negated)?]),
                Condition::All(vec![self.convert_node(left, true)?, self.convert_node(right, !is_negated)?]),
            ]),
            Node::Predicate(index) => self.convert_predicate(&formula.predicates()[index], is_negated)?,
            _ => return Err(ConditionError::Temporal),
        })
    }

    fn convert_operands(
        &mut self,
        operands: &[NodeId],
        is_negated: bool,
    ) -> Result<Vec<Condition>, ConditionError> {
        operands.iter().map(|&operand| self.convert_node(operand, is_negated)).collect()
    }

    fn convert_predicate(
        &mut self,
        predicate: &Predicate,
        is_negated: bool,
    ) -> Result<Condition, ConditionError> {
        let translate_side =
            |index: usize| (self.translate)(&predicate.sides[index].value).ok_or(ConditionError::Temporal);
        let greater = translate_side(usize::from(predicate.swapped))?;
        let lesser = translate_side(usize::from(!predicate.swapped))?;
        self.size += greater.terms().len() + lesser.terms().len();

        let strict = (predicate.relation == Relation::Positive) != is_negated;
        let compare = |left: &Expr, right: &Expr| {
            Condition::Atom(Atom::new(left.clone(), right.clone(), strict, &predicate.text))
        };
        Ok(match (predicate.relation, is_negated) {
            (Relation::Zero, false) => {
                Condition::All(vec![compare(&greater, &lesser), compare(&lesser, &greater)])
            }
            (Relation::Zero, true) => {
                Condition::Any(vec![compare(&greater, &lesser), compare(&lesser, &greater)])
            }
            (_, false) => compare(&greater, &lesser),
            (_, true) => compare(&lesser, &greater),
        })
    }
}
