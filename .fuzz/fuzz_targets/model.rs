//! The rest of a problem's `[system]` and its other tables, a line `---`, and the model file.
#![no_main]

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use falsum::api::{self, Control};
use falsum::problem::Problem;
use falsum_fuzz::{format_error, get_scratch_directory, write_file};

/// The keys that name a program, a library or a file, and the escape that could spell one.
const FORBIDDEN_WORDS: [&str; 8] =
    ["command", "launcher", "builtin", "function", "fmu", "lstm", "file", "\\"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((rest, model)) = text.split_once("\n---\n") else { return };
    if FORBIDDEN_WORDS.iter().any(|word| rest.contains(word)) {
        return;
    }
    write_file("model.toml", model);
    let text = format!("[system]\nmodel = 'model.toml'\n{rest}");
    let Some(problem) = format_error(Problem::parse("problem.toml", &text, get_scratch_directory())) else {
        return;
    };

    // A simulation may take long, but it must stop on an interrupt.
    let control = Control::default();
    let (done, done_receiver) = mpsc::channel::<()>();
    let interrupt = control.interrupt.clone();
    let watchdog = thread::spawn(move || {
        _ = done_receiver.recv_timeout(Duration::from_millis(50));
        interrupt.raise();
    });
    format_error(api::check(&problem, problem.space.time.len() <= 500, &control));
    drop(done);
    watchdog.join().unwrap();
});
