//! Fragments of problem files, and JSON conversion, for the tests of the commands.

use serde_json::Value;

/// An input `u` in [0, 1] with two segments.
pub const INPUT_TABLE: &str = "[inputs.u]\nrange = [0, 1]\nsegments = 2\n";

/// A requirement `safe` that holds for every input of [`INPUT_TABLE`] if `y` equals `u`.
pub const SAFE_REQUIREMENT: &str = "[requirements]\nsafe = 'always (y < 2)'\n";

/// Converts a JSON `array` of numbers.
pub fn parse_numbers(array: &Value) -> Vec<f64> {
    array.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}
