//! Requirements as monotone functions of their unknowns.

use indexmap::IndexMap;

use super::unknown::{Unknown, UnknownAxis};
use crate::signal::{Range, Space, Trace};
use crate::stl::{Formula, FormulaTemplate, Monotonicity, Verdict};

pub(super) const MAX_UNKNOWNS: usize = 4;

/// Why requirements have no tightest values.
#[derive(Debug, thiserror::Error)]
pub enum FamilyError {
    #[error("mining takes 1 to {MAX_UNKNOWNS} unknowns, got {count}")]
    UnknownCount { count: usize },
    #[error("the unknown `{name}` is given twice")]
    DuplicateUnknown { name: String },
    #[error("the range of `{name}` must be finite, with the lower end first, got {low}..{high}")]
    InvalidRange { name: String, low: f64, high: f64 },
    #[error("no requirement that is mined depends on `{name}`")]
    UnusedUnknown { name: String },
    #[error(
        "the formula is not monotone in `{name}`, so no value is the tightest: in {subformula}, raising it may \
         make the requirement easier or harder. That is so in `==` and `<->`, in a part that is also used negated, \
         and beside a factor that may change its sign (`abs` settles a sign). Under `sqrt` or `log` it cannot be \
         told; move the unknown to the other side"
    )]
    NonMonotoneSubformula { name: String, subformula: String },
    #[error(
        "the formula is not monotone in `{name}`, so no value is the tightest: raising it makes the requirement \
         easier in {loosened}, and harder in {tightened}. Give each its own unknown"
    )]
    OppositeDirections { name: String, loosened: String, tightened: String },
    #[error("in `{requirement}` at {point}, {reason}")]
    InvalidFormula { requirement: String, point: String, reason: String },
}

/// Requirements that are all monotone in each unknown, in the same direction. A point has one value for each axis.
#[derive(Clone, Debug)]
pub struct FormulaFamily {
    /// The requirements, by name.
    pub templates: IndexMap<String, FormulaTemplate>,
    /// One for each unknown.
    pub axes: Vec<UnknownAxis>,
}

impl FormulaFamily {
    /// The family of those `templates` that depend on one of the `unknowns`.
    pub fn new(
        mut templates: IndexMap<String, FormulaTemplate>,
        unknowns: &[Unknown],
        space: &Space,
    ) -> Result<Self, FamilyError> {
        if !(1..=MAX_UNKNOWNS).contains(&unknowns.len()) {
            return Err(FamilyError::UnknownCount { count: unknowns.len() });
        }
        let find_range = |name: &str| {
            let mut ranges =
                unknowns.iter().map(|unknown| (&unknown.name, unknown.range)).chain(space.iter_ranges());
            ranges.find(|(other, _)| *other == name).map(|(_, range)| range)
        };
        let mut axes = Vec::<UnknownAxis>::new();
        for unknown in unknowns {
            if axes.iter().any(|axis| axis.name == unknown.name) {
                return Err(FamilyError::DuplicateUnknown { name: unknown.name.clone() });
            }
            check_range(unknown)?;
            let monotonicities =
                templates.values().map(|template| template.analyze_monotonicity(&unknown.name, find_range));
            axes.push(create_axis(
                unknown,
                monotonicities.fold(Monotonicity::default(), Monotonicity::union),
            )?);
        }
        templates.retain(|_, template| {
            let mut monotonicities =
                axes.iter().map(|axis| template.analyze_monotonicity(&axis.name, find_range));
            monotonicities.any(|monotonicity| {
                monotonicity.loosened_subformula.is_some() || monotonicity.tightened_subformula.is_some()
            })
        });
        let family = Self { templates, axes };
        family.check_corners()?;
        Ok(family)
    }

    /// Checks that each template can be instantiated at each corner of the unknowns' ranges.
    fn check_corners(&self) -> Result<(), FamilyError> {
        for corner in self.generate_grid(self.axes.len(), 2) {
            for (name, template) in &self.templates {
                template.instantiate(&corner).map_err(|reason| FamilyError::InvalidFormula {
                    requirement: name.clone(),
                    point: self.format_point(&corner),
                    reason: reason.to_string(),
                })?;
            }
        }
        Ok(())
    }

    /// `point` as text, such as `a = 1, b = 2`.
    pub fn format_point(&self, point: &[f64]) -> String {
        let assignments = self.axes.iter().zip(point).map(|(axis, value)| format!("{} = {value}", axis.name));
        assignments.collect::<Vec<_>>().join(", ")
    }

    /// The point at which the requirements are easiest to satisfy.
    pub fn get_loosest_point(&self) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.loosest).collect()
    }

    /// The requirements at `point`.
    pub fn instantiate_formulas(&self, point: &[f64]) -> impl Iterator<Item = Formula> {
        self.templates.values().filter_map(|template| template.instantiate(point).ok())
    }

    /// The index of the first requirement that `trace` violates at `point`, or that is undefined there. If even the
    /// loosest formulas are undefined on `trace`, its simulation has failed, and only a violation counts.
    pub(super) fn find_violated_requirement(&self, point: &[f64], trace: &Trace) -> Option<usize> {
        let is_violated = |formula: Formula| match formula.judge(trace) {
            Ok(evaluation) => evaluation.verdict == Verdict::Violated,
            Err(_) => self
                .instantiate_formulas(&self.get_loosest_point())
                .all(|loosest| loosest.judge(trace).is_ok()),
        };
        self.templates.values().position(|template| template.instantiate(point).is_ok_and(is_violated))
    }

    /// The points with `value_count` values on each of the first `axis_count` axes, and the tightest on the others.
    pub(super) fn generate_grid(&self, axis_count: usize, value_count: usize) -> Vec<Vec<f64>> {
        let mut points = vec![self.axes.iter().map(|axis| axis.tightest).collect::<Vec<_>>()];
        for (axis_index, axis) in self.axes.iter().enumerate().take(axis_count) {
            for mut point in std::mem::take(&mut points) {
                for value_index in 0..value_count {
                    point[axis_index] = axis.get_grid_value(value_index, value_count);
                    points.push(point.clone());
                }
            }
        }
        points
    }
}

fn check_range(unknown: &Unknown) -> Result<(), FamilyError> {
    let Range { low, high } = unknown.range;
    if low < high && (high - low).is_finite() {
        return Ok(());
    }
    Err(FamilyError::InvalidRange { name: unknown.name.clone(), low, high })
}

fn create_axis(unknown: &Unknown, monotonicity: Monotonicity) -> Result<UnknownAxis, FamilyError> {
    let name = unknown.name.clone();
    let Range { low, high } = unknown.range;
    match (monotonicity.loosened_subformula, monotonicity.tightened_subformula) {
        (Some(_), None) => Ok(UnknownAxis { name, tightest: low, loosest: high }),
        (None, Some(_)) => Ok(UnknownAxis { name, tightest: high, loosest: low }),
        (None, None) => Err(FamilyError::UnusedUnknown { name }),
        (Some(loosened), Some(tightened)) if loosened == tightened => {
            Err(FamilyError::NonMonotoneSubformula { name, subformula: loosened })
        }
        (Some(loosened), Some(tightened)) => {
            Err(FamilyError::OppositeDirections { name, loosened, tightened })
        }
    }
}
