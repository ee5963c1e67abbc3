//! The server of the requirement editor.

mod context;
mod preview;
mod server;
mod traces;

pub use self::server::EditorServer;
