//! Expressions, traces, formulas of signal temporal logic (STL), and their monitors.
//!
//! | Module | Contents |
//! |---|---|
//! | [`stl`] | Formulas, their parser, and the offline and online monitors |
//! | [`signal`] | Traces, and reading and writing them as CSV |
//! | [`expr`] | Arithmetic expressions, evaluated on columns or SIMD lanes |
//! | [`error`] | The error type of whole operations |
//!
//! A signal's value holds until the next sample, so a formula can be violated between two samples:
//!
//! ```
//! use falsum_stl::signal::Trace;
//! use falsum_stl::stl::{Formula, Scope, Verdict};
//!
//! let text = "always ((historically[0,3] (temperature > 90)) -> (fan > 0.5))";
//! let formula = Formula::parse(text, &Scope::of_signals(["temperature", "fan"]))?;
//! let signals = [("temperature", vec![20.0, 95.0, 60.0, 60.0]), ("fan", vec![0.0; 4])];
//! let trace = Trace::new(vec![0.0, 2.0, 9.0, 20.0], signals)?;
//!
//! let evaluation = formula.judge(&trace)?;
//! assert_eq!((evaluation.verdict, evaluation.robustness()), (Verdict::Violated, -0.5));
//! assert_eq!(formula.explain(&trace)?.find_main_fact().map(|fact| fact.time), Some(5.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod error;
pub mod expr;
pub mod signal;
pub mod stl;
