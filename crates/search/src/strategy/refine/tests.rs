use super::presets::Preset;
use super::{ARX, AUTO, KOOPMAN, create_strategy};
use crate::strategy::{Round, create_round_rng};
use crate::test_fixture::{add_sample, create_lag_task, simulate_lag};
use falsum_core::history::History;

const REQUIREMENT: &str = "always[0,3] (y < 2)";

/// Returns the first `count` proposals of `preset` with the TOML `options`.
fn collect_proposals(preset: Preset, options: &str, count: u64) -> Vec<Vec<f64>> {
    let mut history = History::new(create_lag_task(REQUIREMENT));
    let mut strategy = create_strategy(preset, None, &options.parse().unwrap(), &history).unwrap();
    for round_index in 0..count {
        let mut round =
            Round { history: &history, requirement: 0, pending: &[], rng: create_round_rng(0, round_index) };
        let point = strategy.propose(&mut round);
        let trace = add_sample(&mut history, &simulate_lag, point);
        strategy.observe(&history, Some(&trace));
    }
    history.samples.into_iter().map(|sample| sample.decisions).collect()
}

fn get_option_error(preset: Preset, options: &str) -> String {
    let history = History::new(create_lag_task(REQUIREMENT));
    create_strategy(preset, None, &options.parse().unwrap(), &history)
        .err()
        .expect("the options are invalid")
        .to_string()
}

#[test]
fn auto_with_documented_koopman_options_equals_koopman() {
    let options = "surrogate = 'koopman'\ndrift = 0\ntraining = 'guided'\nscale = false\npooling = false\n\
        correction = 'offset'\nuncertainty = false\nsolver = 'milp'\nbreadth = 0\nrestart = 'count'\nreset = 5\n\
        trust_region = false\nprobes = false\nvariations = 0\nplateau = 0";
    assert_eq!(collect_proposals(AUTO, options, 12), collect_proposals(KOOPMAN, "", 12));
}

#[test]
fn share_option_enables_operator_in_any_preset() {
    let without_variations = collect_proposals(ARX, "", 8);
    let with_variations = collect_proposals(ARX, "variations = 1", 8);
    // Variations begin once there are seven samples.
    assert_eq!(with_variations[..7], without_variations[..7]);
    assert_ne!(with_variations[7], without_variations[7]);
}

#[test]
fn option_of_unselected_component_is_validated() {
    assert_eq!(get_option_error(ARX, "features = 501"), "option `features` must be from 0 to 500, not 501");
    assert_eq!(get_option_error(KOOPMAN, "na = 0"), "option `na` must be from 1 to 20, not 0");
}

#[test]
fn misspelled_option_or_component_gets_suggestion() {
    assert_eq!(
        get_option_error(AUTO, "variation = 0.5"),
        "unknown option `variation`; did you mean `variations`?"
    );
    assert_eq!(
        get_option_error(AUTO, "surrogate = 'kopman'"),
        "option `surrogate`: unknown surrogate `kopman`; did you mean `koopman`?"
    );
}
