//! What the search and the systems under test share: the search space, the task, the [`system::System`] trait and
//! the samples of a run.
//!
//! A strategy proposes *decisions*, a point of the unit cube. A [`signal::Space`] turns them into a
//! [`signal::Stimulus`], a system turns that into outputs, and together they form the trace on which the
//! requirements of the [`task::Task`] are evaluated. A [`history::History`] keeps the results as samples.
//!
//! ```
//! use falsum_core::signal::{Input, Interpolation, Range, Space, generate_timestamps};
//!
//! let range = Range { low: 0.0, high: 100.0 };
//! let throttle = Input::from_segment_count(range, 2, 4.0, Interpolation::Constant);
//! let space = Space::new(generate_timestamps(4.0, 1.0), [("throttle".into(), throttle)].into(), [].into());
//! assert_eq!(space.dimension(), 2);
//!
//! let stimulus = space.create_stimulus(&[0.25, 1.0]);
//! assert_eq!(stimulus.inputs["throttle"], [25.0, 25.0, 100.0, 100.0, 100.0]);
//! ```

pub mod history;
pub mod signal;
pub mod statistics;
pub mod system;
pub mod task;
