//! Intervals from plain Monte Carlo.

use falsum::api::{self, Control};
use falsum::report::estimate::{EstimateStopReason, ThresholdVerdict};
use falsum::system::Fault;

use super::fixture::{
    compute_width, create_normal_problem, create_problem, estimate_first_requirement, interval_contains,
    parse_options, run_estimate,
};

/// The probability that a standard normal variate exceeds 1.
const TAIL_ABOVE_ONE: f64 = 0.158_655_254;

#[test]
fn coverage_over_500_seeds_matches_confidence_level() {
    let problem = create_normal_problem("y <= 1");
    let results: Vec<_> = (0..500)
        .map(|seed| estimate_first_requirement(&problem, "half_width = 0.025; confidence = 0.9", seed))
        .collect();
    let covered_count = results.iter().filter(|estimate| interval_contains(estimate, TAIL_ABOVE_ONE)).count();
    assert!((435..490).contains(&covered_count), "{covered_count}");
    assert!(
        results.iter().all(|estimate| estimate.precise && estimate.exact && compute_width(estimate) <= 0.05)
    );
}

#[test]
fn simulation_count_is_close_to_that_for_a_known_probability() {
    let count_simulations = |requirement| {
        estimate_first_requirement(&create_normal_problem(requirement), "half_width = 0.005", 0).simulations
            as f64
    };
    let compute_oracle_count = |p: f64| (1.96f64 / 0.005).powi(2) * p * (1.0 - p);
    assert!(count_simulations("y <= 0") < 1.02 * compute_oracle_count(0.5));
    assert!(count_simulations("y <= 1") < 1.1 * compute_oracle_count(TAIL_ABOVE_ONE));
    assert!(count_simulations("y < 9") < 600.0 && count_simulations("y > 9") < 600.0);
}

#[test]
fn interval_at_the_boundary_is_precise_at_any_scale() {
    let tables: String = (0..12)
        .map(|index| format!("requirements.r{index} = 'y <= {}'\n", 0.025 * f64::from(index * index)))
        .collect();
    let problem = create_problem(&tables, |_, noise| Ok(noise.normal()));
    for (half_width, confidence, z) in
        [(0.001f64, 0.5, 0.6745), (0.003, 0.8, 1.2816), (0.015, 0.999_999, 4.8916)]
    {
        let result =
            run_estimate(&problem, &format!("half_width = {half_width}; confidence = {confidence}"), 0);
        for estimate in result.requirements {
            let p = estimate.estimate.unwrap() + half_width;
            let oracle_count = (z / half_width).powi(2) * p * (1.0 - p) + 1.0 / half_width;
            assert!(estimate.precise && (estimate.simulations as f64) < 1.25 * oracle_count, "{estimate:?}");
        }
    }
}

#[test]
fn result_is_independent_of_jobs_and_other_requirements() {
    let tables = "parameters.a.range = [0, 2]\nrequirements = { r = 'y < a', s = 'y < 2' }";
    let problem = create_problem(tables, |_, noise| match noise.normal() {
        y if y < -3.0 => Err(Fault::Failed(format!("{y} is too low"))),
        y => Ok(y),
    });
    for options in
        ["half_width = 0.02", "choices = 'max'; half_width = 0.03", "rare = true", "threshold = 0.03"]
    {
        let [serial, parallel] =
            [1, 3].map(|jobs| run_estimate(&problem, &format!("{options}; jobs = {jobs}"), 5));
        assert_eq!(serial, parallel);
    }
    let both = run_estimate(&problem, "half_width = 0.02", 5);
    assert_eq!(
        both.requirements[1],
        estimate_first_requirement(&problem, "half_width = 0.02; requirements = ['s']", 5)
    );
    assert_eq!(both.simulations, both.requirements[0].simulations);
    assert!(both.requirements[1].simulations < both.simulations / 2);
}

