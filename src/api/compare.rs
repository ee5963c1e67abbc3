//! Runs the missing trials of an experiment, and writes its results.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;

use crate::error::{Error, Result, describe_unknown_name};
use crate::experiment::{
    self, Accuracy, Comparison, Experiment, OutdatedTrials, Shard, SnapshotStore, StrategyVariant,
    TrialJournal, TrialSet, competition,
};
use crate::report;
use crate::system::{Interrupt, SystemContext};

/// The options of [`compare`] and [`run_experiment`].
#[derive(Clone, Debug, Default)]
pub struct CompareOptions {
    /// The directory for trials and results. For `NAME.toml` the default is `NAME-results` beside it.
    pub out: Option<PathBuf>,
    /// The number of trials that run at once. The default is one for each core.
    pub jobs: Option<NonZero<usize>>,
    /// Runs only the trials of this shard, and writes no results.
    pub shard: Option<Shard>,
    /// Writes the results of the stored trials, and runs none.
    pub report_only: bool,
    /// Discards the trials of the variants with these labels or strategies, or of all variants if it is empty.
    pub fresh: Option<Vec<String>>,
    /// Accepts stored trials from a build with different source code, which are otherwise an error.
    pub trust_builds: bool,
    /// Accepts stored trials that ran before a change to a file or variable that their system may read.
    pub trust_files: bool,
    /// The path of an ARCH-COMP result file to write the first variant's trials to.
    pub export: Option<PathBuf>,
}

/// A progress event of an experiment.
#[derive(Clone, Copy, Debug)]
pub enum CompareEvent<'a> {
    /// A message for the user.
    Notice(&'a str),
    /// This many trials are about to run.
    Starting(usize),
    /// One trial has finished.
    TrialFinished,
}

/// The result of [`compare`] and [`run_experiment`].
#[derive(Clone, Debug)]
pub struct FinishedExperiment {
    /// The directory of the trials and results.
    pub output_directory: PathBuf,
    /// `None` for a shard, and for an experiment with the table `[accuracy]`.
    pub comparison: Option<Comparison>,
    /// The results of an experiment with the table `[accuracy]`, unless it was interrupted.
    pub accuracy: Option<Accuracy>,
}

/// Loads the experiment file at `path`, runs the trials that its output directory lacks, and writes the results.
pub fn compare(
    path: &Path,
    options: &CompareOptions,
    interrupt: &Interrupt,
    on_event: impl FnMut(CompareEvent),
) -> Result<FinishedExperiment> {
    run_experiment(&Experiment::load(path)?, path, options, interrupt, on_event)
}

/// Like [`compare`], for an `experiment` that has been parsed as the file at `path`.
pub fn run_experiment(
    experiment: &Experiment,
    path: &Path,
    options: &CompareOptions,
    interrupt: &Interrupt,
    mut on_event: impl FnMut(CompareEvent),
) -> Result<FinishedExperiment> {
    let default_directory_name = format!("{}-results", path.file_stem().unwrap_or_default().display());
    let runner = ExperimentRunner {
        options,
        output_directory: options.out.clone().unwrap_or_else(|| path.with_file_name(default_directory_name)),
        thread_count: options.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZero::get),
        context: SystemContext { interrupt: interrupt.clone(), ..SystemContext::default() },
        on_event: &mut on_event,
    };
    runner.run(experiment, path)
}

struct ExperimentRunner<'a> {
    options: &'a CompareOptions,
    output_directory: PathBuf,
    thread_count: usize,
    context: SystemContext,
    on_event: &'a mut dyn FnMut(CompareEvent),
}

