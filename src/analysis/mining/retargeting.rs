//! Wraps an inner `Strategy` and retargets it at the tightest values that no trace has violated.
//!
//! To retarget, a new inner strategy is created and all samples are replayed to it. Replays have a quota, so that
//! their cost stays linear in the number of simulations. In between, the inner strategy keeps its previous target.

use std::convert::Infallible;
use std::sync::Arc;

use rand::seq::IndexedRandom;

use super::family::FormulaFamily;
use super::line::{MiningLine, compute_front};
use crate::error::Result;
use crate::history::{History, Sample};
use crate::problem::Task;
use crate::signal::Trace;
use crate::stl::Formula;
use crate::strategy::{Custom, Options, Rng, Round, Strategy, create_round_rng, custom};

/// The number of samples that may be replayed in total is the initial quota plus so many for each sample.
const INITIAL_REPLAY_QUOTA: usize = 300;
const REPLAY_QUOTA_PER_SAMPLE: usize = 8;

/// The maximum number of lines that are targeted at a time.
const MAX_TARGET_LINES: usize = 24;

/// Complete traces are stored up to this total number of values. Later ones are replayed on the history's grid.
const MAX_STORED_VALUES: usize = 32 << 20;

/// A retargeting replacement for the strategy `strategy_name`, which may be one of the `custom_strategies`. It calls
/// `on_progress` with the lines after each trace that violates a target.
pub fn create_retargeting_strategy(
    family: &FormulaFamily,
    strategy_name: &str,
    custom_strategies: &[Custom],
    on_progress: impl Fn(&[MiningLine]) + Send + Sync + 'static,
) -> Custom {
    let config = Arc::new(RetargetingConfig {
        family: family.clone(),
        strategy_name: strategy_name.into(),
        custom_strategies: custom_strategies.into(),
        on_progress: Box::new(on_progress),
    });
    Custom::new(strategy_name, move |options, history| {
        let lines = config.family.create_lines();
        let inner = config.create_inner_search(options, history, &lines, &mut create_round_rng(0, 0))?;
        Ok(Box::new(RetargetingStrategy {
            config: config.clone(),
            options: options.clone(),
            lines,
            inner,
            traces: Vec::new(),
            observed_value_count: 0,
            is_target_stale: false,
            replayed_sample_count: 0,
        }))
    })
}

type LineCallback = dyn Fn(&[MiningLine]) + Send + Sync;

struct RetargetingConfig {
    family: FormulaFamily,
    strategy_name: String,
    custom_strategies: Vec<Custom>,
    on_progress: Box<LineCallback>,
}

impl RetargetingConfig {
    /// A search, without samples, whose requirements are the formulas at the points of a random subset of `lines`.
    fn create_inner_search(
        &self,
        options: &Options,
        history: &History,
        lines: &[MiningLine],
        rng: &mut Rng,
    ) -> Result<InnerSearch> {
        let target_lines = lines.sample(rng, MAX_TARGET_LINES);
        let requirements: Vec<_> =
            target_lines.flat_map(|line| self.family.instantiate_formulas(&line.point)).collect();
        let template_count = self.family.templates.len();
        let fitnesses = (0..requirements.len())
            .filter_map(|index| Some((index, history.task.fitnesses.get(&(index % template_count))?.clone())))
            .collect();
        let task = Task { requirements, fitnesses, ..Task::clone(&history.task) };
        let history = History { time_shift: history.time_shift, ..History::new(Arc::new(task)) };
        let strategy =
            custom::create_strategy(&self.custom_strategies, &self.strategy_name, options, &history)?;
        Ok(InnerSearch { strategy, history })
    }
}

/// The inner strategy, and the samples with their robustness for its targets.
struct InnerSearch {
    strategy: Box<dyn Strategy>,
    history: History,
}

impl InnerSearch {
    fn observe_sample(&mut self, sample: &Sample, trace: Option<&Trace>) {
        let compute_objective = |formula: &Formula| {
            let trace = trace?;
            Some(self.history.compute_objective(formula, trace, formula.judge(trace).ok()?))
        };
        let requirements = self.history.task.requirements.iter();
        let robustness =
            requirements.map(|formula| compute_objective(formula).unwrap_or(f64::INFINITY)).collect();
        self.history.samples.push(Sample { robustness, ..sample.clone() });
        self.strategy.observe(&self.history, trace);
    }
}

