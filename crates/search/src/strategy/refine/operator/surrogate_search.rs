//! The default operator: it fits a surrogate and a correction near the incumbent, and minimises an acquisition
//! function on them.

use super::training_selection::{TrainingOptions, WeightedSample};
use super::trust_region::TrustRegionOptions;
use super::{Proposal, ProposalOperator, ProposalRequest};
use crate::OptionReader;
use crate::ranking::select_k_smallest;
use crate::solve::{
    Acquisition, Objective, Region, Solution, Solver, SolverRequest, create_acquisition, create_solver,
};
use crate::strategy::Forecast;
use crate::strategy::refine::RefinementContext;
use crate::strategy::refine::correction::{Correction, create_correction};
use crate::strategy::refine::episode::RestartPolicy;
use crate::strategy::refine::failure_avoidance::build_exclusion_zones;
use crate::strategy::refine::sampling::sample_probe;
use crate::surrogate::{
    FamilySelector, FitRequest, Rng, SharedSurrogate, SurrogateModel, TrainingTraces, WeightedTrace,
};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;
use falsum_stl::expr::LANE_COUNT;

struct SurrogateSearchOptions {
    training: TrainingOptions,
    trust_region: TrustRegionOptions,
    /// The correction is fitted to this many samples nearest the incumbent.
    neighbor_count: usize,
    /// Candidate models are validated on this many of them.
    validation_sample_count: usize,
    /// The solver starts from this many copies of the incumbent.
    incumbent_start_count: usize,
    /// It also starts from this many training samples. Its other initial points are probes.
    training_start_count: usize,
    /// A solution within this fraction of the trust region's radius from a known point is a duplicate.
    duplicate_tolerance: f64,
    /// A forecast is fitted to at most this many of the newest samples.
    max_forecast_sample_count: usize,
}

pub(super) struct SurrogateSearch {
    options: SurrogateSearchOptions,
    families: FamilySelector,
    correction: Box<dyn Correction>,
    acquisition: Box<dyn Acquisition>,
    solver: Box<dyn Solver>,
}

impl SurrogateSearch {
    pub fn new(reader: &mut OptionReader, custom_surrogate: Option<SharedSurrogate>) -> Result<Self> {
        Ok(Self {
            families: FamilySelector::new(reader, custom_surrogate)?,
            correction: create_correction(reader)?,
            acquisition: create_acquisition(reader)?,
            solver: create_solver(reader)?,
            options: SurrogateSearchOptions {
                training: TrainingOptions::read(reader)?,
                trust_region: TrustRegionOptions::read(reader)?,
                neighbor_count: 40,
                validation_sample_count: 16,
                incumbent_start_count: 3,
                training_start_count: 4,
                duplicate_tolerance: 0.01,
                max_forecast_sample_count: 256,
            },
        })
    }

    /// Fits a surrogate to the newest samples, with equal weights, and returns its predictions at `points`.
    pub fn forecast_points(
        &mut self,
        context: &RefinementContext,
        points: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Option<Vec<Forecast>> {
        let sample_indices: Vec<usize> = (0..context.sample_count())
            .rev()
            .filter(|&index| context.get_trace(index).is_some())
            .take(self.options.max_forecast_sample_count)
            .collect();
        if sample_indices.is_empty() {
            return None;
        }
        let training_samples: Vec<_> =
            sample_indices.iter().copied().map(WeightedSample::with_unit_weight).collect();
        let model = self.fit_model(context, &training_samples, &sample_indices, rng)?;
        let error_model = self.correction.fit_for_forecast(context, &model, &sample_indices, rng)?;
        let mut objective =
            Objective::new(context.encoder, &model, context.formula, context.active_variables)
                .with_error_model(error_model);
        Some(
            points
                .chunks(LANE_COUNT)
                .flat_map(|chunk| forecast_batch(&mut objective, context.history, chunk))
                .collect(),
        )
    }

    /// Fits a model to `training_samples`. Among several, the errors on `validation_indices` decide.
    fn fit_model(
        &mut self,
        context: &RefinementContext,
        training_samples: &[WeightedSample],
        validation_indices: &[usize],
        rng: &mut Rng,
    ) -> Option<SurrogateModel> {
        let traces: Vec<WeightedTrace> = training_samples
            .iter()
            .filter_map(|sample| {
                Some(WeightedTrace { trace: context.get_trace(sample.sample_index)?, weight: sample.weight })
            })
            .collect();
        let output_columns = self.options.training.select_outputs(context, rng);
        let training =
            TrainingTraces::new(context.encoder, &output_columns, context.history.grid.time.len(), &traces);
        let request = FitRequest {
            history: context.history,
            traces: &traces,
            training: &training,
            step_count: context.formula.step_count,
            has_time_varying_intercept: false,
            pool_hyperparameters: None,
        };
        let compute_validation_error = |model: &SurrogateModel| {
            let errors = context.compute_model_errors(model, validation_indices);
            errors.iter().flatten().map(|error| error * error).sum()
        };
        self.families.fit_model(request, &compute_validation_error, rng)
    }
}

impl ProposalOperator for SurrogateSearch {
    fn propose_candidate(&mut self, request: &ProposalRequest, rng: &mut Rng) -> Option<Proposal> {
        let context = &request.context;
        let incumbent_index = context.episode.find_incumbent(context.samples)?;
        let incumbent = context.get_decisions(incumbent_index);
        let neighbors = self.options.find_neighbors(context, incumbent_index);
        let training_samples = self.options.training.select_samples(context, &neighbors, rng);
        let validation_indices = &neighbors[..neighbors.len().min(self.options.validation_sample_count)];
        let model = self.fit_model(context, &training_samples, validation_indices, rng)?;
        let error_model = self.correction.fit_error_model(context, &model, &neighbors, rng)?;

        let compute_min_robustness =
            || context.samples.compute_min_grid_robustness(context.formula, &neighbors);
        let mut objective =
            Objective::new(context.encoder, &model, context.formula, context.active_variables)
                .with_error_model(error_model)
                .with_acquisition(&mut *self.acquisition, &compute_min_robustness, rng);
        objective.exclusion_zones =
            build_exclusion_zones(context.history, request.pending, context.active_variables);

        let scope = self.options.trust_region.sample_scope(context, incumbent, rng);
        let region = request.safe_region.clamp_region(&scope.region);
        let solver_request = SolverRequest {
            region: &region,
            free_variables: &scope.free_variables,
            initial_points: &self.options.build_initial_points(
                context,
                incumbent,
                &training_samples,
                &region,
                rng,
            ),
            sample_count: context.sample_count(),
        };
        let mut solutions = self.solver.minimize_objective(&mut objective, &solver_request, rng);
        if context.episode.restart_policy() == RestartPolicy::Count {
            // Under this policy, a duplicate optimum ends the episode.
            solutions.truncate(1);
        }
        let decisions =
            solutions.into_iter().find(|solution| self.options.is_usable(solution, request))?.decisions;
        let predicted_outputs =
            forecast_batch(&mut objective, context.history, std::slice::from_ref(&decisions)).pop()?.outputs;
        Some(Proposal { decisions, predicted_outputs, model: Some(model) })
    }

