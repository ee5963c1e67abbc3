//! Connects an [`Optimizer`] to the engine's proposals and samples.

use std::collections::HashMap;

use super::interface::{Optimizer, ScoredPoint};
use crate::strategy::{Rng, Round, Strategy};
use falsum_core::history::{History, Sample};
use falsum_core::signal::{Space, Trace};

/// The maximum number of calls to `ask` for one proposal.
const MAX_ASK_ATTEMPTS: usize = 20;

/// Matches samples with the points that an optimiser asked for. Maps are keyed by the hash of the feasible
/// input.
pub struct OptimizerDriver<O: Optimizer> {
    pub optimizer: O,
    /// The points that `ask` returned and that have not been observed, before projection.
    pending_points: HashMap<u64, Vec<f64>>,
    cached_values: HashMap<u64, O::Value>,
    /// `tell` needs a random number generator, so results are queued until the next round provides one.
    queued_results: Vec<ScoredPoint<O::Value>>,
}

impl<O: Optimizer> OptimizerDriver<O> {
    pub fn new(optimizer: O) -> Self {
        Self {
            optimizer,
            pending_points: HashMap::new(),
            cached_values: HashMap::new(),
            queued_results: Vec::new(),
        }
    }

    pub fn is_pending(&self, input_hash: u64) -> bool {
        self.pending_points.contains_key(&input_hash)
    }

    pub fn observe_sample(&mut self, input_hash: u64, decisions: &[f64], value: O::Value) {
        self.cached_values.insert(input_hash, value);
        match self.pending_points.remove(&input_hash) {
            Some(point) => self.queued_results.push(ScoredPoint { point, value }),
            None => self.optimizer.inject(decisions, value),
        }
    }

    /// Tells the optimiser all queued results.
    pub fn flush_results(&mut self, rng: &mut Rng) {
        for ScoredPoint { point, value } in self.queued_results.drain(..) {
            self.optimizer.tell(point, value, rng);
        }
    }

    /// Returns feasible decisions. If a point's projection has been simulated already, the optimiser gets the
    /// cached value and is asked again.
    pub fn propose_decisions(&mut self, space: &Space, rng: &mut Rng) -> Vec<f64> {
        let mut decisions = Vec::new();
        for _ in 0..MAX_ASK_ATTEMPTS {
            self.flush_results(rng);
            let point = self.optimizer.ask(rng);
            decisions.clone_from(&point);
            space.project_to_feasible(&mut decisions);
            let input_hash = space.hash_stimulus(&decisions);
            if let Some(&value) = self.cached_values.get(&input_hash) {
                self.queued_results.push(ScoredPoint { point, value });
            } else if self.pending_points.insert(input_hash, point).is_none() {
                break;
            }
        }
        decisions
    }
}

/// Maps a sample, its trace (`None` if the simulation failed) and a requirement index to a value to minimise.
type ObjectiveFunction<V> = Box<dyn Fn(&Sample, Option<&Trace>, usize) -> V + Send>;

/// A strategy that runs one optimiser for each requirement. Every optimiser observes every sample.
pub struct OptimizerStrategy<O: Optimizer> {
    drivers: Vec<OptimizerDriver<O>>,
    objective: ObjectiveFunction<O::Value>,
}

impl<O: Optimizer> OptimizerStrategy<O> {
    pub fn new(
        history: &History,
        create_optimizer: impl Fn() -> O,
        objective: impl Fn(&Sample, Option<&Trace>, usize) -> O::Value + Send + 'static,
    ) -> Self {
        let requirements = history.task.requirements.iter();
        let drivers = requirements.map(|_| OptimizerDriver::new(create_optimizer())).collect();
        Self { drivers, objective: Box::new(objective) }
    }
}

impl<O: Optimizer<Value = f64>> OptimizerStrategy<O> {
    /// Creates a strategy whose objective is robustness.
    pub fn with_robustness(history: &History, create_optimizer: impl Fn() -> O) -> Self {
        Self::new(history, create_optimizer, |sample, _, requirement_index| {
            sample.robustness[requirement_index]
        })
    }
}

impl<O: Optimizer> Strategy for OptimizerStrategy<O> {
    fn observe(&mut self, history: &History, trace: Option<&Trace>) {
        let Some(sample) = history.samples.last() else { return };
        let input_hash = history.task.space.hash_stimulus(&sample.decisions);
        for (requirement_index, driver) in self.drivers.iter_mut().enumerate() {
            let value = (self.objective)(sample, trace, requirement_index);
            driver.observe_sample(input_hash, &sample.decisions, value);
        }
    }

    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        self.drivers[round.requirement].propose_decisions(&round.history.task.space, &mut round.rng)
    }
}
