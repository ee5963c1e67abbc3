//! The traces that the editor's pages show. Each page refers to its own upload by id.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use crate::signal::CsvTable;

/// Beyond this number of uploads, the least recently used one expires.
const MAX_UPLOADS: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("The editor no longer has this file. Choose it again.")]
pub(super) struct ExpiredUpload;

pub(super) struct TraceStore {
    /// The trace of `--trace`, for a page that has uploaded none.
    default_table: Option<Arc<CsvTable>>,
    /// By id, with the most recently used last.
    uploads: Mutex<IndexMap<String, Arc<CsvTable>>>,
}

impl TraceStore {
    pub fn new(default_table: Option<CsvTable>) -> Self {
        Self { default_table: default_table.map(Arc::new), uploads: Mutex::default() }
    }

    /// Returns the new id. It is random, so that a page of an earlier server matches no upload.
    pub fn insert(&self, table: CsvTable) -> String {
        let id = format!("{:016x}", rand::random::<u64>());
        let mut uploads = self.uploads.lock().expect("nothing panics under the lock");
        if uploads.len() == MAX_UPLOADS {
            uploads.shift_remove_index(0);
        }
        uploads.insert(id.clone(), table.into());
        id
    }

    /// The upload `id`, or without an id the default trace.
    pub fn get(&self, id: Option<&str>) -> Result<Option<Arc<CsvTable>>, ExpiredUpload> {
        let Some(id) = id else { return Ok(self.default_table.clone()) };
        let mut uploads = self.uploads.lock().expect("nothing panics under the lock");
        let table = uploads.shift_remove(id).ok_or(ExpiredUpload)?;
        uploads.insert(id.into(), table.clone());
        Ok(Some(table))
    }
}
