//! The strategy `conbo`.

use crate::support::*;

#[test]
fn conbo_falsifies_a_masked_conjunct() {
    // The first four conjuncts always hold, and one of them has the minimum robustness almost everywhere. One
    // uniform input in 3,500 violates the last.
    let task = create_cube_builder(4).build(
        "(0.01 + 0.001 * a > 0) and (0.011 - 0.001 * b > 0) and (0.01 * c > -0.01) and (0.02 > 0.01 * d) \
         and (abs(a - 0.3) + abs(b - 0.8) + abs(c - 0.6) > 0.06)",
    );
    for seed in 0..4 {
        let search = run_search(&task, simulate_corner_indicator, create_settings("conbo", seed, 150));
        assert!(is_falsified(&search), "seed {seed}");
    }
}

#[test]
fn conbo_stops_modeling_a_falsified_requirement() {
    let task = create_cube_builder(6)
        .build_with_requirements(&["a + b + c + d + e + f > 0.5", "a + b + c + d + e + f < 5.5"]);
    for seed in 0..4 {
        let search = run_search(&task, simulate_corner_indicator, create_settings("conbo", seed, 25));
        assert!(is_falsified(&search), "seed {seed}");
    }
}
