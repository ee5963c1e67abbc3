//! A parallel map that instantiates rayon's iterators once for the whole crate.

use std::sync::Mutex;

use rayon::prelude::*;

/// Returns `function(index)` for each index in `0..count`, in index order. The calls run in parallel.
pub(crate) fn map_parallel<T: Send>(count: usize, function: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let slots: Vec<Mutex<Option<T>>> = (0..count).map(|_| Mutex::new(None)).collect();
    run_parallel(count, &|index| {
        let result = function(index);
        *slots[index].lock().expect("each slot is locked once") = Some(result);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().expect("each slot is locked once")).collect()
}

fn run_parallel(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(task);
}
