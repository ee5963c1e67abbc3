use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::test_fixture::{SurrogateFixture, create_lag_task, simulate_lag};

/// A family whose models are recognisable by their step count, and which counts the calls to it.
#[derive(Clone, Default)]
struct MockFamily {
    /// `None` makes every fit fail.
    model_step_count: Option<usize>,
    is_excluded: bool,
    preparation_count: Arc<AtomicUsize>,
    fit_count: Arc<AtomicUsize>,
}

impl SurrogateFamily for MockFamily {
    fn is_applicable(&self, _request: &FitRequest) -> bool {
        !self.is_excluded
    }

    fn prepare_round(&mut self, _request: &FitRequest, _rng: &mut Rng) {
        assert_eq!(self.fit_count.load(Ordering::SeqCst), 0, "preparation must precede every fit");
        self.preparation_count.fetch_add(1, Ordering::SeqCst);
    }

    fn fit_model(&self, request: &FitRequest, _rng: &mut Rng) -> Option<SurrogateModel> {
        self.fit_count.fetch_add(1, Ordering::SeqCst);
        Some(SurrogateModel::new(request.training, None, self.model_step_count?))
    }
}

#[test]
fn pool_prepares_applicable_families_once_and_returns_best_model() {
    let families = [
        MockFamily { model_step_count: Some(5), ..Default::default() },
        MockFamily { model_step_count: Some(3), ..Default::default() },
        MockFamily { model_step_count: None, ..Default::default() },
        MockFamily { model_step_count: Some(2), is_excluded: true, ..Default::default() },
    ];
    let members = families.iter().map(|family| PoolMember { family: Box::new(family.clone()), weight: 1.0 });
    let options =
        FamilySelectorOptions::read(&mut OptionReader::new("effort = 100".parse().unwrap())).unwrap();
    let mut selector = FamilySelector { options, source: ModelSource::Pool(members.collect()) };
    let rng = &mut Rng::seed_from_u64(0);
    let fixture = SurrogateFixture::new(create_lag_task("always (y < 2)"), &simulate_lag, rng);
    let request = FitRequest {
        history: &fixture.history,
        traces: &[],
        training: &fixture.training,
        step_count: fixture.formula.step_count,
        has_time_varying_intercept: false,
        pool_hyperparameters: None,
    };

    let model = selector.fit_model(request, &|model| model.layout.step_count as f32, rng).unwrap();

    assert_eq!(model.layout.step_count, 3);
    assert_eq!(
        families.each_ref().map(|family| family.preparation_count.load(Ordering::SeqCst)),
        [1, 1, 1, 0]
    );
    assert_eq!(families.iter().map(|family| family.fit_count.load(Ordering::SeqCst)).sum::<usize>(), 40);
}

#[test]
fn weighted_index_frequencies_match_weights() {
    const DRAW_COUNT: usize = 10_000;
    let rng = &mut Rng::seed_from_u64(0);
    let weights = [2.0, 0.0, 5.0, 3.0, 0.0];
    let mut counts = [0; 5];
    for _ in 0..DRAW_COUNT {
        counts[sample_weighted_index(&weights, rng).unwrap()] += 1;
    }
    for (count, weight) in counts.into_iter().zip(weights) {
        assert!((f64::from(count) / DRAW_COUNT as f64 - weight / 10.0).abs() < 0.02, "counts are {counts:?}");
    }
    assert_eq!(sample_weighted_index(&[0.0, 0.0], rng), None);
}
