//! The online monitor.

use falsum::api;
use falsum::signal::{TraceError, check_signal, check_time};
use falsum::stl::{self, Evaluation, Verdict};
use numpy::PyArray1;
use pyo3::exceptions::PyKeyError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert::{InputArray, OutputArray, borrow_slices, to_json_object};
use crate::error::to_input_error;
use crate::monitor::ParsedFormula;

/// The fields of `falsum.Judgements`, which Python receives as a dict.
#[derive(IntoPyObject)]
struct EvaluationArrays<'py> {
    time: OutputArray<'py>,
    robustness: OutputArray<'py>,
    violated: OutputArray<'py, bool>,
    satisfied: OutputArray<'py, bool>,
}

impl<'py> EvaluationArrays<'py> {
    fn new(py: Python<'py>, timed_evaluations: &[(f64, Evaluation)]) -> Self {
        let evaluations = timed_evaluations.iter().map(|(_, evaluation)| evaluation);
        let verdicts = evaluations.clone().map(|evaluation| evaluation.verdict);
        Self {
            time: PyArray1::from_iter(py, timed_evaluations.iter().map(|(time, _)| *time)),
            robustness: PyArray1::from_iter(py, evaluations.map(Evaluation::robustness)),
            violated: PyArray1::from_iter(py, verdicts.clone().map(|verdict| verdict == Verdict::Violated)),
            satisfied: PyArray1::from_iter(py, verdicts.map(|verdict| verdict == Verdict::Satisfied)),
        }
    }
}

/// Evaluates a formula on a stream of samples.
#[pyclass]
pub struct StreamMonitor {
    monitor: stl::Online,
    /// The name of each signal reference in the formula.
    signal_names: Vec<Py<PyString>>,
    /// The values of the current sample, kept to avoid an allocation for each.
    value_buffer: Vec<f64>,
}

#[pymethods]
impl StreamMonitor {
    #[new]
    fn new(py: Python, formula: &ParsedFormula) -> PyResult<Self> {
        let references = formula.0.readings().iter();
        Ok(Self {
            monitor: stl::Online::new(&formula.0).map_err(to_input_error)?,
            signal_names: references
                .map(|reference| PyString::intern(py, &reference.signal).unbind())
                .collect(),
            value_buffer: Vec::new(),
        })
    }

    /// Adds one sample, and returns the time, robustness and verdict of each sample that it completes.
    fn push<'py>(
        &mut self,
        time: f64,
        sample: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<(f64, f64, Bound<'py, PyString>)>> {
        let py = sample.py();
        self.value_buffer.clear();
        for name in &self.signal_names {
            self.value_buffer.push(extract_value(sample, name, time)?);
        }
        let completed = self.monitor.push(time, &self.value_buffer).map_err(to_input_error)?;
        Ok(completed
            .map(|(time, evaluation)| (time, evaluation.robustness(), intern_verdict(py, evaluation.verdict)))
            .collect())
    }

    /// Adds many samples, or none of them if one is invalid.
    fn extend<'py>(
        &mut self,
        py: Python<'py>,
        time: InputArray,
        signals: Vec<InputArray>,
    ) -> PyResult<EvaluationArrays<'py>> {
        let time = time.as_slice()?;
        let signals = borrow_slices(&signals)?;
        self.validate_samples(time, &signals).map_err(to_input_error)?;
        let completed = py.detach(|| self.push_samples(time, &signals))?;
        Ok(EvaluationArrays::new(py, &completed))
    }

    /// The evaluations of the pending samples if the stream ended now.
    fn evaluate_pending<'py>(&self, py: Python<'py>) -> PyResult<EvaluationArrays<'py>> {
        let summary = self.monitor.clone().finish().map_err(to_input_error)?;
        Ok(EvaluationArrays::new(py, &summary.pending_evaluations))
    }

    /// The JSON of the verdict if the stream ended now, for a requirement called `name`.
    fn compute_verdict<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let summary = self.monitor.clone().finish().map_err(to_input_error)?;
        let verdict =
            api::create_stream_verdict(name, self.monitor.formula(), &summary).map_err(to_input_error)?;
        to_json_object(py, &verdict)
    }
}

impl StreamMonitor {
    fn validate_samples(&self, time: &[f64], signals: &[&[f64]]) -> Result<(), TraceError> {
        if !time.is_empty() {
            check_time(time)?;
        }
        for (reference, values) in self.monitor.formula().readings().iter().zip(signals) {
            check_signal(&reference.signal, time, values)?;
        }
        Ok(())
    }

    fn push_samples(&mut self, time: &[f64], signals: &[&[f64]]) -> PyResult<Vec<(f64, Evaluation)>> {
        let mut completed = Vec::with_capacity(time.len());
        for (sample_index, &timestamp) in time.iter().enumerate() {
            self.value_buffer.clear();
            self.value_buffer.extend(signals.iter().map(|signal| signal[sample_index]));
            completed.extend(self.monitor.push(timestamp, &self.value_buffer).map_err(to_input_error)?);
        }
        Ok(completed)
    }
}

/// The number `sample[name]`. `time` is for error messages.
fn extract_value(sample: &Bound<PyAny>, name: &Py<PyString>, time: f64) -> PyResult<f64> {
    let value = match sample.get_item(name) {
        Err(error) if error.is_instance_of::<PyKeyError>(sample.py()) => {
            return Err(to_input_error(format!("the sample at t = {time} has no `{name}`")));
        }
        result => result?,
    };
    value
        .extract()
        .map_err(|_| to_input_error(format!("`{name}` at t = {time} is {value:?}, which is not a number")))
}

fn intern_verdict(py: Python<'_>, verdict: Verdict) -> Bound<'_, PyString> {
    match verdict {
        Verdict::Violated => intern!(py, "violated").clone(),
        Verdict::Satisfied => intern!(py, "satisfied").clone(),
        Verdict::Inconclusive => intern!(py, "inconclusive").clone(),
    }
}
