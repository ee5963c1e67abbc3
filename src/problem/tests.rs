//! Tests of the typed definition, against the `toml` crate's own parsing of the same text.

use std::fs;
use std::path::Path;

use indexmap::IndexMap;
use toml::Table;

use super::benchmarks::PROBLEMS;
use super::{Fingerprint, Problem, ProblemSource};
use crate::system::Function;

/// Has every key of a command's problem, in unusual orders, with integers and floats.
const COMMAND_PROBLEM: &str = r#"
[requirements]
bounded = "always slow"

[system]
step = 0.5
timeout = 30
outputs = ["speed"]
launcher = [["env"], ["nice", "-n1"]]
early_termination = "hold"
command = ["simulator", "--fast"]
noisy = false
parts = true
files = ["wind.csv"]
horizon = 10
keep_alive = true

[inputs]
throttle = { rate = 2, interpolation = "linear", every = 2.5, span = 5, range = [0, 1.0] }
gear = { dwell = 1, segments = 3, values = [3, 1, 2.0] }
brake = { segments = 2, type = "boolean" }
wind = { interpolation = "linear", column = "gust", file = "wind.csv" }

[parameters]
mass = { range = [1, 3], type = "integer" }
drag = { type = "real", range = [0.5, 0.5] }

[constraints]
light = "mass + throttle <= limit"

[constants]
limit = 5
margin = 1.0

[definitions]
slow = "speed < limit + margin"

[fitness]
bounded = "-mean[0,5](throttle)"

[import]
requirements = ["imported"]
file = "requirements.stl"
dialect = "breach"
"#;

const MODEL_PROBLEM: &str = r#"
[system]
constants = { gain = 2, weights = [1, "gain / 2"] }
model = "tank.model.toml"
choices = 2
horizon = 4
step = 1

[inputs.inflow]
range = [0, 1]
segments = 2

[requirements]
bounded = "always (level < gain)"
"#;

const MODEL: &str = r#"
[constants]
gain = 1
weights = [1, 1]

[variables]
level = [0, 1]

[flow]
level = "gain * inflow - weights[2]"
"#;

fn create_project() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("wind.csv"), "time,gust\n0,0\n10,4\n").unwrap();
    fs::write(directory.path().join("requirements.stl"), "imported := alw (speed[t] < 9)\n").unwrap();
    fs::write(directory.path().join("tank.model.toml"), MODEL).unwrap();
    directory
}

/// Serialises each top-level table, which keeps its key order and number types.
fn serialize_sections(tables: &Table) -> IndexMap<&String, String> {
    tables.iter().map(|(key, table)| (key, serde_json::to_string(table).unwrap())).collect()
}

#[track_caller]
fn assert_tables_match_text(tables: &Table, text: &str) {
    assert_eq!(serialize_sections(tables), serialize_sections(&text.parse().unwrap()));
}

#[track_caller]
fn assert_text_loads_as_same_problem(problem: &Problem) {
    assert_tables_match_text(&problem.to_tables(), &problem.text);
    let loaded = Problem::parse("problem.toml", &problem.text, &problem.directory).unwrap();
    assert_eq!(loaded.space, problem.space);
    assert_eq!(loaded.outputs, problem.outputs);
    assert_eq!(loaded.is_noisy, problem.is_noisy);
    assert_eq!(loaded.create_task(&[]).unwrap().requirements, problem.create_task(&[]).unwrap().requirements);
    assert_eq!(Fingerprint::compute(&loaded).unwrap(), Fingerprint::compute(problem).unwrap());
}

#[test]
fn definition_keeps_key_order_and_number_types() {
    let benchmark_texts = PROBLEMS.iter().map(|(_, text)| *text);
    for text in benchmark_texts.chain([COMMAND_PROBLEM, MODEL_PROBLEM]) {
        let source = ProblemSource::from_text("p.toml", text, Path::new(".")).unwrap();
        assert_tables_match_text(&source.definition.to_table(), text);
    }
}

#[test]
fn text_of_derived_problem_loads_as_same_problem() {
    let directory = create_project();
    let other_directory = tempfile::tempdir().unwrap();
    for text in [COMMAND_PROBLEM, MODEL_PROBLEM] {
        let problem = Problem::parse("p.toml", text, directory.path()).unwrap();
        let with_function = problem.with_function(&Function::from_name("simulate")).unwrap();
        assert_eq!(with_function.space, problem.space);

        let with_outputs = with_function.with_outputs(["extra".into(), "bounded".into()].iter()).unwrap();
        assert_eq!(with_outputs.outputs, [&["extra".to_string()], &problem.outputs[..]].concat());

        let constants = IndexMap::from([("limit".into(), 7.25)]);
        let with_constants =
            ProblemSource::from(&problem).with_constants(&constants).unwrap().build().unwrap();
        assert_eq!(with_constants.definition.constants["limit"].value.to_f64(), 7.25);

        let second_text = format!(
            "[system]\nfunction = 'second'\nhorizon = {}\nstep = {}\n[requirements]\nlow = 'always (y < 1)'",
            problem.space.horizon(),
            problem.space.time[1]
        );
        let second = ProblemSource::from_text("second.toml", &second_text, other_directory.path()).unwrap();
        let with_inputs = second.with_inputs_of(&problem).build().unwrap();
        assert_eq!(with_inputs.space.inputs, problem.space.inputs);

        let pair = ProblemSource::from_inputs_of(
            &problem,
            "pair",
            vec!["gap".into()],
            true,
            ("close", "always (gap < 1)"),
        );
        let pair = pair.build().unwrap();
        assert_eq!(pair.space, problem.space);

        let from_tables = Problem::from_tables("tables", &text.parse().unwrap(), directory.path()).unwrap();
        assert_eq!(from_tables.space, problem.space);

        for derived in [problem, with_function, with_outputs, with_constants, with_inputs, pair, from_tables]
        {
            assert_text_loads_as_same_problem(&derived);
        }
    }
}

#[test]
fn function_follows_the_remaining_system_keys() {
    let text = "[system]\nfunction = 'old'\ntimeout = 5\noutputs = ['y']\nhorizon = 2\nstep = 1\n\
                [parameters.p]\nrange = [0, 1]";
    let problem = Problem::parse("p.toml", text, Path::new(".")).unwrap();
    let tables = problem.with_function(&Function::from_name("new")).unwrap().to_tables();
    let keys: Vec<&String> = tables["system"].as_table().unwrap().keys().collect();
    assert_eq!(keys, ["outputs", "horizon", "step", "function"]);
}

#[test]
fn error_in_derived_problem_points_at_original_line() {
    let directory = create_project();
    let text = format!("# A comment.\n{}", MODEL_PROBLEM.replace("always", "eventually[0,9]"));
    let problem = Problem::parse("p.toml", &text, directory.path()).unwrap();
    let error =
        problem.with_function(&Function::from_name("simulate")).unwrap().create_task(&[]).unwrap_err();
    assert!(error.to_string().contains("p.toml:15:11"), "{error}");
}

#[test]
fn error_in_tables_names_the_key() {
    let directory = create_project();
    for (old, new, expected) in [
        ("[0, 1]", "[1, 0]", "tables: inputs.inflow.range: a range is [low, high]"),
        ("level < gain", "levl < gain", "tables: requirements.bounded:1:9"),
    ] {
        let tables = MODEL_PROBLEM.replace(old, new).parse().unwrap();
        let error = Problem::from_tables("tables", &tables, directory.path()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
