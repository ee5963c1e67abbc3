//! The typed contents of a problem file.
//!
//! Each type has `read`, which checks all that needs neither another table nor a file, and a conversion back to
//! TOML. The conversion keeps the source's key order and number types, because experiment trial keys hash them.

mod import;
mod root;
mod signals;
mod system;
mod table;

#[cfg(test)]
pub use self::import::IMPORT_KEYS;
pub use self::import::{ImportDefinition, ImportSource};
pub use self::root::ProblemDefinition;
#[cfg(test)]
pub use self::root::TABLE_KEYS;
pub use self::signals::{
    ChangeLimit, FileInput, InputDefinition, InputKind, ParameterDefinition, SearchedInput, Segmentation,
    validate_range,
};
#[cfg(test)]
pub use self::signals::{DOMAIN_KEYS, SHAPE_KEYS};
#[cfg(test)]
pub use self::system::SYSTEM_KEYS;
pub use self::system::{
    ModelConstant, ModelReference, ModelValue, OutputList, ProcessOptions, SystemDefinition, SystemKind,
};
pub use self::table::{Number, Section};
