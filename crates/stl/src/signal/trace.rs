//! Named signals on shared timestamps.

use indexmap::IndexMap;

use super::termination::Termination;
use super::validation::{MAX_SAMPLES, RejectedSamples, TraceError, check_signal, check_time};

/// One or more samples of finite values, on timestamps that do not decrease. A value holds until the next sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    time: Vec<f64>,
    columns: IndexMap<String, Vec<f64>>,
    is_truncated: bool,
    termination: Option<Box<Termination>>,
}

impl Trace {
    /// A complete trace with one of the `columns` for each signal. Any NaN or infinite value is an error.
    pub fn new<S: Into<String>>(
        time: Vec<f64>,
        columns: impl IntoIterator<Item = (S, Vec<f64>)>,
    ) -> Result<Self, TraceError> {
        check_time(&time)?;
        let columns = columns.into_iter().map(|(name, values)| (name.into(), values)).collect();
        Self::from_complete_columns(time, columns)
    }

    fn from_complete_columns(
        time: Vec<f64>,
        columns: IndexMap<String, Vec<f64>>,
    ) -> Result<Self, TraceError> {
        let Err(mut error) = columns.iter().try_for_each(|(name, values)| check_signal(name, &time, values))
        else {
            return Ok(Self { time, columns, is_truncated: false, termination: None });
        };
        if let TraceError::NotFinite { rejected_samples, .. } = &mut error {
            *rejected_samples = Some(Box::new(RejectedSamples { time, columns }));
        }
        Err(error)
    }

    /// What [`Trace::from_outputs`] returns for the arguments on which [`Trace::new`] failed with `error`.
    pub fn recover_prefix(error: TraceError) -> Result<Self, TraceError> {
        match error {
            TraceError::NotFinite { rejected_samples: Some(samples), .. } => {
                Self::from_outputs(samples.time, samples.columns)
            }
            error => Err(error),
        }
    }

    /// The trace of a simulator's outputs. If a value is NaN or infinite, this is the prefix before it, with a
    /// failed [`Termination`]; it is an error only if that prefix is empty.
    pub fn from_outputs<S: Into<String>>(
        time: Vec<f64>,
        columns: impl IntoIterator<Item = (S, Vec<f64>)>,
    ) -> Result<Self, TraceError> {
        let columns = columns.into_iter().map(|(name, values)| (name.into(), values)).collect();
        Self { time, columns, is_truncated: false, termination: None }.into_valid_prefix()
    }

    /// Like [`Trace::from_outputs`], on as many of the `requested_time` timestamps as the columns have values.
    pub fn from_leading_outputs<S: Into<String>>(
        requested_time: &[f64],
        columns: impl IntoIterator<Item = (S, Vec<f64>)>,
    ) -> Result<Self, TraceError> {
        let columns: Vec<_> = columns.into_iter().collect();
        let max_length = columns.iter().map(|(_, values)| values.len()).max();
        let sample_count = max_length.unwrap_or(usize::MAX).min(requested_time.len());
        Self::from_outputs(requested_time[..sample_count].to_vec(), columns)
    }

    /// Validates the fields, and truncates them at the first non-finite value.
    fn into_valid_prefix(mut self) -> Result<Self, TraceError> {
        let mut first_error = match check_time(&self.time) {
            Ok(()) => None,
            Err(error @ TraceError::TimeNotFinite { sample }) => Some((sample, error)),
            Err(error) => return Err(error),
        };
        for (name, values) in &self.columns {
            match check_signal(name, &self.time, values) {
                Ok(()) => {}
                Err(error @ TraceError::NotFinite { sample, .. }) => {
                    if first_error.as_ref().is_none_or(|(earliest, _)| sample < *earliest) {
                        first_error = Some((sample, error));
                    }
                }
                Err(error) => return Err(error),
            }
        }
        let Some((sample_count, error)) = first_error else { return Ok(self) };
        if sample_count == 0 {
            return Err(error);
        }
        let time = match error {
            TraceError::NotFinite { time, .. } => time,
            _ => self.time[sample_count - 1],
        };
        self.truncate(sample_count);
        check_time(&self.time)?;
        Ok(self.with_termination(Termination::failure(time, error.to_string())))
    }

