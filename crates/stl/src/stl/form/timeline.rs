//! The windows of a requirement form on a time axis. A nested window is shown for one instant of its parent.

use serde::Serialize;

use super::fields::FormValidationError;
use super::requirement::{FormKind, RequirementForm};
use crate::stl::formula::Interval;

/// The example instant of a window lies at this fraction of its visible length.
const EXAMPLE_INSTANT_FRACTION: f64 = 0.4;

/// One window on the editor's time axis. Its times are in seconds from the start of the trace.
#[derive(Clone, Debug, Serialize)]
pub struct TimelineRow {
    /// The words that connect it to the previous row, such as `then`.
    role: String,
    #[serde(rename = "shade")]
    quantifier: WindowQuantifier,
    /// What must hold in the window, unless the following rows show that.
    condition: Option<String>,
    depth: usize,
    /// The instant to which the window is relative.
    origin: f64,
    from: f64,
    /// Infinite if the window extends to the end of the trace.
    to: f64,
    /// The example instant for which the nested rows are shown.
    instant: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum WindowQuantifier {
    Always,
    Sometime,
    Instant,
}

/// Where a part of the form is evaluated.
#[derive(Clone, Copy)]
struct TimelineAnchor {
    time: f64,
    depth: usize,
}

impl RequirementForm {
    /// The rows of a time axis that ends at `end_time`.
    pub fn build_timeline(&self, end_time: f64) -> Result<Vec<TimelineRow>, FormValidationError> {
        let mut builder = TimelineRowBuilder { rows: Vec::new(), end_time };
        builder.add_part(self, TimelineAnchor { time: 0.0, depth: 0 }, "")?;
        Ok(builder.rows)
    }
}

struct TimelineRowBuilder {
    rows: Vec<TimelineRow>,
    end_time: f64,
}

impl TimelineRowBuilder {
    fn add_part(
        &mut self,
        part: &RequirementForm,
        anchor: TimelineAnchor,
        role: &str,
    ) -> Result<(), FormValidationError> {
        use WindowQuantifier::{Always, Instant, Sometime};
        let first_operand = part.parts.first();
        match part.kind {
            FormKind::Condition => {
                self.add_window(anchor, Instant, Interval::closed(0.0, 0.0), role, Some(part))?;
            }
            FormKind::Always => {
                self.add_window(anchor, Always, part.parse_window()?, role, first_operand)?;
            }
            FormKind::AtLeastOnce => {
                self.add_window(anchor, Sometime, part.parse_window()?, role, first_operand)?;
            }
            FormKind::EventuallyAlways => {
                let inner_anchor = self.add_window(anchor, Sometime, part.parse_window()?, role, None)?;
                self.add_window(inner_anchor, Always, part.parse_inner_window()?, "", first_operand)?;
            }
            FormKind::Repeatedly => {
                let inner_anchor = self.add_window(anchor, Always, part.parse_window()?, role, None)?;
                self.add_window(inner_anchor, Sometime, part.parse_inner_window()?, "", first_operand)?;
            }
            FormKind::Until => {
                let goal_row_index = self.rows.len();
                let goal_time =
                    self.add_window(anchor, Sometime, part.parse_window()?, role, part.parts.last())?.time;
                self.rows[goal_row_index].instant = Some(goal_time);
                let before_goal = Interval::closed(0.0, goal_time - anchor.time);
                self.add_window(anchor, Always, before_goal, "and until then", first_operand)?;
            }
            FormKind::And => self.add_operands(part, anchor, role, "and")?,
            FormKind::If => self.add_operands(part, anchor, format!("{role} if").trim(), "then")?,
        }
        Ok(())
    }

    fn add_operands(
        &mut self,
        part: &RequirementForm,
        anchor: TimelineAnchor,
        first_role: &str,
        later_role: &str,
    ) -> Result<(), FormValidationError> {
        for (index, operand) in part.parts.iter().enumerate() {
            self.add_part(operand, anchor, if index == 0 { first_role } else { later_role })?;
        }
        Ok(())
    }

    /// Adds the row of `window` and the rows of its `content`. Returns the anchor at its example instant.
    fn add_window(
        &mut self,
        anchor: TimelineAnchor,
        quantifier: WindowQuantifier,
        window: Interval,
        role: &str,
        content: Option<&RequirementForm>,
    ) -> Result<TimelineAnchor, FormValidationError> {
        let from = anchor.time + window.lower;
        let to = anchor.time + window.upper;
        let example_time = from + EXAMPLE_INSTANT_FRACTION * (to.min(self.end_time) - from).max(0.0);
        let inner_anchor = TimelineAnchor { time: example_time, depth: anchor.depth + 1 };
        let condition = content
            .filter(|part| part.kind == FormKind::Condition)
            .map(RequirementForm::format_condition)
            .transpose()?;
        let has_nested_rows = condition.is_none();
        self.rows.push(TimelineRow {
            role: role.into(),
            quantifier,
            condition,
            depth: anchor.depth,
            origin: anchor.time,
            from,
            to,
            instant: has_nested_rows.then_some(example_time),
        });
        if has_nested_rows && let Some(part) = content {
            self.add_part(part, inner_anchor, "")?;
        }
        Ok(inner_anchor)
    }
}