struct RetargetingStrategy {
    config: Arc<RetargetingConfig>,
    options: Options,
    lines: Vec<MiningLine>,
    inner: InnerSearch,
    /// For each sample, its complete trace if that is stored.
    traces: Vec<Option<Trace>>,
    /// The total size of all traces so far, stored or not.
    observed_value_count: usize,
    is_target_stale: bool,
    replayed_sample_count: usize,
}

impl RetargetingStrategy {
    /// The Pareto front of the stored traces of verified samples.
    fn compute_stored_front(&self, history: &History) -> Vec<MiningLine> {
        let family = &self.config.family;
        let replay_traces = |lines: &mut [MiningLine]| {
            for (sample_index, (sample, trace)) in history.samples.iter().zip(&self.traces).enumerate() {
                let Some(trace) = trace.as_ref().filter(|_| sample.is_verified) else { continue };
                for line in lines.iter_mut() {
                    line.observe_trace(family, sample_index, trace);
                }
            }
            Ok::<_, Infallible>(())
        };
        let Ok(front_lines) = compute_front(family, self.lines.clone(), replay_traces);
        front_lines
    }

    fn replace_inner_search(&mut self, history: &History, rng: &mut Rng) {
        let front_lines = self.compute_stored_front(history);
        // The same options were accepted at the start. If no line is left, the previous target is kept.
        let Ok(mut inner) = self.config.create_inner_search(&self.options, history, &front_lines, rng) else {
            return;
        };
        if inner.history.task.requirements.is_empty() {
            return;
        }
        for (sample, stored_trace) in history.samples.iter().zip(&self.traces) {
            match stored_trace {
                Some(trace) => inner.observe_sample(sample, Some(trace)),
                None => inner.observe_sample(sample, build_grid_trace(history, sample).as_ref()),
            }
        }
        self.replayed_sample_count += self.traces.len();
        self.inner = inner;
        // If lines were left out, the next retargeting draws another subset.
        self.is_target_stale = front_lines.len() > MAX_TARGET_LINES;
    }
}

fn build_grid_trace(history: &History, sample: &Sample) -> Option<Trace> {
    let columns = sample.trace.as_ref()?.columns.clone();
    Trace::new(history.grid.time.clone(), history.task.iter_signal_names().zip(columns)).ok()
}

impl Strategy for RetargetingStrategy {
    fn observe(&mut self, history: &History, trace: Option<&Trace>) {
        let sample_index = self.traces.len();
        let sample = &history.samples[sample_index];
        self.inner.observe_sample(sample, trace);
        let mut violates_target = false;
        if let Some(trace) = trace {
            if sample.is_verified {
                // The targeted points may be tighter than those of the lines.
                violates_target =
                    self.inner.history.samples[sample_index].robustness.iter().any(|&value| value < 0.0);
                for line in &mut self.lines {
                    violates_target |= line.observe_trace(&self.config.family, sample_index, trace);
                }
            }
            self.observed_value_count += trace.time().len() * (1 + trace.columns().len());
        }
        if violates_target {
            self.is_target_stale = true;
            (self.config.on_progress)(&self.lines);
        }
        let has_capacity = self.observed_value_count <= MAX_STORED_VALUES;
        self.traces
            .push(trace.filter(|trace| violates_target || trace.is_truncated() || has_capacity).cloned());
    }

    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        let sample_count = self.traces.len();
        let replay_quota = INITIAL_REPLAY_QUOTA + REPLAY_QUOTA_PER_SAMPLE * sample_count;
        if self.is_target_stale && self.replayed_sample_count + sample_count <= replay_quota {
            self.replace_inner_search(round.history, &mut round.rng);
        }
        let InnerSearch { strategy, history } = &mut self.inner;
        let requirement = (sample_count + round.pending.len()) % history.task.requirements.len();
        let mut inner_round = Round { history, requirement, rng: round.rng.clone(), ..*round };
        let decisions = strategy.propose(&mut inner_round);
        round.rng = inner_round.rng;
        decisions
    }
}