#[test]
fn failures_widen_the_interval_without_bias() {
    let problem = create_problem("requirements.r = 'y <= 1'", |_, noise| match noise.normal() {
        y if y > 1.5 => Err(Fault::Failed("diverged".into())),
        y => Ok(y),
    });
    let result = run_estimate(&problem, "", 0);
    let estimate = &result.requirements[0];
    // Whether those above 1.5, which have a probability of 0.0668, violate or not.
    assert!(
        interval_contains(estimate, TAIL_ABOVE_ONE)
            && interval_contains(estimate, TAIL_ABOVE_ONE - 0.0668)
            && compute_width(estimate) < 0.1,
        "{estimate:?}"
    );
    assert!(!estimate.precise && estimate.undecided == result.failed_simulations);
    assert!(result.format_summary().contains("wider to allow for either"));
}

#[test]
fn inconclusive_trace_counts_for_either_verdict() {
    let estimate = estimate_first_requirement(&create_normal_problem("always[0,5] (y <= 1)"), "", 0);
    assert!(
        interval_contains(&estimate, TAIL_ABOVE_ONE)
            && interval_contains(&estimate, 1.0)
            && !interval_contains(&estimate, 0.13),
        "{estimate:?}"
    );
}

#[test]
fn interval_is_valid_after_an_adversarial_interrupt() {
    // The interrupt comes as soon as the fraction of violations is two standard deviations too high.
    let mut trial_count = 0.0f64;
    let mut event_count = 0.0;
    let problem = create_problem("requirements.r = 'y <= 0'", move |_, noise| {
        if event_count - trial_count / 2.0 > trial_count.sqrt() || trial_count >= 1000.0 {
            return Err(Fault::Interrupted);
        }
        let y = noise.normal();
        trial_count += 1.0;
        event_count += f64::from(y > 0.0);
        Ok(y)
    });
    let results: Vec<_> = (0..100).map(|seed| run_estimate(&problem, "", seed)).collect();
    assert!(results.iter().all(|result| result.stop_reason == EstimateStopReason::Interrupted));
    assert!(results.iter().all(|result| interval_contains(&result.requirements[0], 0.5)));
    assert!(results.iter().filter(|result| result.simulations < 1000).count() > 20);
    assert!(results.iter().any(|result| compute_width(&result.requirements[0]) < 0.16));
}

#[test]
fn threshold_test_stops_once_the_interval_excludes_it() {
    let problem = create_normal_problem("y <= 1");
    let format_options = |threshold: f64| format!("threshold = {threshold}");
    let [far, near, above] =
        [0.5, 0.2, 0.1].map(|p| estimate_first_requirement(&problem, &format_options(p), 0));
    assert_eq!(
        [far.verdict, near.verdict, above.verdict],
        [ThresholdVerdict::Below, ThresholdVerdict::Below, ThresholdVerdict::Above].map(Some)
    );
    assert!(far.simulations < 50 && near.simulations < 3000 && above.simulations < 1000);
    assert_eq!(
        estimate_first_requirement(&problem, &format_options(TAIL_ABOVE_ONE), 0).verdict,
        Some(ThresholdVerdict::Undecided)
    );
    assert!(
        estimate_first_requirement(&create_normal_problem("y < 9"), &format_options(0.01), 0).simulations
            < 520
    );
}

#[test]
fn inputs_are_uniform_on_the_feasible_set() {
    let create_tables = |constraint: &str| {
        format!(
            "parameters = {{ a.range = [0, 1], b.range = [0, 1] }}\nconstraints.c = '{constraint}'\n\
             requirements.r = 'a + b + y < 0.5'"
        )
    };
    assert!(interval_contains(
        &estimate_first_requirement(&create_problem(&create_tables("a + b <= 1"), |_, _| Ok(0.0)), "", 0),
        0.75
    ));
    let thin_problem = create_problem(&create_tables("a + b <= 0.000001"), |_, _| Ok(0.0));
    let error = api::estimate(&thin_problem, &parse_options("", 0), &Control::default()).unwrap_err();
    assert!(error.to_string().contains("too few inputs"));
}