    /// Adds a signal, or replaces the one of that name.
    pub fn insert_signal(&mut self, name: impl Into<String>, values: Vec<f64>) -> Result<(), TraceError> {
        let signal = name.into();
        check_signal(&signal, &self.time, &values)?;
        self.columns.insert(signal, values);
        Ok(())
    }

    /// Appends the samples of `next`. A signal that it lacks is removed.
    pub fn append_samples(&mut self, next: &Self) -> Result<(), TraceError> {
        let sample_count = self.time.len();
        if next.time[0] < self.end_time() {
            return Err(TraceError::TimeDecreases {
                sample: sample_count,
                from: self.end_time(),
                to: next.time[0],
            });
        }
        if sample_count + next.time.len() > MAX_SAMPLES {
            return Err(TraceError::TooLong(sample_count + next.time.len()));
        }
        self.time.extend(&next.time);
        self.columns.retain(|name, _| next.columns.contains_key(name));
        for (name, values) in &mut self.columns {
            values.extend(&next.columns[name]);
        }
        Ok(())
    }

    /// Keeps the first `sample_count` samples, and at least one.
    pub fn truncate(&mut self, sample_count: usize) {
        let sample_count = sample_count.max(1);
        self.time.truncate(sample_count);
        self.columns.values_mut().for_each(|values| values.truncate(sample_count));
    }

    /// Appends a sample with the last values at each of the increasing `timestamps` that is after the end.
    pub fn hold_last_values(&mut self, timestamps: &[f64]) {
        let end_time = self.end_time();
        self.time.extend(timestamps.iter().filter(|&&timestamp| timestamp > end_time));
        for values in self.columns.values_mut() {
            values.resize(self.time.len(), values[values.len() - 1]);
        }
    }

    /// Keeps only the signals called `names`, in that order.
    pub fn select_signals(mut self, names: &[String]) -> Result<Self, TraceError> {
        if self.columns.keys().eq(names) {
            return Ok(self);
        }
        let mut columns = IndexMap::with_capacity(names.len());
        for name in names {
            let values = self.columns.swap_remove(name).ok_or_else(|| TraceError::Missing(name.clone()))?;
            columns.insert(name.clone(), values);
        }
        Ok(Self { columns, ..self })
    }

    /// Puts the `leading_columns` before the trace's own, which replace any of the same name.
    pub fn prepend_signals(
        mut self,
        leading_columns: IndexMap<String, Vec<f64>>,
    ) -> Result<Self, TraceError> {
        for (name, values) in &leading_columns {
            check_signal(name, &self.time, values)?;
        }
        let own_columns = std::mem::replace(&mut self.columns, leading_columns);
        self.columns.extend(own_columns);
        Ok(self)
    }

    /// Whether the trace is a prefix, because the simulation was stopped or terminated early. The signals are
    /// then unknown after the last sample, even for an operator with no upper bound.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    /// Marks the trace as a prefix, or as complete, and removes any [`Termination`].
    pub fn with_truncation(self, is_truncated: bool) -> Self {
        Self { is_truncated, termination: None, ..self }
    }

    /// Whether falsum stopped the simulation because its requirements were decided.
    pub fn is_stopped_early(&self) -> bool {
        self.is_truncated && self.termination.is_none()
    }

    /// How the system ended the simulation, if it did so before the horizon.
    pub fn termination(&self) -> Option<&Termination> {
        self.termination.as_deref()
    }

    /// Marks the trace as terminated early. Unless the termination is held, it is then a prefix.
    pub fn with_termination(self, termination: Termination) -> Self {
        Self { is_truncated: !termination.is_held(), termination: Some(Box::new(termination)), ..self }
    }

    /// The last timestamp.
    pub fn end_time(&self) -> f64 {
        self.time[self.time.len() - 1]
    }

    /// The timestamps, in seconds.
    pub fn time(&self) -> &[f64] {
        &self.time
    }

    /// The values of the signal `name`.
    pub fn signal(&self, name: &str) -> Option<&[f64]> {
        self.columns.get(name).map(Vec::as_slice)
    }

    /// The values of each signal, by name.
    pub fn columns(&self) -> &IndexMap<String, Vec<f64>> {
        &self.columns
    }

    /// The timestamps and the columns.
    pub fn into_parts(self) -> (Vec<f64>, IndexMap<String, Vec<f64>>) {
        (self.time, self.columns)
    }
}
