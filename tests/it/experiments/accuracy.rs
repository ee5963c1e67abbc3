//! Experiments with the table `[accuracy]`.

use super::fixture::get_number;
use crate::support::TestDirectory;

/// `y` is the cumulative sum of `u`. A simulation fails if `u` starts above the command-line argument.
const SIMULATOR: &str = r#"
import itertools, json, sys
for line in sys.stdin:
    request = json.loads(line)
    u = request["inputs"]["u"]
    reply = {"outputs": {"y": [0, *itertools.accumulate(u[:-1])]}}
    if u[0] > float(sys.argv[1]):
        reply = {"error": "too high"}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
"#;

const EXPERIMENT: &str = r#"
problems = ["p.toml"]
seeds = 2
strategies = ["arx", { name = "auto", label = "=flat", options = { surrogate = "none", correction = "none" } }, "dtfal"]
accuracy = { training = [40, 4], unseen = 50 }
"#;

fn create_test_directory(failure_threshold: f64) -> TestDirectory {
    let problem = format!(
        "system = {{ command = ['python3', 'sum.py', '{failure_threshold}'], keep_alive = true, horizon = 8, step = 1, \
         outputs = ['y'] }}\ninputs.u = {{ range = [0, 1], segments = 2 }}\nrequirements.r = 'always (y < 5)'"
    );
    let directory = TestDirectory::new();
    directory.write("sum.py", SIMULATOR).write("p.toml", problem).write("e.toml", EXPERIMENT);
    directory
}

#[test]
fn scores_distinguish_exact_constant_and_tree_surrogates() {
    let result = create_test_directory(0.9).run_falsum("compare e.toml --json").parse_json();
    assert_eq!(result["training"], serde_json::json!([4, 40]));
    assert_eq!(result["simulations"], 2 * (40 + 50));
    assert!(get_number(&result, "/summary/0/1/correlation") > 0.999);
    assert!(get_number(&result, "/summary/0/1/error") < 1e-3);
    assert_eq!(result["summary"][1][1], serde_json::json!({ "correlation": 0.0, "error": null }));
    let small_tree_correlation = get_number(&result, "/rows/0/scores/2/0/correlation");
    let large_tree_correlation = get_number(&result, "/rows/0/scores/2/1/correlation");
    assert!(small_tree_correlation < large_tree_correlation);
    assert!((0.7..0.999).contains(&large_tree_correlation));
}

#[test]
fn result_files_are_independent_of_job_count() {
    let directory = create_test_directory(2.0);
    directory.run_falsum("compare e.toml --jobs 1 --out one").assert_exit(0, "Rank correlation");
    directory.run_falsum("compare e.toml --jobs 3 --out three").assert_exit(0, "Free-run error");
    for file in ["accuracy.csv", "tables.md", "tables.tex", "report.html"] {
        let text = directory.read(&format!("one/{file}"));
        assert!(text.contains("=flat"), "{file}");
        assert_eq!(text, directory.read(&format!("three/{file}")), "{file}");
    }
    let csv = directory.read("one/accuracy.csv");
    assert_eq!(csv.lines().count(), 1 + 3 * 2 * 2);
    assert!(csv.contains("\np,r,'=flat,1,40,0.0,\n"), "{csv}");
}

#[test]
fn invalid_accuracy_experiment_reports_cause() {
    let directory = create_test_directory(-1.0);
    directory
        .run_falsum("compare e.toml --jobs 1")
        .assert_exit(2, "p r, seed 0: no unseen input is left")
        .assert_exit(2, "too high");
    directory.run_falsum("compare e.toml --shard 1/2").assert_exit(2, "keeps no trials");
    for (from, to, message) in [
        ("[40, 4]", "[]", "`training` is empty"),
        ("[40, 4]", "[0]", "from 1 to 256"),
        ("unseen", "unsen", "`unseen`"),
        ("seeds = 2", "together = true", "`together` is for searches"),
    ] {
        directory
            .write("e.toml", EXPERIMENT.replace(from, to))
            .run_falsum("compare e.toml")
            .assert_exit(2, message);
    }
}

#[test]
fn bundled_accuracy_experiment_loads() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/surrogate-accuracy.toml");
    assert!(falsum::experiment::Experiment::load(path.as_ref()).unwrap().accuracy.is_some());
}
