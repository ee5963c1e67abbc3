//! Creates a run. Its manifest is written last, so a run that has one is complete.

use std::path::{self, Path};
use std::slice;

use super::error::validate_options;
use super::import::import_history;
use super::recorder::Recorder;
use super::state::Session;
use crate::api::control::Control;
use crate::api::options::RunOptions;
use crate::engine::Search;
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::run_directory::{Manifest, RunDirectory, Study, SystemJournal, SystemTracker, layout};

impl Session {
    /// Creates a run that searches for violations.
    pub fn create(problem: &Problem, options: &RunOptions, control: &Control) -> Result<Self> {
        Self::create_with_study(problem, None, &[], options, control)
    }

    /// Creates a run with this `study`. `sides` are the two problems of `conform`, and otherwise empty.
    pub fn create_with_study(
        problem: &Problem,
        study: Option<Study>,
        sides: &[Problem],
        options: &RunOptions,
        control: &Control,
    ) -> Result<Self> {
        let task = problem.create_task(&options.requirements)?;
        let mut manifest =
            Manifest::new(problem, &options.requirements, options.settings.clone(), options.jobs)?;
        manifest.study = study;
        validate_options(&manifest)?;
        let search = Search::with_custom_strategies(&control.strategies, task, manifest.settings.clone())?;

        let problem_name = Path::new(&problem.origin).file_stem().unwrap_or_default().to_string_lossy();
        let (mut directory, journal) = match &options.out {
            Some(path) => RunDirectory::create(path)?,
            None => RunDirectory::create_numbered(&problem_name)?,
        };
        let systems = if sides.is_empty() { slice::from_ref(problem) } else { sides };
        // A function may change the working directory.
        if systems.iter().any(|system| system.get_function().is_some()) {
            directory.path = path::absolute(&directory.path).map_err(Error::io(&directory.path))?;
        }
        let tracker = SystemTracker::open(&directory, systems.to_vec())?;
        let progress = control.progress.clone();
        let recorder = Recorder::new(directory.clone(), journal, tracker, progress, &manifest, search.task());
        let mut session = Self { problem: problem.clone(), manifest, search, recorder };
        session.write_initial_files(sides, options).inspect_err(|_| directory.discard())?;
        Ok(session)
    }

    fn write_initial_files(&mut self, sides: &[Problem], options: &RunOptions) -> Result<()> {
        let directory = self.recorder.directory.clone();
        directory.write_text(layout::PROBLEM, &self.problem.text)?;
        for (side, problem) in sides.iter().enumerate() {
            SystemJournal::create(&directory, side, problem)?;
        }
        import_history(self, &options.history, options.trust_files)?;
        self.recorder.tracker.reset()?;
        self.recorder.journal.sync()?;
        self.manifest.write(&directory)?;
        directory.complete_creation()
    }
}
