//! `falsum monitor`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::api::{self, Criteria};
use crate::cli::interrupts::install_interrupt_handler;
use crate::cli::output::print;
use crate::cli::status::Status;
use crate::cli::verdicts::{JunitOption, report_verdicts, write_junit_and_get_status};
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::report::{RowWriter, terminal};

/// Evaluates a recorded trace, or follows a stream
#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file with a column `time` and one for each signal, or `-` to follow standard input
    trace: PathBuf,
    /// A formula of signal temporal logic; may be repeated
    #[arg(long, value_name = "TEXT", required_unless_present_any = ["problem", "import"], allow_hyphen_values = true)]
    formula: Vec<String>,
    /// Evaluates the requirements in this file of Breach or RTAMT
    #[arg(long, value_name = "FILE")]
    import: Option<PathBuf>,
    /// Evaluates the requirements of this problem
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
    /// Evaluates each sample as the file grows, until Ctrl-C
    #[arg(long)]
    follow: bool,
    /// Also reports how far events may shift in time before the verdict changes
    #[arg(long)]
    time_robustness: bool,
    /// Prints the verdicts as one JSON object; for a stream, after one for each sample
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    junit: JunitOption,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let problem = self.problem.map(Problem::load).transpose()?;
        let criteria =
            Criteria { formulas: &self.formula, file: self.import.as_deref(), problem: problem.as_ref() };
        if !self.follow && self.trace != Path::new("-") {
            let verdicts = api::monitor(&self.trace, criteria, self.time_robustness)?;
            return report_verdicts(&verdicts, self.json, &self.junit);
        } else if self.time_robustness {
            return Err(Error::Argument(
                "--time-robustness needs a complete trace in a file, not a stream".into(),
            ));
        }
        let rows = RowWriter::new(io::stdout(), self.json);
        let Some(verdicts) = api::follow(&self.trace, criteria, rows, &install_interrupt_handler())? else {
            return Ok(Status::Interrupted);
        };
        if self.json {
            print(serde_json::to_string(&verdicts).expect("a result is valid JSON") + "\n")?;
        } else {
            _ = write!(io::stderr(), "{}", terminal::format_trace_verdicts(&verdicts));
        }
        write_junit_and_get_status(&verdicts, &self.junit)
    }
}
