//! Short model files that expand beyond the limits, and interrupts.

use falsum::system::{Fault, SystemContext};

use super::fixture::*;

const TIMING: &str = "horizon = 1\nstep = 0.1\n";

#[test]
fn oversized_model_is_refused() {
    let comment = format!("0 # {}", "-".repeat(100_000));
    let empty_lists: String =
        (0..5).map(|index| format!("constants.'c{index}[i = 1:4999]' = []\n")).collect();
    let choices: Vec<_> = (1..=10).map(|index| format!("(z > {index} or z < -{index})")).collect();
    for (statements, cause) in [
        ("variables.'x[i = 1:4000]' = 'sum(j = 1:60000, 0)'".into(), "more than 2000000 parts"),
        (format!("variables.'x[i = 1:4000]' = '{comment}'"), "more than 2000000 parts"),
        (format!("definitions.'d[i = 1:4000]' = '{comment}'"), "more than 2000000 parts"),
        (format!("variables.'{}[i = 1:4000]' = 0", "x".repeat(200)), "at most 200 characters"),
        (empty_lists, "more than 20000 expressions"),
        (format!("edges = [{{ guard = '{}' }}]", choices.join(" and ")), "more than 1000 alternatives"),
    ] {
        let error = get_load_error(&format!("variables.z = 0\n{statements}"), TIMING);
        assert!(error.contains(cause), "{error:.300}");
    }
    let error = get_load_error("variables.'x[i = 1:201]' = 0", "horizon = 1e6\nstep = 1");
    assert!(error.contains("outputs times samples"), "{error}");
}

#[test]
fn mode_with_too_many_jumps_fails_the_simulation() {
    let pairs = "automata.'a[i = 1:13]'.edges = [{ label = 'go' }, { label = 'go' }]";
    for statements in [
        format!("automata.lead.edges = [{{ for = 'k = 1:4000', label = 'go' }}]\n{pairs}"),
        format!("automata.'b[i = 1:400]'.edges = [{{ label = 'go' }}]\n{pairs}"),
        "invariant = 'all(i = 1:4000, z < i)'\nedges = [{ for = 'i = 1:2000' }]".into(),
    ] {
        let reason = get_failure_reason(&load_model(&format!("variables.z = 0\n{statements}"), TIMING));
        assert!(reason.contains("more than 1000000 edges"), "{reason}");
    }
}

#[test]
fn interrupt_stops_a_simulation() {
    let problem = load_model("variables.x = 1\nflow.x = '-x'", TIMING);
    let context = SystemContext::default();
    context.interrupt.raise();
    let mut system = problem.simulator.create_system(&context);
    assert_eq!(system.simulate(&problem.space.create_stimulus(&[]), 0).unwrap_err(), Fault::Interrupted);
}
