//! `falsum validate`.

use std::path::PathBuf;

use crate::cli::output::{print, print_versioned};
use crate::cli::status::Status;
use crate::error::Result;
use crate::experiment::competition::ValidationStatus;
use crate::{api, report};

/// Replays an ARCH-COMP result file on the built-in models, and checks each claimed violation
#[derive(clap::Args)]
pub struct Arguments {
    /// The result file
    file: PathBuf,
    /// The maximum number of simulations that a trial may have used
    #[arg(long, value_name = "N", default_value_t = 1500)]
    budget: usize,
    /// The directory that holds sb1.safetensors to sb5.safetensors
    #[arg(long, value_name = "DIR", default_value = ".")]
    weights: PathBuf,
    /// Prints the validation status of each line as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let claims = api::validate(&self.file, &self.weights, self.budget)?;
        if self.json {
            print_versioned(&serde_json::json!({ "lines": claims }))
        } else {
            print(report::validation::format_claims(&claims))
        }?;
        let any = |ruling: ValidationStatus| claims.iter().any(|claim| claim.status == ruling);
        Ok(match (any(ValidationStatus::Rejected), any(ValidationStatus::Unchecked)) {
            (true, _) => Status::Violated,
            (false, true) => Status::Undecided,
            (false, false) => Status::Success,
        })
    }
}
