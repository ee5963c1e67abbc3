//! A search together with its run directory: created anew, or restored from its journal.

mod create;
mod discovery;
mod error;
mod import;
mod open;
mod recorder;
mod restore;
mod search;
mod state;

pub use self::open::{OpenMode, attach_function};
pub use self::recorder::create_input_trace;
pub use self::restore::create_passive_search;
pub use self::state::Session;