impl ExperimentRunner<'_> {
    fn run(mut self, experiment: &Experiment, path: &Path) -> Result<FinishedExperiment> {
        let options = self.options;
        if options.export.is_some() {
            competition::check_exportable(experiment)?;
        }
        for reason in &experiment.skip_reasons {
            (self.on_event)(CompareEvent::Notice(reason));
        }
        let needs_trials = options.shard.is_some() || options.report_only || options.export.is_some();
        if experiment.accuracy.is_some() && needs_trials {
            let message = "[accuracy] keeps no trials, so --shard, --report-only and --export do not apply";
            return Err(Error::file(path, message));
        }
        experiment::claim_directory(&self.output_directory)?;

        let Some(design) = &experiment.accuracy else {
            let comparison = self.compare_variants(experiment.clone())?;
            return Ok(FinishedExperiment {
                output_directory: self.output_directory,
                comparison,
                accuracy: None,
            });
        };
        (self.on_event)(CompareEvent::Starting(experiment.count_trials_per_variant()));
        let on_finished = || (self.on_event)(CompareEvent::TrialFinished);
        let accuracy = Accuracy::measure(experiment, design, self.thread_count, &self.context, on_finished)?;
        self.write_files(accuracy.iter().flat_map(report::comparison::accuracy::render_files))?;
        Ok(FinishedExperiment { output_directory: self.output_directory, comparison: None, accuracy })
    }

    /// Returns `None` for a shard.
    fn compare_variants(&mut self, mut experiment: Experiment) -> Result<Option<Comparison>> {
        let trials = self.complete_trials(&mut experiment)?;
        if self.options.shard.is_some() {
            return Ok(None);
        }
        let comparison = Comparison::new(&experiment, &trials);
        self.write_files(report::comparison::render_files(&experiment, &trials, &comparison))?;
        if let Some(path) = &self.options.export {
            competition::export_trials(path, &experiment, &trials, &experiment.variants[0])?;
        }
        Ok(Some(comparison))
    }

    /// Reads the stored trials and runs the missing ones. Updates the fingerprints of the rows of external systems.
    fn complete_trials(&mut self, experiment: &mut Experiment) -> Result<TrialSet> {
        let options = self.options;
        let journal_directory = self.output_directory.join("journal");
        let mut snapshots = SnapshotStore::open(&journal_directory, experiment)?;
        if let Some(names) = &options.fresh {
            experiment::discard_trials(
                &journal_directory,
                &experiment.rows,
                &select_variants(experiment, names)?,
            )?;
        }
        let shard = options.shard.unwrap_or(Shard::ALL_TRIALS);
        // The lock is acquired before reading, so that no other process adds trials of this shard in between.
        let journal =
            (!options.report_only).then(|| TrialJournal::open(&journal_directory, shard)).transpose()?;
        let mut trials = TrialSet::read(&journal_directory, experiment, &mut snapshots, options.trust_files)?;
        self.check_stored_trials(&trials)?;
        let Some(mut journal) = journal else { return Ok(trials) };

        let missing_trials = experiment::list_missing_trials(experiment, &trials, shard);
        (self.on_event)(CompareEvent::Starting(missing_trials.len()));
        let status = experiment::run_trials(&missing_trials, self.thread_count, &self.context, |trial| {
            journal.append_trial(&trial, snapshots.record_trial(&trial.key)?)?;
            trials.insert(trial);
            (self.on_event)(CompareEvent::TrialFinished);
            Ok(())
        });
        status.and(journal.sync_data()).and(snapshots.record_outputs(self.thread_count))?;
        Ok(trials)
    }

    /// Refuses to add to trials of a changed system or of another build, unless the options accept them.
    fn check_stored_trials(&mut self, trials: &TrialSet) -> Result<()> {
        let options = self.options;
        if let Some(OutdatedTrials { trial_count, first_change }) = &trials.outdated {
            let message = format!("{first_change} since {trial_count} trials were run");
            self.report_mismatch(&message, options.trust_files, "--trust-files")?;
        }
        if trials.other_build_count > 0 {
            let message = format!(
                "{} trials are from a build of falsum whose source differs",
                trials.other_build_count
            );
            // `fresh` names the affected variants, which implies that the others are unaffected.
            self.report_mismatch(
                &message,
                options.trust_builds || options.fresh.is_some(),
                "--trust-builds",
            )?;
        }
        Ok(())
    }

    /// Emits `message` as a notice if the mismatch `is_trusted` or no trial will run. Otherwise it is an error.
    fn report_mismatch(&mut self, message: &str, is_trusted: bool, trust_flag: &str) -> Result<()> {
        if !is_trusted && !self.options.report_only {
            let hint =
                format!("--fresh runs them again; {trust_flag} keeps them, if the change cannot affect them");
            return Err(Error::file(&self.output_directory, format!("{message}. {hint}")));
        }
        (self.on_event)(CompareEvent::Notice(message));
        Ok(())
    }

    fn write_files(&self, files: impl IntoIterator<Item = (&'static str, String)>) -> Result<()> {
        for (name, content) in files {
            let path = self.output_directory.join(name);
            fs::write(&path, content).map_err(Error::io(path))?;
        }
        Ok(())
    }
}

/// Returns the variants whose label or strategy is one of `names`, or all variants if `names` is empty.
fn select_variants<'a>(experiment: &'a Experiment, names: &[String]) -> Result<Vec<&'a StrategyVariant>> {
    let known_names: Vec<&String> =
        experiment.variants.iter().flat_map(|variant| [&variant.label, &variant.strategy]).collect();
    if let Some(name) = names.iter().find(|name| !known_names.contains(name)) {
        return Err(Error::Argument(describe_unknown_name("label", name, known_names)));
    }
    let selected = experiment.variants.iter().filter(|variant| {
        names.is_empty() || names.contains(&variant.label) || names.contains(&variant.strategy)
    });
    Ok(selected.collect())
}
