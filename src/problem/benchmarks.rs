//! The problem files of the built-in benchmarks.

macro_rules! include_problems {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../models/", $name, ".toml")))),*]
    };
}

/// The name and text of each of the competition's problem files. A text's first line describes it.
pub const PROBLEMS: &[(&str, &str)] = include_problems!(
    "at-1" "at-2" "cc-1" "cc-2" "nn-1" "nn-2" "nnx-1" "nnx-2" "sc-1" "sc-2" "afc-2" "afc33-2" "f16-1"
    "pm-1" "pm-2" "sb1-2" "sb2-2" "sb3-2" "sb4-2" "sb5-2"
);
