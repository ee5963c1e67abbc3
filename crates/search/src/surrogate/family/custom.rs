//! A user's surrogate as a surrogate family.

use std::sync::{Arc, Mutex, PoisonError};

use rand::RngExt;

use super::{FitRequest, SurrogateFamily};
use crate::surrogate::{Dynamics, Rng, SignalBatch, SignalLayout, SurrogateModel};
use falsum_core::history::GridTrace;
use falsum_core::signal::{Stimulus, Trace};
use falsum_core::task::Task;
use falsum_stl::expr::LANE_COUNT;

/// A model of the simulator that the refinement loop can search; see
/// [`with_surrogate`](crate::strategy::with_surrogate).
///
/// All its traces and stimuli share the timestamps of one coarse grid, or a prefix of them if traces were
/// truncated.
///
/// # Lifecycle
///
/// Each round that searches the surrogate calls [`Self::fit`] once, and then [`Self::predict`] for each batch
/// of candidates. All requirements share one instance.
///
/// # Example
///
/// ```
/// use falsum_core::signal::{Stimulus, Trace};
/// use falsum_search::surrogate::Surrogate;
///
/// /// Predicts `y = gain * u`.
/// struct StaticGain {
///     gain: f64,
/// }
///
/// impl Surrogate for StaticGain {
///     fn fit(&mut self, traces: &[Trace], _seed: u64) -> bool {
///         let sum_signal = |name| traces.iter().filter_map(|trace| trace.signal(name)).flatten().sum::<f64>();
///         self.gain = sum_signal("y") / sum_signal("u");
///         self.gain.is_finite()
///     }
///
///     fn predict(&mut self, stimuli: &[Stimulus]) -> Vec<Option<Trace>> {
///         let predict_trace = |stimulus: &Stimulus| {
///             let y = stimulus.inputs["u"].iter().map(|u| self.gain * u).collect();
///             Trace::new(stimulus.time.clone(), [("y", y)]).ok()
///         };
///         stimuli.iter().map(predict_trace).collect()
///     }
/// }
/// ```
pub trait Surrogate: Send {
    /// Fits the model to `traces`, which hold every input, parameter and output. Any randomness should come
    /// from `seed`. If this returns `false`, the round falls back on a random input.
    fn fit(&mut self, traces: &[Trace], seed: u64) -> bool;

    /// Returns the outputs for each stimulus, or `None` for one that the model cannot predict.
    fn predict(&mut self, stimuli: &[Stimulus]) -> Vec<Option<Trace>>;
}

pub(crate) type SharedSurrogate = Arc<Mutex<dyn Surrogate>>;

pub(super) struct CustomFamily {
    surrogate: SharedSurrogate,
}

impl CustomFamily {
    pub fn new(surrogate: SharedSurrogate) -> Self {
        Self { surrogate }
    }
}

impl SurrogateFamily for CustomFamily {
    /// Fits the surrogate to the traces that cover the requested steps, truncated to the shortest of them.
    fn fit_model(&self, request: &FitRequest, rng: &mut Rng) -> Option<SurrogateModel> {
        let seed = u64::from(rng.random::<u32>());
        let task = &request.history.task;
        let grid_traces = request
            .traces
            .iter()
            .map(|weighted| weighted.trace)
            .filter(|trace| trace.simulated_step_count >= request.step_count);
        let step_count = grid_traces.clone().map(|trace| trace.simulated_step_count).min()?;
        let timestamps = request.history.grid.time[..step_count].to_vec();
        let convert_trace = |trace: &GridTrace| {
            let columns = trace.columns.iter().map(|values| values[..step_count].to_vec());
            Trace::new(timestamps.clone(), task.iter_signal_names().zip(columns)).ok()
        };
        let traces: Vec<Trace> = grid_traces.filter_map(convert_trace).collect();
        if !self.surrogate.lock().unwrap_or_else(PoisonError::into_inner).fit(&traces, seed) {
            return None;
        }
        let dynamics = CustomDynamics {
            surrogate: self.surrogate.clone(),
            task: task.clone(),
            timestamps,
            layout: request.training.layout.clone(),
        };
        Some(request.build_model(Some(Box::new(dynamics))))
    }
}

struct CustomDynamics {
    surrogate: SharedSurrogate,
    task: Arc<Task>,
    timestamps: Vec<f64>,
    layout: SignalLayout,
}

impl CustomDynamics {
    /// Returns the inputs in `lane`, in physical units. Steps beyond `batch` repeat its last step.
    fn extract_stimulus(&self, batch: &SignalBatch, lane: usize) -> Stimulus {
        let get_value = |input: usize, step: usize| {
            self.layout.standardizers[input]
                .to_physical(batch.row(step.min(batch.step_count() - 1))[input].0[lane])
        };
        let space = &self.task.space;
        let inputs = space.inputs.keys().enumerate().map(|(input, name)| {
            (name.clone(), (0..self.timestamps.len()).map(|step| get_value(input, step)).collect())
        });
        let parameters = space
            .parameters
            .keys()
            .zip(space.inputs.len()..)
            .map(|(name, input)| (name.clone(), get_value(input, 0)));
        Stimulus { time: self.timestamps.clone(), inputs: inputs.collect(), parameters: parameters.collect() }
    }
}

impl Dynamics for CustomDynamics {
    fn predict_outputs(&self, batch: &mut SignalBatch) {
        let stimuli: Vec<Stimulus> = (0..LANE_COUNT).map(|lane| self.extract_stimulus(batch, lane)).collect();
        let traces = self.surrogate.lock().unwrap_or_else(PoisonError::into_inner).predict(&stimuli);
        let SignalLayout { input_count, columns, standardizers, .. } = &self.layout;
        for signal in *input_count..columns.len() {
            let name = &self.task.outputs[columns[signal] - input_count];
            for lane in 0..LANE_COUNT {
                let values =
                    traces.get(lane).and_then(|trace| trace.as_ref()?.signal(name)).unwrap_or_default();
                for step in 0..batch.step_count() {
                    batch.row_mut(step)[signal].0[lane] = values
                        .get(step)
                        .map_or(f32::NAN, |&value| standardizers[signal].to_standardized(value));
                }
            }
        }
    }
}
