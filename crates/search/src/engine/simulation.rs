//! One call of a system.

use std::panic::{self, AssertUnwindSafe};

use falsum_core::signal::{Stimulus, TerminationPolicy, Trace};
use falsum_core::system::{Fault, StopPredicate, System};

/// Simulates `stimulus`, and returns the trace of its inputs and parameters and of the `output_names`, up to the
/// horizon. The `policy` applies if the system terminates early.
pub fn simulate(
    system: &mut dyn System,
    stimulus: Stimulus,
    output_names: &[String],
    policy: TerminationPolicy,
    seed: u64,
) -> Result<Trace, Fault> {
    simulate_until(system, stimulus, output_names, policy, seed, &|_| false)
}

/// Like [`simulate`], but a system that sends its trace in parts is stopped once `stop_predicate` holds.
pub fn simulate_until(
    system: &mut dyn System,
    stimulus: Stimulus,
    output_names: &[String],
    policy: TerminationPolicy,
    seed: u64,
    stop_predicate: StopPredicate,
) -> Result<Trace, Fault> {
    let outputs = call_system(system, &stimulus, seed, stop_predicate)?;
    Ok(stimulus.build_trace(outputs, output_names, policy)?)
}

/// The system's outputs, unvalidated. A panic becomes a failed simulation.
pub(super) fn call_system(
    system: &mut dyn System,
    stimulus: &Stimulus,
    seed: u64,
    stop_predicate: StopPredicate,
) -> Result<Trace, Fault> {
    match panic::catch_unwind(AssertUnwindSafe(|| system.simulate_until(stimulus, seed, stop_predicate))) {
        // The prefix of a later part is no prefix of the simulation.
        Ok(Err(Fault::NotFinite(prefix))) if stimulus.check_time_range(&prefix).is_ok() => Ok(*prefix),
        Ok(result) => result,
        Err(_) => Err(Fault::Failed("the model panicked".into())),
    }
}

/// The reason of the early termination of `trace`, if that is a failure.
pub(super) fn get_termination_failure(trace: &Trace) -> Option<String> {
    let termination = trace.termination()?;
    termination.is_failure.then(|| termination.reason.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns these values as `y`.
    struct ConstantSystem(Vec<f64>);

    impl System for ConstantSystem {
        fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
            Ok(Trace::new(stimulus.time.clone(), [("y", self.0.clone())])?)
        }
    }

    fn simulate_values(values: [f64; 3]) -> Result<Trace, Fault> {
        let stimulus = Stimulus { time: vec![0.0, 1.0, 2.0], inputs: [].into(), parameters: [].into() };
        simulate(&mut ConstantSystem(values.into()), stimulus, &["y".into()], TerminationPolicy::Hold, 0)
    }

    #[test]
    fn nan_through_trace_new_keeps_the_prefix() {
        let trace = simulate_values([1.0, 2.0, f64::NAN]).unwrap();
        assert_eq!(trace.columns()["y"], [1.0, 2.0]);
        assert_eq!(get_termination_failure(&trace).unwrap(), "`y` is NaN at t = 2");
        assert_eq!(simulate_values([f64::NAN, 2.0, 3.0]), Err(Fault::Failed("`y` is NaN at t = 0".into())));
    }
}
