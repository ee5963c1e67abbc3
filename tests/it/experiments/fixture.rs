//! A problem with known violation probabilities, and readers of an experiment's results.

use serde_json::Value;

use crate::support::TestDirectory;

/// A uniform input violates `tenth` with probability 0.1, and `half` with probability 0.5.
pub const PROBLEM: &str = r#"
[system]
builtin = "pm"
horizon = 0.1
step = 0.01
[inputs.lrl]
range = [50, 90]
segments = 1
[requirements]
tenth = "lrl < 86"
half = "lrl < 70"
never = "lrl < 91"
"#;

impl TestDirectory {
    /// The rows of `trials.csv` in `results_directory`, without their timings.
    pub fn read_trials(&self, results_directory: &str) -> Vec<String> {
        let strip_timings = |line: &str| line.rsplitn(3, ',').last().unwrap().to_string();
        self.read(&format!("{results_directory}/trials.csv")).lines().skip(1).map(strip_timings).collect()
    }
}

/// Returns the number at the JSON `pointer`.
#[track_caller]
pub fn get_number(json: &Value, pointer: &str) -> f64 {
    json.pointer(pointer).and_then(Value::as_f64).expect(pointer)
}
