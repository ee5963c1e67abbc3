//! A run's `report.html`.

mod failures;
mod findings;
mod formula_tree;
mod overview;
mod page;
mod partition;
mod section;
mod trace_plots;
mod trace_view;

pub(super) use self::failures::FailureList;
pub use self::overview::{DescribedCommand, RequirementOverview, RunOverview};
pub use self::page::RunReportBuilder;
pub(super) use self::trace_plots::{SignalFigures, TracePlotter};
pub use self::trace_view::TraceView;
