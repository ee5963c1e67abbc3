//! `falsum monitor` on a file.

use serde_json::json;

use crate::support::{CommandOutput, TestDirectory};

fn run_monitor(csv: impl AsRef<[u8]>, formula: &str, options: &[&str]) -> CommandOutput {
    let directory = TestDirectory::new();
    directory.write("t.csv", csv);
    let mut command = directory.create_command(env!("CARGO_BIN_EXE_falsum"));
    CommandOutput::capture(command.args(["monitor", "t.csv", "--formula", formula]).args(options))
}

#[test]
fn verdict_determines_exit_code_and_json() {
    let irregular_csv = "time,x\n0,1\n1,1\n1.1,1\n1.2,9\n2,1\n";
    for (csv, formula, exit_code, verdict, robustness) in [
        (irregular_csv, "always[0,2] (x < 5)", 1, "violated", json!(-4.0)),
        ("time,x\n0,2\n1,3\n1,-1\n2,2\n", "always (x > 0)", 1, "violated", json!(-1.0)),
        ("time,x\n0,5\n1,5\n", "always (x < 5)", 1, "violated", json!(0.0)),
        ("time,x\n0,5\n1,5\n", "always (x <= 5)", 0, "satisfied", json!(0.0)),
        ("Time,X (m)\n0,1e300\n", "-x > 0", 1, "violated", json!(-1e300)),
        ("time,x\n0,1\n1,2\n2,3\n", "eventually[0,10] (x > 5)", 3, "inconclusive", json!("inf")),
    ] {
        let result = run_monitor(csv, formula, &["--json"]).assert_exit_code(exit_code).parse_json();
        let requirement = &result["requirements"][0];
        assert_eq!(requirement["verdict"], verdict, "{formula}");
        assert_eq!(requirement["robustness"], robustness, "{formula}");
    }
}

#[test]
fn remarks_explain_short_traces_and_vacuous_passes() {
    let csv = "time,x\n0,1\n1,2\n2,3\n";
    run_monitor(csv, "eventually[0,10] (x > 5)", &[])
        .assert_exit_code(3)
        .assert_output_contains(&["inconclusive: 10 s needed, 2 s given"]);
    run_monitor(csv, "always ((x > 10) -> (x < 1))", &[])
        .assert_exit_code(0)
        .assert_output_contains(&["`x > 10` never held"]);
}

#[test]
fn errors_report_location_and_cause() {
    let invalid_csv = "time,v\n0,1\n1,NaN\n2,1\n";
    run_monitor(invalid_csv, "always (v < 5)", &[]).assert_exit_code(2).assert_output_contains(&[
        "t.csv",
        "line 3",
        "`v` at t = 1",
    ]);
    run_monitor("time,v\n0,1\n", "always (vv > 0)", &[]).assert_exit_code(2).assert_output_contains(&[
        "did you mean `v`",
        "1:9",
        "^^",
    ]);
    run_monitor("time,v\n0,-1\n", "sqrt(v) > 0", &[])
        .assert_exit_code(2)
        .assert_output_contains(&["undefined", "t = 0"]);
}
