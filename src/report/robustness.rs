//! Robustness in JSON, which has no literal for an infinite number.

use serde::{Deserialize, Serialize};

use crate::json_float;

/// A robustness value. An infinite one is serialised as a string.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Robustness(#[serde(with = "json_float")] pub f64);
