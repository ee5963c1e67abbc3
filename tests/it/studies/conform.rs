//! `falsum conform`, as a user calls it.

use falsum::signal::CsvTable;
use serde_json::{Value, json};

use super::fixture::{INPUT, INTERRUPT, assert_console_examples, count_requests, write_system};
use crate::support::TestDirectory;

/// `a` gives `y = u`, and `b` gives `y = output`.
fn create_system_pair(output: &str, behaviour: &str, problem_suffix: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    write_system(&directory, "a", "u", "", INPUT);
    write_system(&directory, "b", output, behaviour, problem_suffix);
    directory
}

fn run_conform(directory: &TestDirectory, exit_code: i32, arguments: &str) -> Value {
    directory.run_falsum(&format!("conform --json {arguments}")).assert_exit(exit_code, "").parse_json()
}

#[test]
fn changed_shift_threshold_has_a_distance_and_a_copy_has_none() {
    let directory = TestDirectory::new();
    let page = include_str!("../../../docs/conformance.md");
    directory.write("late.toml", page.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0);
    assert_console_examples(&directory, page);
    let same = run_conform(&directory, 0, "at-2 at-2 --epsilon 0 --budget 10");
    assert_eq!(same["epsilon"], 0.0);
    assert_eq!(same["difference"], Value::Null);

    let late = run_conform(
        &directory,
        1,
        "at-2 late.toml --tau 0.05 --output speed --epsilon 0.1 --budget 30 --out r",
    );
    let [first, second] =
        ["first", "second"].map(|side| CsvTable::read(directory.path(&format!("r/{side}.csv"))).unwrap());
    assert_eq!(first.get_column("throttle").unwrap(), second.get_column("throttle").unwrap());
    let [lhs, rhs] = [&first, &second].map(|table| table.get_column("speed").unwrap());
    assert_eq!(
        late["epsilon"],
        compute_directed_distance(lhs, rhs, 5).max(compute_directed_distance(rhs, lhs, 5))
    );
}

/// The maximum distance from a value of `source` to the nearest of `target` within `radius` samples.
fn compute_directed_distance(source: &[f64], target: &[f64], radius: usize) -> f64 {
    let distances = source.iter().enumerate().map(|(index, value)| {
        let window = &target[index.saturating_sub(radius)..target.len().min(index + radius + 1)];
        window.iter().map(|other| (other - value).abs()).fold(f64::MAX, f64::min)
    });
    distances.fold(0.0, f64::max)
}

#[test]
fn distance_is_scaled_and_both_systems_are_counted() {
    let directory = create_system_pair("1.5 * u", "", "");
    let result =
        run_conform(&directory, 1, "a.toml b.toml --output y=0.25 --epsilon 1.9 --budget 21 --jobs 2");
    assert_eq!(result["epsilon"], 2.0);
    assert_eq!(result["difference"]["values"], json!([1.0, 1.5]));
    assert_eq!(result["simulations"], 20);
    assert_eq!(count_requests(&directory, "a"), 10);
    assert_eq!(count_requests(&directory, "b"), 10);
}

#[test]
fn each_system_keeps_its_timestamps() {
    // A spike between the first system's timestamps, which the second one's step would miss too.
    let spike = "reply['time'] = request['time'][:2] + [0.6] + request['time'][2:]; reply['outputs']['y'].insert(2, 9)";
    let directory = create_system_pair("u", spike, "");
    directory.write("a.toml", directory.read("a.toml").replace("[0, 1]", "[1, 1]"));
    directory.write("b.toml", directory.read("b.toml").replace("step = 0.5", "step = 0.4"));
    for tau in [0.0, 0.3] {
        let result = run_conform(&directory, 0, &format!("a.toml b.toml --tau {tau} --out r{tau}"));
        assert_eq!(result["epsilon"], 8.0);
        assert_eq!(result["difference"]["times"], json!([0.5, 0.6]));
    }
    assert_eq!(CsvTable::read(directory.path("r0/second.csv")).unwrap().time()[..4], [0.0, 0.4, 0.6, 0.8]);
}

