//! A file of Breach or RTAMT, read in each dialect.
#![no_main]

use falsum::problem::import_requirements;
use falsum::stl::Dialect;
use falsum_fuzz::{create_scope, evaluate_formula, format_error};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dialect in Dialect::NAMES.iter().map(|&(_, dialect)| Some(dialect)).chain([None]) {
        let requirements = format_error(import_requirements("spec.stl", text, dialect, &[], &create_scope()))
            .unwrap_or_default();
        requirements.values().for_each(|requirement| evaluate_formula(&requirement.formula));
    }
});
