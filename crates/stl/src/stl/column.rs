//! A slice whose indices do not start at 0.

use std::ops::Range;

/// The elements of a sequence from `first_index` on.
#[derive(Clone, Copy)]
pub struct Column<'a, V> {
    pub values: &'a [V],
    pub first_index: usize,
}

impl<'a, V: Copy> Column<'a, V> {
    /// A whole sequence.
    pub fn new(values: &'a [V]) -> Self {
        Self { values, first_index: 0 }
    }

    /// The element at `index`, or `None` past the end.
    #[inline]
    pub fn get(self, index: usize) -> Option<V> {
        self.values.get(index - self.first_index).copied()
    }

    /// The element at `index`, which must exist.
    #[inline]
    pub fn get_value(self, index: usize) -> V {
        self.values[index - self.first_index]
    }

    /// The elements at `indices`. An empty range need not be in bounds.
    #[inline(always)]
    pub fn get_range(self, indices: Range<usize>) -> &'a [V] {
        if indices.is_empty() {
            &[]
        } else {
            &self.values[indices.start - self.first_index..indices.end - self.first_index]
        }
    }
}