    fn observe_sample(&mut self, context: &RefinementContext, own_proposal: Option<&Proposal>) {
        self.families.observe_sample(context.history);
        if let Some(Proposal { model: Some(model), .. }) = own_proposal {
            self.correction.observe_result(context, model);
        }
    }

    fn reset_episode(&mut self) {
        self.correction.reset_episode();
    }
}

impl SurrogateSearchOptions {
    /// Returns the samples with a trace that are nearest the incumbent, nearest first. The episode's newest
    /// sample counts as being at distance 0, so that every round learns from the previous one.
    fn find_neighbors(&self, context: &RefinementContext, incumbent_index: usize) -> Vec<usize> {
        let newest_index = context.episode.sample_indices().last();
        let distances =
            (0..context.sample_count()).filter(|&index| context.get_trace(index).is_some()).map(|index| {
                let is_newest = Some(&index) == newest_index;
                (
                    if is_newest { 0.0 } else { context.compute_squared_distance(incumbent_index, index) },
                    index,
                )
            });
        select_k_smallest(distances.collect(), self.neighbor_count)
    }

    /// Returns one initial point for each SIMD lane.
    fn build_initial_points(
        &self,
        context: &RefinementContext,
        incumbent: &[f64],
        training_samples: &[WeightedSample],
        region: &Region,
        rng: &mut Rng,
    ) -> Vec<Vec<f64>> {
        let mut points = vec![incumbent.to_vec(); self.incumbent_start_count];
        for sample in training_samples.iter().take(self.training_start_count) {
            points.push(context.get_decisions(sample.sample_index).to_vec());
        }
        points.resize_with(LANE_COUNT, || {
            region.denormalize_point(sample_probe(&context.history.task.space, rng))
        });
        points
    }

    /// Whether `solution` has a value below infinity, and duplicates no sample and no pending candidate.
    fn is_usable(&self, solution: &Solution, request: &ProposalRequest) -> bool {
        let context = &request.context;
        let min_squared_distance = (self.duplicate_tolerance * context.episode.radius()).powi(2);
        let mut known_points =
            context.history.samples.iter().map(|sample| &sample.decisions).chain(request.pending);
        solution.value < f64::INFINITY
            && known_points.all(|point| {
                context.active_variables.compute_squared_distance(&solution.decisions, point)
                    > min_squared_distance
            })
    }
}

/// Evaluates `objective` at `points`, of which there is at most one for each lane.
fn forecast_batch(objective: &mut Objective, history: &History, points: &[Vec<f64>]) -> Vec<Forecast> {
    let values = objective.evaluate_points(points);
    (0..points.len())
        .map(|lane| Forecast {
            robustness: values.0[lane].into(),
            outputs: extract_outputs(objective, history, lane),
        })
        .collect()
}

/// Returns the predicted outputs in `lane`, in physical units. `None` if the model has no dynamics or diverged.
fn extract_outputs(objective: &Objective, history: &History, lane: usize) -> Option<Trace> {
    let SurrogateModel { layout, dynamics: Some(_), .. } = objective.model() else { return None };
    let columns = (layout.input_count..layout.columns.len()).map(|signal| {
        let name = &history.task.outputs[layout.columns[signal] - layout.input_count];
        let values = (0..layout.step_count).map(|step| objective.signals().row(step)[signal].0[lane]);
        (name, values.map(|value| layout.standardizers[signal].to_physical(value)).collect())
    });
    Trace::new(history.grid.time[..layout.step_count].to_vec(), columns).ok()
}
