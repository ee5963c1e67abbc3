//! The top level of an experiment file.

use std::path::Path;

use super::accuracy::read_accuracy_design;
use super::rows::RowReader;
use super::settings::TrialSettings;
use super::values::{MAX_TRIALS, read_name};
use super::variants::read_variants;
use crate::error::{Error, Result};
use crate::experiment::definition::{Additions, Experiment};
use crate::experiment::published::PublishedResults;
use crate::problem::Document;

const ROOT_KEYS: &[&str] = &["title", "problems", "strategies", "published", "accuracy"];

impl Experiment {
    /// Reads and validates the experiment file at `path`.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &Document::read_text(path)?, &Additions::default())
    }

    /// Parses and validates `text` as if it were the file at `path`, which need not exist.
    pub fn parse(path: &Path, text: &str, additions: &Additions) -> Result<Self> {
        let document = Document::parse(&path.display().to_string(), text)?;
        let root = document.root();
        if root.get("system").is_some() {
            let message = "this is a problem file; list it under `problems` in an experiment file";
            return Err(Error::file(path, message));
        }
        root.validate_keys(&[ROOT_KEYS, TrialSettings::KEYS].concat())?;

        let directory = path.parent().unwrap_or(path);
        let defaults = TrialSettings::default().apply_overrides(&root)?;
        let mut row_reader = RowReader::new(directory, &additions.problems, defaults);
        let rows = row_reader.read_rows(&root.get_required("problems")?)?;
        let variants = read_variants(&root.get_required("strategies")?, &rows, &additions.strategies)?;
        let published =
            root.read_optional("published", |table| PublishedResults::read(table, directory, &variants))?;
        let experiment = Self {
            title: read_name(&root, "title", path)?,
            rows,
            variants,
            published: published.unwrap_or_default(),
            accuracy: root.read_optional("accuracy", |table| read_accuracy_design(table, &root))?,
            skip_reasons: row_reader.skip_reasons,
        };
        let trial_count = experiment.count_trials();
        if trial_count > MAX_TRIALS {
            return Err(Error::file(path, format!("{trial_count} trials; the limit is {MAX_TRIALS}")));
        }
        Ok(experiment)
    }
}
