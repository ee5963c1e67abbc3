//! The progress bar and notices, on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const BAR_TEMPLATE: &str = "{bar:24} {pos}/{len} simulations, {elapsed}  {wide_msg}";
const REDRAW_INTERVAL: Duration = Duration::from_millis(250);

/// Receives the progress and the notices of an operation. The default value discards both.
#[derive(Clone, Default)]
pub struct Progress {
    bar: Option<ProgressBar>,
    caption: Option<Caption>,
}

/// Overrides the arguments of [`Progress::update`].
#[derive(Clone)]
struct Caption {
    simulations_per_step: usize,
    message: Arc<Mutex<String>>,
}

impl Progress {
    /// Writes notices to standard error, and draws a bar if that is a terminal.
    pub fn on_stderr() -> Self {
        let style = ProgressStyle::with_template(BAR_TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar: Some(bar), caption: None }
    }

    /// The same bar with steps of `simulations_per_step`, and a function that sets its message.
    pub(crate) fn with_caption(
        &self,
        simulations_per_step: usize,
    ) -> (Self, impl Fn(String) + Clone + use<>) {
        let message = Arc::new(Mutex::new(String::new()));
        let caption = Caption { simulations_per_step, message: message.clone() };
        let set_message = move |text| *message.lock().expect("nothing panics under the lock") = text;
        (Self { bar: self.bar.clone(), caption: Some(caption) }, set_message)
    }

    /// Prints `text` as a line above the bar.
    pub fn print_notice(&self, text: impl Display) {
        if let Some(bar) = &self.bar {
            // A closed terminal must not end the run.
            bar.suspend(|| _ = writeln!(io::stderr(), "{text}"));
        }
    }

    /// Shows that `completed_count` of at most `total_count` simulations are complete. `format_message` is called
    /// only if its result is shown.
    pub fn update(
        &self,
        completed_count: usize,
        total_count: usize,
        format_message: impl FnOnce() -> String,
    ) {
        let Some(bar) = self.bar.as_ref().filter(|bar| !bar.is_hidden()) else { return };
        if bar.length().is_none() {
            bar.enable_steady_tick(REDRAW_INTERVAL);
        }
        let simulations_per_step = self.caption.as_ref().map_or(1, |caption| caption.simulations_per_step);
        bar.set_length((total_count * simulations_per_step) as u64);
        bar.set_position((completed_count * simulations_per_step) as u64);
        bar.set_message(match &self.caption {
            Some(caption) => caption.message.lock().expect("nothing panics under the lock").clone(),
            None => format_message(),
        });
    }

    /// Removes the bar from the terminal.
    pub fn finish(&self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
