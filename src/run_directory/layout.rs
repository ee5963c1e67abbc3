//! The names of the files in a run directory, as relative paths.

use std::collections::HashSet;

/// Its presence marks a directory as a complete run.
pub const MANIFEST: &str = "run.json";
pub const PROBLEM: &str = "problem.toml";
pub const SNAPSHOT: &str = "snapshot.json";
pub const JOURNAL: &str = "journal.jsonl";
pub const TRACES: &str = "traces.bin";
pub const RESULT: &str = "result.json";
pub const REPORT: &str = "report.html";
pub const LOG: &str = "log.txt";
pub const COUNTEREXAMPLES: &str = "counterexamples";
pub const SHRUNK: &str = "shrunk";

/// The names of the two systems of `conform`, and of their subdirectories.
pub const SIDES: [&str; 2] = ["first", "second"];

/// It exists until the manifest is written, and shows that an interrupted creation left the other files.
pub const CREATION_MARKER: &str = ".falsum-incomplete";

const MAX_STEM_CHARACTERS: usize = 56;

/// Windows reserves these names, with or without a number.
const DEVICE_NAMES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// The counterexample at `index` of the requirement whose file stem is `stem`.
pub fn format_counterexample_path(stem: &str, index: usize) -> String {
    match index {
        0 => format!("{COUNTEREXAMPLES}/{stem}.csv"),
        _ => format!("{COUNTEREXAMPLES}/{stem}.{}.csv", index + 1),
    }
}

/// The shrunk counterexample of the requirement whose file stem is `stem`.
pub fn format_shrunk_path(stem: &str) -> String {
    format!("{SHRUNK}/{stem}.csv")
}

/// The input with the lowest mean robustness of the requirement whose file stem is `stem`.
pub fn format_incumbent_path(stem: &str) -> String {
    format!("lowest-mean/{stem}.csv")
}

/// The input of the failed simulation `id`.
pub fn format_failure_path(id: usize) -> String {
    format!("failures/{id}.csv")
}

/// The input that `ask` returned for the simulation `id`.
pub fn format_request_path(id: usize) -> String {
    format!("asked/{id}.csv")
}

/// For each name, a file stem that is valid on every platform and differs from the others in more than case.
/// A name that had to change ends in `~` and its position, counted from 1.
pub fn create_file_stems<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut used_names = HashSet::new();
    let mut stems = Vec::new();
    for (index, name) in names.into_iter().enumerate() {
        let stem = sanitize_name(name);
        let lowercase = name.to_lowercase();
        let is_reserved = DEVICE_NAMES.contains(&lowercase.trim_end_matches(|c: char| c.is_ascii_digit()));
        let is_usable = stem == *name && !is_reserved && used_names.insert(lowercase);
        stems.push(if is_usable { stem } else { format!("{stem}~{}", index + 1) });
    }
    stems
}

/// The start of `name`, with `_` for each character but letters, digits and inner hyphens.
pub fn sanitize_name(name: &str) -> String {
    let characters = name.chars().take(MAX_STEM_CHARACTERS).enumerate();
    characters.map(|(index, c)| if c.is_alphanumeric() || c == '-' && index > 0 { c } else { '_' }).collect()
}
