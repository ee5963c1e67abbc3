//! The public interface of the online monitor.

use super::error::OnlineError;
use super::pipeline::Pipeline;
use super::samples::SampleBuffer;
use crate::signal::{TraceError, check_signal};
use crate::stl::evaluation::{Evaluation, MonitorError};
use crate::stl::formula::Formula;
use crate::stl::plan::Plan;
use crate::stl::profile::{TimeProfile, is_one_step};

/// Old values are dropped each time their number has doubled, but not before this many new samples.
const MIN_CLEANUP_INTERVAL: usize = 128;

/// Evaluates a formula on a stream, in memory that is bounded by the formula's windows.
///
/// [`Online::push`] returns the evaluation of each sample once no later sample can change it, and
/// [`Online::finish`] returns the rest, with the verdict on the whole stream.
///
/// ```
/// use falsum_stl::stl::{Formula, Online, Scope, Verdict};
///
/// let formula = Formula::parse("always ((x > 5) -> eventually[0,1] (x < 5))", &Scope::of_signals(["x"]))?;
/// let mut monitor = Online::new(&formula)?;
/// assert_eq!(monitor.push(0.0, &[9.0])?.count(), 0);
/// assert_eq!(monitor.push(1.0, &[7.0])?.count(), 0);
///
/// // This sample is past the window of the first.
/// let (time, evaluation) = monitor.push(2.0, &[1.0])?.next().unwrap();
/// assert_eq!((time, evaluation.robustness()), (0.0, -2.0));
/// assert_eq!(monitor.finish()?.judgement?.verdict, Verdict::Violated);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Online {
    formula: Formula,
    profile: TimeProfile,
    samples: SampleBuffer,
    /// It runs in discrete time while the stream is aligned with the formula; see [`TimeProfile`].
    pipeline: Pipeline,
    /// If discrete and continuous time can differ on an aligned stream, the pipeline in continuous time that
    /// replaces `pipeline` at the first sample that is not aligned.
    standby_pipeline: Option<Pipeline>,
    /// The step of an aligned stream with at least two samples.
    step: Option<f64>,
    /// The number of samples whose evaluation has been returned.
    reported_count: usize,
    /// The number of samples in the stream at which old values are dropped next.
    cleanup_sample_count: usize,
    /// An error after which the pipelines cannot continue.
    fatal_error: Option<OnlineError>,
}

/// The results at the end of a stream.
pub struct StreamSummary {
    /// The time and evaluation of each sample that [`Online::push`] has not returned.
    pub pending_evaluations: Vec<(f64, Evaluation)>,
    /// The result of [`Formula::judge`] on the whole stream.
    pub judgement: Result<Evaluation, MonitorError>,
    /// The seconds from the first sample to the last.
    pub duration: f64,
    /// The indices of the triggers that never held.
    pub idle_triggers: Vec<usize>,
}

impl Online {
    /// A monitor of `formula`, which must have no unbounded future operator inside another temporal operator.
    pub fn new(formula: &Formula) -> Result<Self, OnlineError> {
        let plan = Plan::from_node(formula, formula.root);
        let profile = TimeProfile::new(formula, &plan.steps);
        let pipeline = Pipeline::new(formula, &plan)?;
        let mut standby_pipeline = (!profile.is_right_continuous).then(|| pipeline.clone());
        if let Some(standby) = &mut standby_pipeline {
            standby.is_discrete = false;
        }
        Ok(Self {
            formula: formula.clone(),
            samples: SampleBuffer::new(formula.readings.len(), profile.tolerance_distance),
            profile,
            pipeline,
            standby_pipeline,
            step: None,
            reported_count: 0,
            cleanup_sample_count: MIN_CLEANUP_INTERVAL,
            fatal_error: None,
        })
    }

