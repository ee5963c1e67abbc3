//! The model file: families, and its errors.

use super::fixture::*;
use crate::support::CommandOutput;

const TIMING: &str = "horizon = 3\nstep = 1\n";

#[test]
fn family_size_follows_a_constant_of_the_problem() {
    let model = "[constants]\nn = 2\ngain = [1, 10, 100]\n[variables]\n'x[i = 1:n]' = 'i'\n[definitions]\n\
                 'y[i = 1:n]' = 'gain[i] * x[i]'\ntotal = 'sum(i = 1:n, y[i]) + sum(i = 1:0, y[i])'\n\
                 [update]\n'x[1]' = 'x[n]'\n'x[i = 2:n]' = 'x[i - 1]'";
    let problem_suffix =
        format!("{TIMING}constants.n = 3\n[requirements]\nr = 'always all(i = 1:n, y[i] < 300)'");
    let problem = load_model(model, &problem_suffix);
    assert_eq!(simulate_uniform(&problem, 0.5).signal("total").unwrap(), [321.0, 213.0, 132.0, 321.0]);
    assert_eq!(problem.requirements[0].formula.predicates()[2].text, "y[3] < 300");
}

#[test]
fn problem_narrows_a_decision_and_keeps_its_switching_times_last() {
    let problem_suffix = format!(
        "{TIMING}[parameters.'x.initial']\nrange = [2, 2]\n[inputs.u]\nrange = [1, 1]\nsegments = 2\ndwell = 1"
    );
    let problem =
        load_model("[variables]\nx = [0, 5]\ny = [0, 4]\n[flow]\nx = 'u'\ny = 'u'", &problem_suffix);
    assert!(problem.space.parameters.keys().eq(["x.initial", "y.initial", "u.switch1"]));
    let trace = simulate_uniform(&problem, 1.0);
    assert_eq!((get_final_value(&trace, "x"), get_final_value(&trace, "y")), (5.0, 7.0));
}

#[test]
fn errors_name_the_cause_and_the_line() {
    for (statements, cause) in [
        ("flow.x = '-k * x'", "unknown name `k`"),
        ("tolerance = 1e-20", "from 1e-13 to 1e-3"),
        ("noise = { a = 'b', b = 'normal(0, 1)' }", "`b` has no value yet"),
        ("flow.xx = 1", "unknown variable `xx`; did you mean `x`?"),
        ("flow.x = 'normal(0, 1)'", "cannot be random"),
        ("flow.x = [2, 1]", "the first is the larger"),
        ("flow.x = 'x > 1'", "a condition where a number"),
        ("flow.x = 'y[4]'", "`y` has no member 4"),
        ("flow.x = 'y[1.5]'", "whole number"),
        ("flow.x = 'x[t-1]'", "only present values"),
        ("flows.x = 1", "did you mean `flow`?"),
        ("update.x = 'normal(0, -1)'", "must not be negative"),
        ("update.'y[i = 1:1e8]' = 1", "more than 5000"),
        ("update.x = 'sum(i = 1:1e9, i)'", "more than 200000"),
        ("invariant = 'x < 1 or x > 2'", "with `and` only"),
        ("edges = [{ guard = 'x = 1' }]", "write `==`"),
        ("edges = [{ guard = 'eventually x > 1' }]", "other times"),
        ("edges = [{ for = ['i = 1:4000', 'j = 1:4000'] }]", "more than 20000"),
        ("edges = [{ from = 'a', to = 'c' }]\nlocations = { a = {}, cc = {} }", "did you mean `cc`?"),
        ("automata.'a[i = 1:2]'.flow.x = 1", "another automaton gives `x` a flow"),
        ("definitions = { a = 'b', b = 'a' }", "in terms of itself"),
        ("definitions.x = '1'", "already has a meaning"),
        ("period = 1.5", "whole number of the problem's steps"),
    ] {
        let error =
            get_load_error(&format!("# A model\n{statements}\n[variables]\nx = 0\n'y[i = 1:3]' = 0"), TIMING);
        assert!(error.contains(cause) && error.contains("m.model.toml:2:"), "{statements}: {error}");
    }
    for (problem_suffix, cause) in
        [("constants.m = 3", "did you mean `n`?"), ("[constants]\nn = 3", "under [system]")]
    {
        let error = get_load_error("constants.n = 1\nvariables.x = 0", &format!("{TIMING}{problem_suffix}"));
        assert!(error.contains(cause) && error.contains("p.toml:"), "{error}");
    }
    assert!(get_load_error("[variables]\nx = 'y'\ny = 1", TIMING).contains("`y` has no value yet"));
}

#[test]
fn models_in_the_manual_load_and_run() {
    let page = read_project_file("docs/models.md");
    let blocks: Vec<&str> =
        page.split("```toml\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let (_, problem_suffix) = blocks[1].split_once(".model.toml\"\n").unwrap();
    write_model(blocks[0], problem_suffix).run_falsum("run p.toml --out r").assert_exit_code(1);
    for model in blocks[2..].iter().filter(|block| block.contains("[variables]")) {
        simulate_uniform(&load_model(model, "horizon = 5\nstep = 0.1"), 0.5);
    }
}

/// Runs `check --simulate` with the requirement `always (x < 9)`.
fn run_check(model: &str, tables: &str) -> CommandOutput {
    let problem_suffix = format!("horizon = 2\nstep = 1\n{tables}\n[requirements]\nr = 'always (x < 9)'");
    write_model(model, &problem_suffix).run_falsum("check p.toml --simulate")
}

#[test]
fn check_prints_a_series_of_choices_on_one_line() {
    let model = "variables = { x = 0, 'y[i = 1:2]' = 0 }\nflow = { x = [1, 2], 'y[i = 1:2]' = [1, 2] }";
    run_check(model, "[parameters.'x.rate1']\nrange = [1, 1]").assert_output_contains(&[
        "  parameter x.rate1: 1\n  parameter x.rate2 to x.rate10: 0 to 1\n",
        "  x.rate1 to x.rate10 = 1, 0.5, 0.5, ",
        "  y.rate1_1 to y.rate10_1 = 0.5\n  y.rate1_2 to y.rate10_2 = 0.5\n",
    ]);
}

#[test]
fn check_gives_the_reason_for_an_early_termination() {
    let model = "may_halt = true\ninvariant = 'x <= 1'\nvariables.x = 0\nflow.x = 1";
    run_check(model, "").assert_output_contains(&["time is blocked at t = 1"]);
}

#[test]
fn function_that_replaces_a_model_keeps_its_choices_and_constants() {
    let model = "[constants]\ntop = 3\n[variables]\nx = [0, 1]";
    let problem = load_model(model, "horizon = 1\nstep = 1\n[requirements]\nr = 'always (x < top)'");
    let function = falsum::system::Function::new("f", |_, _| unreachable!("nothing is simulated"));
    assert_eq!(problem.with_function(&function).unwrap().space, problem.space);
}

#[test]
fn setting_below_the_variables_is_refused() {
    let format_model = |update: &str| format!("[variables]\nx = 0\nperiod = 2\n[update]\nx = '{update}'");
    assert!(get_load_error(&format_model("x + 1"), TIMING).contains("before the first table"));
    assert_eq!(
        get_final_value(&simulate_uniform(&load_model(&format_model("x + period"), TIMING), 0.5), "x"),
        6.0
    );
}
