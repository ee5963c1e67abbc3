//! The built-in models: the ARCH-COMP falsification benchmarks, and a suite from textbook control.

mod afc;
mod at;
mod builtin;
mod cc;
mod f16;
mod model_inputs;
mod nn;
mod pm;
mod sc;
mod textbook;

pub use builtin::{Builtin, Parameter, StimulusError};
use textbook::{holdout, tune};

/// Every built-in model.
pub const ALL: &[Builtin] = &[
    at::MODEL,
    cc::MODEL,
    nn::MODEL,
    sc::MODEL,
    afc::MODEL,
    f16::model::MODEL,
    pm::MODEL,
    tune::glucose::MODEL,
    tune::pendulum::MODEL,
    tune::reactor::MODEL,
    tune::rooms::MODEL,
    tune::rover::MODEL,
    tune::servo::MODEL,
    tune::suspension::MODEL,
    holdout::arm::MODEL,
    holdout::compressor::MODEL,
    holdout::generator::MODEL,
    holdout::neutraliser::MODEL,
    holdout::router::MODEL,
    holdout::ship::MODEL,
    holdout::tanks::MODEL,
];

/// The built-in model called `name`.
pub fn find_model(name: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|model| model.name == name)
}
