//! `falsum edit`.

mod client;
mod page;
mod server;
