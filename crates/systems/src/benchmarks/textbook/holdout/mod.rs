//! The half that is only for reporting.

pub mod arm;
pub mod compressor;
pub mod generator;
pub mod neutraliser;
pub mod router;
pub mod ship;
pub mod tanks;
