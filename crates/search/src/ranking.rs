//! Selection of indices by a floating-point key.

/// Returns the indices of the `count` smallest `(key, index)` pairs, in ascending order.
pub(crate) fn select_k_smallest(mut keyed_indices: Vec<(f64, usize)>, count: usize) -> Vec<usize> {
    let compare = |lhs: &(f64, usize), rhs: &(f64, usize)| lhs.0.total_cmp(&rhs.0).then(lhs.1.cmp(&rhs.1));
    if keyed_indices.len() > count {
        keyed_indices.select_nth_unstable_by(count, compare);
        keyed_indices.truncate(count);
    }
    keyed_indices.sort_unstable_by(compare);
    keyed_indices.into_iter().map(|(_, index)| index).collect()
}

/// Returns the indices of `keys` in ascending order of key. Equal keys keep their order.
pub(crate) fn sort_indices(keys: impl IntoIterator<Item = f64>) -> Vec<usize> {
    select_k_smallest(keys.into_iter().zip(0..).collect(), usize::MAX)
}
