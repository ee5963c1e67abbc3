//! Values and limits that several tables of an experiment file share.

use std::path::Path;

use crate::error::Result;
use crate::problem::Item;

pub const MAX_TRIALS: usize = 1_000_000;

pub fn read_nonempty_list<'a>(list: &Item<'a>) -> Result<Vec<Item<'a>>> {
    let entries = list.read_list()?;
    if entries.is_empty() {
        return Err(list.create_error(format!("`{}` is empty", list.key)));
    }
    Ok(entries)
}

/// Reads the string `key` of `table`, which defaults to the file stem of `path`.
pub fn read_name(table: &Item, key: &str, path: &Path) -> Result<String> {
    Ok(match table.read_optional(key, Item::read_string)? {
        Some(name) => name.into(),
        None => path.file_stem().unwrap_or_default().to_string_lossy().into(),
    })
}