#[test]
fn incompatible_systems_are_rejected() {
    for (problem_suffix, options, message) in [
        ("[inputs.u]\nrange = [0, 2]\nsegments = 2", "", "the input `u` has another range or shape"),
        ("[inputs.v]\nrange = [0, 1]\nsegments = 2", "", "the input `v` here, but not in a.toml"),
        ("[parameters.k]\nrange = [0, 1]", "", "the parameter `k` here"),
        ("", " --output z", "unknown output `z`"),
        ("", " --output y=0", "above 0"),
        ("", " --tau -1", "not negative"),
    ] {
        let directory = create_system_pair("u", "", problem_suffix);
        directory.run_falsum(&format!("conform a.toml b.toml --out r{options}")).assert_exit(2, message);
        assert!(!directory.path("r").exists());
    }
    let directory = create_system_pair("u", "", "");
    directory.write("c.toml", directory.read("b.toml").replace("horizon = 4", "horizon = 5"));
    directory
        .run_falsum("conform a.toml c.toml")
        .assert_exit(2, "the horizon is 5 s here, and 4 s in a.toml");
    directory.write("c.toml", directory.read("b.toml").replace("['y']", "['z']"));
    directory.run_falsum("conform a.toml c.toml").assert_exit(2, "none of the outputs");
    directory.write("c.toml", directory.read("a.toml").replace("python3", "no-such-program"));
    directory.run_falsum("conform c.toml b.toml --out r").assert_exit(2, "the first system");
    assert!(!directory.path("r").exists());
}

#[test]
#[cfg(unix)]
fn interrupt_between_the_two_systems_loses_no_simulation() {
    let directory = create_system_pair("u * u", INTERRUPT, "");
    assert_eq!(run_conform(&directory, 130, "a.toml b.toml --budget 8 --out r")["simulations"], 5);
    let resumed = directory.run_falsum("resume r --budget 12 --json").assert_exit(0, "").parse_json();
    assert_eq!(count_requests(&directory, "a"), 6);
    assert_eq!(count_requests(&directory, "b"), 7);
    assert_eq!(resumed, run_conform(&create_system_pair("u * u", "", ""), 0, "a.toml b.toml --budget 12"));
    directory.write("b.py", "changed");
    directory.run_falsum("resume r --budget 20").assert_exit(2, "`b.py` has changed");

    let failing =
        create_system_pair("u", "if n == 2: reply = {'id': request['id'], 'error': 'diverged'}", "");
    failing
        .run_falsum("conform a.toml b.toml --budget 8")
        .assert_exit(3, "1 simulation failed; the last: the second system");
}

/// `x` rises at a free rate from a free start, and `y` is `gain` times it.
const RAMP: &str = "[constants]\ngain = 1\n[variables]\nx = [0, 1]\n[flow]\nx = [1, 2]\n\
                    [definitions]\ny = 'gain * x'";

fn create_ramp_pair(first_suffix: &str, second_suffix: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    let system = "[system]\nmodel = 'ramp.toml'\nhorizon = 4\nstep = 1\n";
    directory.write("ramp.toml", RAMP);
    directory
        .write("a.toml", [system, first_suffix].concat())
        .write("b.toml", [system, second_suffix].concat());
    directory
}

#[test]
fn two_models_share_their_free_choices() {
    let directory = create_ramp_pair(
        "[parameters.p]\nrange = [0, 1]",
        "constants = { gain = 2 }\n[parameters.q]\nrange = [1, 1]",
    );
    let epsilon =
        run_conform(&directory, 0, "a.toml b.toml --budget 20 --out r")["epsilon"].as_f64().unwrap();
    assert!(epsilon > 8.0 && epsilon <= 9.0, "{epsilon}");
    directory.run_falsum("resume r --budget 24").assert_exit(0, "over 12 inputs");
}

#[test]
fn conform_ignores_the_requirements_of_a_problem() {
    let directory = create_ramp_pair("[requirements]\nr = 'always (x < 2.5 or x > 2.6)'", "");
    let output = directory.run_falsum("conform a.toml b.toml --epsilon 0 --budget 6 --out r");
    output.assert_exit(0, "epsilon = 0 ").assert_exit(0, "report: r");
}

#[test]
fn commands_for_ordinary_runs_reject_a_conformance_run() {
    let directory = create_ramp_pair("", "constants = { gain = 2 }");
    run_conform(&directory, 1, "a.toml b.toml --epsilon 0 --budget 2 --out r");
    for arguments in ["replay r", "shrink r", "ask r", "tell r --failed x", "resume r --junit x.xml"] {
        directory.run_falsum(arguments).assert_exit(2, "a run of `mine` or `conform`");
    }
}

#[test]
fn difference_is_found_in_either_order_of_the_systems() {
    let directory = TestDirectory::new();
    let text = falsum::problem::Problem::get_benchmark_text("at-2").unwrap();
    directory.write("late.toml", format!("{text}\n[parameters.upshift_offset_2]\nrange = [2, 2]\n"));
    for problems in ["at-2 late.toml", "late.toml at-2"] {
        let arguments = format!("{problems} --output speed --epsilon 0.01 --budget 20 --strategy random");
        assert!(run_conform(&directory, 1, &arguments)["epsilon"].as_f64().unwrap() > 0.1, "{problems}");
    }
}
