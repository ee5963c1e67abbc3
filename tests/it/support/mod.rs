//! The fixture of the command-line tests.

mod directory;
mod output;
mod simulator;
mod wait;

pub use self::directory::TestDirectory;
pub use self::output::{CommandOutput, assert_contains_all};
pub use self::simulator::PYTHON;
pub use self::wait::wait_until;
