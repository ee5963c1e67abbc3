//! Rules and influences, for robustness functions in closed form.

use std::path::Path;

use rand::RngExt;

use super::{FactorTable, Observation, compute_influences, find_critical_region};
use crate::problem::Problem;
use crate::strategy::create_round_rng;

/// The decisions are four values of `u`, then `m`, `k` and `constant`.
const PROBLEM: &str = "system = { horizon = 4, step = 1, outputs = ['y'] }\n\
                       inputs.u = { range = [0, 100], segments = 4 }\n\
                       parameters = { m.range = [1000, 2000], k.values = [1, 2, 4], constant.range = [3, 3] }";

/// A table of uniform points. `compute_robustness` gets a point, which it may modify, and uniform noise.
fn create_table(
    sample_count: usize,
    seed: u64,
    compute_robustness: impl Fn(&mut [f64], f64) -> f64,
) -> FactorTable {
    let space = Problem::parse("p", PROBLEM, Path::new(".")).unwrap().space;
    let mut rng = create_round_rng(seed, 0);
    let mut points = vec![vec![0.0; space.dimension()]; sample_count];
    let mut observations = Vec::new();
    for point in &mut points {
        point.fill_with(|| rng.random());
        space.project_to_feasible(point);
        let robustness = compute_robustness(point, rng.random());
        observations.push(Observation { decisions: point, robustness, is_violated: robustness < 0.0 });
    }
    FactorTable::new(&space, &observations)
}

#[test]
fn rule_matches_the_violating_box() {
    let actual =
        find_critical_region(&create_table(400, 0, |point, _| (0.6 - point[1]).max(point[4] - 0.5))).unwrap();
    let [rule] = &actual.rules[..] else { panic!("{actual:?}") };
    let [(u, u_bounds), (m, m_bounds)] = &rule.conditions[..] else { panic!("{rule:?}") };
    assert_eq!(u.signal, "u");
    assert_eq!(u.time, Some([1.0, 2.0]));
    assert!((u_bounds.above.unwrap() - 60.0).abs() < 2.0);
    assert_eq!(m.signal, "m");
    assert!((m_bounds.at_most.unwrap() - 1500.0).abs() < 20.0);
    assert_eq!(actual.max_robustness, None);
    assert_eq!(actual.sample_count, 400);
    assert!(rule.inside_count * 100 > 95 * actual.inside_count);
}

#[test]
fn region_without_violations_is_the_lowest_quartile() {
    let actual = find_critical_region(&create_table(200, 1, |point, _| 1.0 + point[0])).unwrap();
    assert_eq!(actual.inside_count, 50);
    let (_, bounds) = &actual.rules[0].conditions[0];
    assert!((bounds.at_most.unwrap() - 25.0).abs() < 8.0, "{actual:?}");
}

#[test]
fn influences_rank_gradients_despite_collinearity_and_outliers() {
    let table = create_table(300, 2, |point, noise| {
        point[3] = point[2];
        if noise < 0.01 { 1e300 } else { point[0] - 3.0 * point[4] + 0.1 * noise }
    });
    let actual = compute_influences(&table).unwrap();
    let [m, u] = &actual.strongest[..] else { panic!("{actual:?}") };
    assert_eq!(m.factor.signal, "m");
    assert_eq!(u.factor.time, Some([0.0, 1.0]));
    assert_eq!(actual.sample_count, 300);
    assert!((m.weight / u.weight + 3.0).abs() < 0.5, "{actual:?}");
}

#[test]
fn small_samples_noise_and_constants_have_no_pattern() {
    let mut tables = vec![
        create_table(0, 0, |_, _| 0.0),
        create_table(15, 0, |point, _| point[0] - 0.5),
        create_table(99, 0, |_, _| 0.5),
    ];
    tables.extend((0..30).map(|seed| create_table(40 + 10 * seed as usize, seed, |_, noise| noise - 0.4)));
    for table in &tables {
        assert!(find_critical_region(table).is_none(), "{:?}", find_critical_region(table));
        assert!(compute_influences(table).is_none(), "{:?}", compute_influences(table));
    }
}
