use serde_json::json;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT};
use crate::support::TestDirectory;

fn create_rig_project(requirements: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write(
        "p.toml",
        format!("[system]\nhorizon = 4\nstep = 0.5\noutputs = ['y']\n{INPUT_TABLE}{requirements}"),
    );
    directory
}

/// The trace of a rig whose `y` is its `u`.
fn simulate_rig(input: &str) -> String {
    let rows = input.lines().skip(1).map(|row| format!("{row},{}\n", row.split_once(',').unwrap().1));
    format!("time,u,y\n{}", rows.collect::<String>())
}

#[test]
fn ask_tell_run_equals_a_run_with_a_simulator() {
    let requirement = "[requirements]\nr = 'always (abs(y - 0.3) > 0.02)'";
    let directory = create_rig_project(requirement);
    let reference = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{requirement}"), "");
    let mut input = directory.run_falsum("ask r --problem p.toml --seed 3").assert_exit_code(0).stdout;
    assert_eq!(directory.run_falsum("ask r").assert_exit_code(0).stdout, input);
    while !input.is_empty() {
        directory.write("t.csv", simulate_rig(&input));
        assert!(directory.run_falsum("tell r t.csv").status <= 1);
        input = directory.run_falsum("ask r").stdout;
    }
    assert_eq!(
        directory.run_falsum("ask r --json").assert_exit_code(1).parse_json(),
        reference.run_falsum("run p.toml --seed 3 --out r --json").parse_json()
    );
    assert_eq!(directory.read_proposals("r"), reference.read_proposals("r"));
    directory.run_falsum("run p.toml").assert_exit_code(2).assert_output_contains(&["falsum ask"]);
}

#[test]
fn batch_is_accepted_in_any_order_and_a_rejected_file_uses_no_budget() {
    let directory = create_rig_project(SAFE_REQUIREMENT);
    let listed = directory
        .run_falsum("ask r --problem p.toml --strategy random --budget 3 --count 5")
        .assert_exit_code(0)
        .stdout;
    assert_eq!(listed, "1\tr/asked/1.csv\n2\tr/asked/2.csv\n3\tr/asked/3.csv\n");
    for (csv, cause) in [
        ("time,y\n0,0\n4,0", "--id"),
        ("time,u,y\n0,9,0\n4,9,0", "not the trace"),
        ("time,y\n0,0\n4,high", "high"),
    ] {
        directory.write("t.csv", csv);
        directory.run_falsum("tell r t.csv").assert_exit_code(2).assert_output_contains(&[cause]);
    }
    directory.write("t.csv", "time,y\n0,0\n4000,0");
    directory
        .run_falsum("tell r t.csv --id 1")
        .assert_exit_code(2)
        .assert_output_contains(&["t.csv", "horizon"]);

    directory.write("t.csv", simulate_rig(&directory.read("r/asked/3.csv")));
    directory.run_falsum("tell r t.csv").assert_exit_code(0);
    directory
        .run_falsum("tell r t.csv --id 3")
        .assert_exit_code(2)
        .assert_output_contains(&["no input with the id 3"]);
    directory.run_falsum("tell r --failed tripped --id 1").assert_exit_code(0);
    directory.write("t.csv", "time,y\n0,0\n4,0");
    let result = directory.run_falsum("tell r t.csv --json").assert_exit_code(3).parse_json();
    assert_eq!(
        (&result["stop_reason"], &result["failures"][0]["message"]),
        (&json!("budget-spent"), &json!("tripped"))
    );
    assert_eq!(directory.read_finished_ids("r"), [3, 1, 2]);
    directory.run_falsum("ask r --seed 1").assert_exit_code(2).assert_output_contains(&["--problem"]);
}
