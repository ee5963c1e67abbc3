//! Linear inequalities over bounded unknowns, joined by `and` and `or`.

use std::rc::Rc;

use falsum_stl::expr::Affine;

/// Rounding errors stay below this fraction of the magnitude of a sum's terms.
pub(super) const MAX_ROUNDING_ERROR: f64 = 1e-14;

/// A closed inequality holds if it fails by less than this.
const CLOSED_TOLERANCE: f64 = 1e-12;

/// An initial value, a duration or the like, scaled to about 1. Its lower bound is 0.
#[derive(Clone)]
pub(super) struct PathVariable {
    pub upper_bound: f64,
    /// A further upper bound, in terms of earlier variables.
    pub dependent_bound: Option<Rc<Affine>>,
}

/// `margin >= 0`, or `margin > 0` if it is strict. Its greatest weight is about 1.
#[derive(Clone)]
pub(super) struct Inequality {
    pub margin: Affine,
    pub strict: bool,
}

/// A condition on the variables of a path.
#[derive(Clone)]
pub(super) enum PathConstraint {
    Inequality(Inequality),
    /// Holds, but by no more than a rounding error.
    Marginal,
    All(Vec<PathConstraint>),
    Any(Vec<PathConstraint>),
}

/// The value of a margin, and the sum of the absolute values of its terms.
#[derive(Clone, Copy)]
pub(super) struct MarginValue {
    pub value: f64,
    pub magnitude: f64,
}

impl Inequality {
    pub fn evaluate_at(&self, point: &[f64]) -> MarginValue {
        self.sum_terms(|variable, weight| weight * point[variable])
    }

    /// The margin where `select` picks each term from its values at the variable's two bounds.
    fn evaluate_extreme(&self, variables: &[PathVariable], select: fn(f64, f64) -> f64) -> MarginValue {
        self.sum_terms(|variable, weight| select(0.0, weight * variables[variable].upper_bound))
    }

    fn sum_terms(&self, compute_term: impl Fn(usize, f64) -> f64) -> MarginValue {
        let mut sum = MarginValue { value: self.margin.constant, magnitude: self.margin.constant.abs() };
        for &(variable, weight) in &self.margin.weights {
            let term = compute_term(variable, weight);
            sum.value += term;
            sum.magnitude += term.abs();
        }
        sum
    }

    /// A strict inequality must hold by more than a rounding error, and a closed one may fail by one.
    fn accepts(&self, margin: MarginValue) -> bool {
        let rounding_error = MAX_ROUNDING_ERROR * margin.magnitude;
        if self.strict {
            margin.value > rounding_error
        } else {
            margin.value >= -rounding_error.max(CLOSED_TOLERANCE)
        }
    }
}

impl PathConstraint {
    pub fn from_bool(holds: bool) -> Self {
        if holds { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }

    /// `margin >= 0` or `margin > 0`; a constant if the bounds of the `variables` decide it.
    pub fn from_margin(margin: &Affine, strict: bool, variables: &[PathVariable]) -> Self {
        let max_weight = margin.weights.iter().map(|(_, weight)| weight.abs()).fold(0.0, f64::max);
        if max_weight == 0.0 {
            return Self::from_bool(margin.constant > 0.0 || margin.constant == 0.0 && !strict);
        }
        // Scaling by a power of two is exact.
        let inequality =
            Inequality { margin: scale_affine((-max_weight.log2().ceil()).exp2(), margin), strict };
        let maximum = inequality.evaluate_extreme(variables, f64::max);
        let is_satisfiable = if strict { maximum.value > 0.0 } else { inequality.accepts(maximum) };
        if !is_satisfiable || inequality.accepts(inequality.evaluate_extreme(variables, f64::min)) {
            return Self::from_bool(is_satisfiable);
        }
        Self::Inequality(inequality)
    }

    /// The conjunction of the `operands`, flattened and with constants folded.
    pub fn conjoin(operands: impl IntoIterator<Item = Self>) -> Self {
        let mut conjuncts = Vec::new();
        for operand in operands {
            match operand {
                Self::All(nested) => conjuncts.extend(nested),
                _ if operand.is_false() => return operand,
                _ => conjuncts.push(operand),
            }
        }
        if conjuncts.len() == 1 { conjuncts.remove(0) } else { Self::All(conjuncts) }
    }

    /// The disjunction of the `operands`, flattened and with constants folded.
    pub fn disjoin(operands: impl IntoIterator<Item = Self>) -> Self {
        let mut disjuncts = Vec::new();
        for operand in operands {
            match operand {
                Self::Any(nested) => disjuncts.extend(nested),
                _ if operand.is_true() => return operand,
                _ => disjuncts.push(operand),
            }
        }
        if disjuncts.len() == 1 { disjuncts.remove(0) } else { Self::Any(disjuncts) }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::All(operands) if operands.is_empty())
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Self::Any(operands) if operands.is_empty())
    }

    /// Whether it holds at `point`, and not just marginally.
    pub fn holds_at(&self, point: &[f64]) -> bool {
        match self {
            Self::Inequality(inequality) => inequality.accepts(inequality.evaluate_at(point)),
            Self::Marginal => false,
            Self::All(operands) => operands.iter().all(|operand| operand.holds_at(point)),
            Self::Any(operands) => operands.iter().any(|operand| operand.holds_at(point)),
        }
    }

    /// The value of `variable`, if the conjuncts on it alone leave it only one.
    pub fn find_forced_value(&self, variable: usize) -> Option<f64> {
        let conjuncts =
            if let Self::All(operands) = self { &operands[..] } else { std::slice::from_ref(self) };
        let mut lower_bound = 0.0f64;
        let mut upper_bound = f64::INFINITY;
        for conjunct in conjuncts {
            if let Self::Inequality(Inequality { margin, .. }) = conjunct
                && let [(only_variable, weight)] = margin.weights[..]
                && only_variable == variable
            {
                let bound = -margin.constant / weight;
                if weight > 0.0 {
                    lower_bound = lower_bound.max(bound);
                } else {
                    upper_bound = upper_bound.min(bound);
                }
            }
        }
        (lower_bound >= upper_bound).then_some(lower_bound)
    }
}

pub(super) fn scale_affine(factor: f64, affine: &Affine) -> Affine {
    Affine::default().add_scaled(factor, affine)
}
