//! A run's journal, a line `---`, and its `result.json`.
#![no_main]

use falsum::api::{self, Control, ResumeOptions};
use falsum_fuzz::{format_error, get_scratch_directory, write_file};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (journal, result) = text.split_once("---\n").unwrap_or((text, ""));
    write_file("run.json", include_bytes!("../../tests/data/run-format-1/run.json"));
    write_file("problem.toml", include_bytes!("../../tests/data/run-format-1/problem.toml"));
    write_file("traces.bin", include_bytes!("../../tests/data/run-format-1/traces.bin"));
    write_file("journal.jsonl", journal);
    write_file("result.json", result);
    format_error(api::report(get_scratch_directory(), None));

    // Interrupted from the start, it rebuilds the result and simulates nothing.
    let control = Control::default();
    control.interrupt.raise();
    format_error(api::resume(get_scratch_directory(), &ResumeOptions::default(), &control));
});
