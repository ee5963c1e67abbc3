//! Searches on which space robustness is constant, or whose traces are truncated.

use falsum_core::signal::{Stimulus, Trace};
use falsum_core::system::{Fault, Parts, StopPredicate, System};

use crate::support::*;

/// Returns the total number of simulations of 4 seeds.
fn count_simulations(
    requirement: &str,
    system: impl System + Clone + 'static,
    variant: &str,
    budget: usize,
) -> usize {
    let task = create_lag_task(requirement);
    let counts = (0..4).map(|seed| {
        let search = run_search_on_system(&task, system.clone(), create_settings(variant, seed, budget));
        assert_eq!(search.failure_count(), 0);
        search.simulation_count()
    });
    counts.sum()
}

/// `y` switches from 0 to 1 when an integrator reaches a threshold. The integrator is fastest if `u` equals
/// `optimal_inputs` in each second: it then takes 5 s, against about 8 s for a random input.
#[derive(Clone)]
struct ThresholdAlarm {
    optimal_inputs: [f64; 6],
}

impl System for ThresholdAlarm {
    fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        let mut integral = 0.0;
        let mut y = Vec::new();
        for (u, &time) in stimulus.inputs["u"].iter().zip(&stimulus.time) {
            let optimal_input = self.optimal_inputs[(time as usize).min(5)];
            integral += 0.1 * (1.0 - (u - optimal_input).abs());
            y.push(f64::from(integral > 5.0));
        }
        build_trace(stimulus, y)
    }
}

#[test]
fn time_robustness_falsifies_where_space_robustness_is_constant() {
    const INTERIOR: [f64; 6] = [0.8, 0.3, 0.6, 0.2, 0.7, 0.4];
    const CORNER: [f64; 6] = [1.0; 6];
    let count_alarm_simulations = |optimal_inputs, name: &str, objective: &str| {
        let variant = format!("{name} objective={objective}");
        count_simulations("always[0,5.2] (y == 0)", ThresholdAlarm { optimal_inputs }, &variant, 200)
    };
    for (optimal_inputs, name, max_count) in [
        (INTERIOR, "auto", 550),
        (INTERIOR, "annealing", 550),
        (CORNER, "cmaes", 550),
        (CORNER, "foresee", 550),
        (CORNER, "arx", 100),
        (CORNER, "koopman", 100),
    ] {
        let simulation_count = count_alarm_simulations(optimal_inputs, name, "time");
        assert!(simulation_count < max_count, "{name}: {simulation_count}");
        // A refinement strategy takes too long to use the full budget.
        if !REFINEMENT_STRATEGIES.contains(&name) {
            assert_eq!(count_alarm_simulations(optimal_inputs, name, "space"), 4 * 200, "{name}");
        }
    }
}

/// The lag, streamed in chunks of 5 samples, so that the engine can stop it early.
#[derive(Clone)]
struct StreamingLag;

impl System for StreamingLag {
    fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        simulate_lag(stimulus)
    }

    fn simulate_until(
        &mut self,
        stimulus: &Stimulus,
        _seed: u64,
        should_stop: StopPredicate,
    ) -> Result<Trace, Fault> {
        let mut chunks = Parts::new(stimulus, should_stop);
        for (timestamps, y) in stimulus.time.chunks(5).zip(compute_lag_response(stimulus).chunks(5)) {
            chunks.add_part(Trace::new(timestamps.into(), [("y", y.into())])?)?;
            if chunks.should_stop() {
                break;
            }
        }
        Ok(chunks.finish()?)
    }
}

#[test]
fn refinement_falsifies_from_truncated_traces() {
    // Random search violates none of these in 400 simulations.
    for requirement in [
        "always[0,5] (y < 0.9)",
        "eventually[1,10] (abs(y - 0.3) < 0.25)",
        "eventually[4,10] (abs(y - 0.5) > 0.03)",
    ] {
        for name in ["auto", "arx"] {
            let simulation_count = count_simulations(requirement, StreamingLag, name, 30);
            assert!(simulation_count <= 20, "{name} on {requirement}: {simulation_count}");
        }
    }
}
