//! What the fuzz targets share. `docs/install.md` says how to run them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum::api;
use falsum::signal::Trace;
use falsum::stl::{Formula, Online, Scope};
use tempfile::TempDir;

/// Uneven timestamps, one of them twice, and values with ties, both signs and one that overflows.
pub static TRACE: LazyLock<Trace> = LazyLock::new(|| {
    let time = vec![0.0, 0.5, 1.0, 1.0, 2.5, 3.0, 7.0, 10.0];
    let values = [0.0, 1.0, 1.0, -2.5, 3.0, 1e308, -0.0, 120.0];
    let names = ["a", "b", "c", "x", "y", "z", "x_1", "x_2", "speed", "rpm", "gear", "throttle", "brake"];
    let column = |(k, name)| (name, values.iter().cycle().skip(k).take(time.len()).copied().collect());
    let columns: Vec<(&str, Vec<f64>)> = names.into_iter().enumerate().map(column).collect();
    Trace::new(time, columns).unwrap()
});

/// The signals of [`TRACE`].
pub fn create_scope() -> Scope {
    Scope::of_signals(TRACE.columns().keys())
}

/// This process's own temporary directory.
pub fn get_scratch_directory() -> &'static Path {
    static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    DIRECTORY.path()
}

pub fn write_file(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = get_scratch_directory().join(name);
    fs::write(&path, content).unwrap();
    path
}

/// The value, if there is one. An error is formatted, as formatting can panic too.
pub fn format_error<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| error.to_string()).ok()
}

/// Renders, evaluates and explains the formula on [`TRACE`]. The online monitor must agree with the offline one.
pub fn evaluate_formula(formula: &Formula) {
    formula.to_english();
    format_error(api::evaluate_trace("", formula, &TRACE));
    format_error(formula.evaluate_signal(&TRACE));
    let Some(mut online) = format_error(Online::new(formula)) else { return };
    for (row, &time) in TRACE.time().iter().enumerate() {
        let values: Vec<f64> =
            formula.readings().iter().map(|reading| TRACE.signal(&reading.signal).unwrap()[row]).collect();
        online.push(time, &values).unwrap().for_each(drop);
    }
    assert_eq!(online.finish().unwrap().judgement.ok(), formula.judge(&TRACE).ok());
}