    /// The monitored formula.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// Adds a sample, with one of `values` for each of [`Formula::readings`]. Returns the time and evaluation of
    /// each sample that this one completes, in order. An invalid sample is refused, and changes nothing.
    ///
    /// The evaluations are those of [`Formula::evaluate_signal`], except that an outermost operator with no upper
    /// bound ranges from the first sample to the one in question. Those returned while the stream is evenly spaced
    /// are for an evenly spaced trace.
    pub fn push(
        &mut self,
        time: f64,
        values: &[f64],
    ) -> Result<impl Iterator<Item = (f64, Evaluation)> + use<'_>, OnlineError> {
        assert_eq!(
            values.len(),
            self.formula.readings.len(),
            "`values` must have one value for each signal reference"
        );
        self.check_sample(time, values)?;
        if self.samples.sample_count() >= self.cleanup_sample_count {
            self.drop_unneeded_values()?;
        }
        if self.pipeline.is_discrete && !self.profile.is_exact_at_samples {
            self.track_alignment(time);
        }
        self.samples.push(time, values);
        self.update_pipelines()?;
        let results = self.pipeline.get_results(self.reported_count);
        self.reported_count += results.len();
        Ok(results)
    }

    /// Ends the stream, which must have a sample. For the verdict so far, call this on a clone.
    pub fn finish(mut self) -> Result<StreamSummary, OnlineError> {
        self.standby_pipeline = None;
        self.end_stream()
    }

    /// Like [`Online::finish`], for a stream that was stopped early: the signals continue with unknown values, even
    /// for an operator with no upper bound.
    pub fn finish_truncated(mut self) -> Result<StreamSummary, OnlineError> {
        self.samples.is_truncated = true;
        self.end_stream()
    }

    fn end_stream(mut self) -> Result<StreamSummary, OnlineError> {
        if self.samples.sample_count() == 0 {
            return Err(TraceError::Empty.into());
        }
        self.samples.has_ended = true;
        self.update_pipelines()?;
        let mut pending_evaluations: Vec<_> = self.pipeline.get_results(self.reported_count).collect();
        let mut evaluation = self.pipeline.evaluate_stream(&self.formula, self.samples.is_truncated);
        if let Some(standby) = &self.standby_pipeline {
            // The rest of the stream may be unevenly spaced, so the bounds must also hold in continuous time.
            for ((_, pending), (_, other)) in
                pending_evaluations.iter_mut().zip(standby.get_results(self.reported_count))
            {
                *pending = pending.compute_hull(other);
            }
            evaluation = evaluation.and_then(|discrete| {
                Ok(discrete.compute_hull(standby.evaluate_stream(&self.formula, true)?))
            });
        }
        Ok(StreamSummary {
            pending_evaluations,
            judgement: evaluation,
            duration: self.samples.last_time() - self.samples.first_time(),
            idle_triggers: self.pipeline.find_idle_triggers(),
        })
    }

    /// The length of the longest buffer in memory, in samples or pieces of a subformula's signal.
    pub fn count_buffered_values(&self) -> usize {
        let pipelines = [&self.pipeline].into_iter().chain(&self.standby_pipeline);
        pipelines.map(Pipeline::find_max_piece_count).fold(self.samples.len(), usize::max)
    }

    fn check_sample(&self, time: f64, values: &[f64]) -> Result<(), TraceError> {
        let sample_index = self.samples.sample_count();
        if !time.is_finite() {
            return Err(TraceError::TimeNotFinite { sample: sample_index });
        }
        if sample_index > 0 && time < self.samples.last_time() {
            return Err(TraceError::TimeDecreases {
                sample: sample_index,
                from: self.samples.last_time(),
                to: time,
            });
        }
        match values.iter().position(|value| !value.is_finite()) {
            Some(index) => {
                check_signal(&self.formula.readings[index].signal, &[time], &values[index..=index])
            }
            None => Ok(()),
        }
    }

    /// Switches to continuous time if a sample at `time` ends the stream's alignment with the formula.
    fn track_alignment(&mut self, time: f64) {
        let last_time = self.samples.last_time();
        self.step = match self.samples.sample_count() {
            0 => return,
            1 => self.profile.find_aligned_step(last_time, time),
            _ => self.step.filter(|&step| is_one_step(step, last_time, time)),
        };
        if self.step.is_none() {
            match self.standby_pipeline.take() {
                Some(standby) => self.pipeline = standby,
                None => self.pipeline.is_discrete = false,
            }
        }
    }

    fn update_pipelines(&mut self) -> Result<(), OnlineError> {
        if let Some(error) = &self.fatal_error {
            return Err(error.clone());
        }
        for pipeline in [&mut self.pipeline].into_iter().chain(&mut self.standby_pipeline) {
            pipeline
                .update(&self.formula, &self.samples)
                .inspect_err(|error| self.fatal_error = Some(error.clone()))?;
        }
        Ok(())
    }

    fn drop_unneeded_values(&mut self) -> Result<(), OnlineError> {
        let mut oldest_sample = usize::MAX;
        for pipeline in [&mut self.pipeline].into_iter().chain(&mut self.standby_pipeline) {
            oldest_sample = oldest_sample.min(pipeline.drop_unneeded_pieces(self.reported_count));
        }
        self.samples.drop_before(oldest_sample);
        let buffered_count = self.count_buffered_values();
        let max_count = self.pipeline.max_window_size;
        if buffered_count >= max_count {
            return Err(OnlineError::TooWide(max_count));
        }
        let max_interval = max_count + max_count / 8 - buffered_count;
        self.cleanup_sample_count =
            self.samples.sample_count() + buffered_count.max(MIN_CLEANUP_INTERVAL).min(max_interval);
        Ok(())
    }
}
