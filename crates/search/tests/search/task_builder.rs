//! Builds a [`Task`] without a problem file.

use std::collections::BTreeMap;
use std::sync::Arc;

use falsum_core::signal::{
    Comparison, Constraint, Input, Interpolation, Levels, Range, Space, Term, generate_timestamps,
};
use falsum_core::task::Task;
use falsum_stl::stl::{Fitness, Formula, Scope};

/// Add the inputs, then the parameters, then levels and constraints. The only output is `y`, unless it is replaced.
#[derive(Clone)]
pub struct TaskBuilder {
    space: Space,
    outputs: Vec<String>,
    /// The fitness function of the first requirement.
    fitness: Option<String>,
}

impl TaskBuilder {
    pub fn new(horizon: f64, step: f64) -> Self {
        let space = Space::new(generate_timestamps(horizon, step), Default::default(), Default::default());
        Self { space, outputs: vec!["y".into()], fitness: None }
    }

    pub fn with_outputs(mut self, names: &[&str]) -> Self {
        self.outputs = names.iter().map(|name| name.to_string()).collect();
        self
    }

    /// Adds a piecewise constant input.
    pub fn with_input(self, name: &str, range: [f64; 2], segment_count: usize) -> Self {
        self.with_interpolated_input(name, range, segment_count, Interpolation::Constant)
    }

    pub fn with_interpolated_input(
        mut self,
        name: &str,
        [low, high]: [f64; 2],
        segment_count: usize,
        interpolation: Interpolation,
    ) -> Self {
        let input = Input::from_segment_count(
            Range { low, high },
            segment_count,
            self.space.horizon(),
            interpolation,
        );
        self.space.inputs.insert(name.into(), input);
        self
    }

    pub fn with_parameter(mut self, name: &str, [low, high]: [f64; 2]) -> Self {
        self.space.parameters.insert(name.into(), Range { low, high });
        self
    }

    pub fn with_levels(mut self, name: &str, levels: Levels) -> Self {
        self.space.set_levels(self.find_signal_index(name), levels);
        self
    }

    /// Constrains the sum of some values, each given by a signal name and a knot index, to at most `max_sum`.
    pub fn with_max_sum(mut self, knots: &[(&str, usize)], max_sum: f64) -> Self {
        let terms = knots.iter().map(|&(name, knot_index)| {
            let signal_index = self.find_signal_index(name);
            let decision_index =
                self.space.iter_decision_blocks().nth(signal_index).unwrap().start + knot_index;
            Term { decision_index, weight: 1.0, domain: self.space.get_domain(signal_index) }
        });
        self.space.add_constraint(Constraint::new(terms.collect(), Comparison::AtMost, max_sum));
        self
    }

    pub fn with_fitness(mut self, text: &str) -> Self {
        self.fitness = Some(text.into());
        self
    }

    /// Returns the task of falsifying one requirement.
    pub fn build(&self, requirement: &str) -> Arc<Task> {
        self.build_with_requirements(&[requirement])
    }

    pub fn build_with_requirements(&self, requirements: &[impl AsRef<str>]) -> Arc<Task> {
        let mut space = self.space.clone();
        space.find_feasible_point().unwrap();
        let scope = Scope::of_signals(space.iter_ranges().map(|(name, _)| name).chain(&self.outputs));
        let requirements = requirements.iter().map(|text| Formula::parse(text.as_ref(), &scope).unwrap());
        let fitness =
            self.fitness.as_ref().map(|text| Fitness::parse(text, &scope, space.horizon()).unwrap());
        Arc::new(Task {
            space,
            outputs: self.outputs.clone(),
            requirements: requirements.collect(),
            early_termination: Default::default(),
            fitnesses: BTreeMap::from_iter(fitness.map(|fitness| (0, fitness))),
        })
    }

    fn find_signal_index(&self, name: &str) -> usize {
        self.space.iter_ranges().position(|(signal_name, _)| signal_name == name).unwrap()
    }
}
