//! The strategy `partx`, on requirements whose violating volume has a closed form.

use std::f64::consts::PI;
use std::sync::Arc;

use falsum_core::signal::Levels;
use falsum_core::task::Task;
use falsum_search::engine::{Settings, StopReason};
use falsum_search::strategy::{SubregionClass, ViolatingVolume};

use crate::support::*;

fn estimate_volume(task: &Arc<Task>, seed: u64, budget: usize) -> ViolatingVolume {
    let settings = Settings { keep_going: true, ..create_settings("partx", seed, budget) };
    let search = run_search(task, simulate_corner_indicator, settings);
    assert_eq!(search.get_stop_reason(), Some(StopReason::BudgetSpent));
    search.compute_by_products().volumes.remove(0)
}

/// Asserts that the confidence interval contains `expected` and is narrower than `max_width`, for 4 seeds.
#[track_caller]
fn assert_volume(task: &Arc<Task>, expected: f64, max_width: f64) {
    const BUDGET: usize = 300;
    for seed in 0..4 {
        let volume = estimate_volume(task, seed, BUDGET);
        let context = format!(
            "seed {seed}: {} in [{}, {}], expected {expected}",
            volume.estimate, volume.low, volume.high
        );
        assert!((volume.low..=volume.high).contains(&expected), "{context}");
        assert!(volume.high - volume.low < max_width, "{context}");
        assert!((volume.estimate - expected).abs() < 0.03, "{context}");
        assert_eq!(
            volume.subregions.iter().map(|subregion| subregion.compute_volume()).sum::<f64>(),
            1.0,
            "{context}"
        );
        assert_eq!(
            volume.subregions.iter().map(|subregion| subregion.sample_count).sum::<usize>(),
            BUDGET,
            "{context}"
        );
    }
}

/// Returns a formula that is violated in a disc of the plane of `a` and `b`.
fn format_disc([a, b]: [f64; 2], radius: f64) -> String {
    format!("(pow(a - {a}, 2) + pow(b - {b}, 2) > {})", radius * radius)
}

#[test]
fn partx_bounds_contain_known_volumes() {
    assert_volume(&create_cube_builder(1).build("sin(31.41592653589793 * a) < 0.5"), 1.0 / 3.0, 0.2);

    let square = create_cube_builder(2);
    assert_volume(&square.build(&format_disc([0.4, 0.55], 0.3)), PI * 0.09, 0.22);
    let two_discs = format!("{} and {}", format_disc([0.2, 0.3], 0.1), format_disc([0.7, 0.8], 0.05));
    assert_volume(&square.build(&two_discs), PI * 0.0125, 0.15);
    assert_volume(&square.build("y < 0.5"), 0.16, 0.1);
    assert_volume(&square.build("a < 2"), 0.0, 0.02);
    assert_volume(&square.build("a > 2"), 1.0, 0.02);

    // The Irwin-Hall distribution.
    assert_volume(&create_cube_builder(6).build("a + b + c + d + e + f > 2"), 58.0 / 720.0, 0.25);

    let levels = Levels::Listed([0.0, 1.0, 3.0].into());
    let discrete = square.with_parameter("z", [0.0, 3.0]).with_levels("z", levels);
    assert_volume(&discrete.build("a + z < 3.5"), 1.0 / 6.0, 0.2);
}

#[test]
fn partx_misclassifies_no_subregion() {
    let volume = estimate_volume(&create_cube_builder(2).build("a + b > 0.9"), 0, 500);
    for subregion in &volume.subregions {
        let [a_low, a_high] = subregion.ranges["a"];
        let [b_low, b_high] = subregion.ranges["b"];
        match subregion.class {
            SubregionClass::Safe => assert!(a_low + b_low > 0.9, "{subregion:?}"),
            SubregionClass::Violating => assert!(a_high + b_high < 0.9, "{subregion:?}"),
            SubregionClass::Open => {}
        }
    }
    assert!(volume.compute_class_volume(SubregionClass::Safe) > 0.3, "{volume:?}");
    assert!(volume.compute_class_volume(SubregionClass::Violating) > 0.1, "{volume:?}");
}

#[test]
fn partx_bounds_are_trivial_after_one_sample() {
    let volume = estimate_volume(&create_cube_builder(2).build("a < 2"), 0, 1);
    assert_eq!(volume.low, 0.0);
    assert_eq!(volume.high, 1.0);
}
