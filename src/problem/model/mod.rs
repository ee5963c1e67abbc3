//! The model file that `model = "x.model.toml"` names. `docs/models.md` describes it.

mod automata;
mod decisions;
mod loader;
mod names;
mod reader;

pub use self::loader::load_model;
