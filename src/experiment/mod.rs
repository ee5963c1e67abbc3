//! Experiments: every strategy variant runs on every row, once for each seed, and the trials are compared.
//!
//! [`Experiment::load`] validates an experiment file, [`crate::api::run_experiment`] runs the trials that its
//! journal lacks, and [`Comparison`] holds the statistics. `docs/experiments.md` describes the file.

mod accuracy;
mod comparison;
pub mod competition;
mod csv_records;
mod definition;
mod directory;
mod file;
mod journal;
mod key;
mod published;
mod row;
mod row_result;
mod runner;
mod shard;
mod snapshots;
pub mod statistics;
mod trial;
mod trial_set;
mod variant;

pub use self::accuracy::{Accuracy, AccuracyScore, RowAccuracy, ScoreTable};
pub(crate) use self::comparison::SIGNIFICANCE_LEVEL;
pub use self::comparison::{Comparison, OriginalComparison, ToolSummary, VariantSummary};
pub use self::definition::{AccuracyDesign, Additions, Experiment};
pub(crate) use self::directory::claim_directory;
pub(crate) use self::journal::{TrialJournal, discard_trials};
pub use self::published::{OriginalTool, PublishedFigures, PublishedResults};
pub use self::row::ExperimentRow;
pub use self::row_result::{CellStatistics, RowResult, SignificanceTest};
pub(crate) use self::runner::{list_missing_trials, run_trials};
pub use self::shard::{ParseShardError, Shard};
pub(crate) use self::snapshots::SnapshotStore;
pub use self::trial::{RequirementOutcome, Trial};
pub(crate) use self::trial_set::OutdatedTrials;
pub use self::trial_set::TrialSet;
pub use self::variant::StrategyVariant;
