//! A signal in continuous time, as a list of pieces.

use super::column::Column;
use super::cursor::Position;

/// Values that each apply from their position until the next. Indices stay valid when old pieces are dropped.
#[derive(Clone)]
pub struct Piecewise<V> {
    positions: Vec<Position>,
    values: Vec<V>,
    dropped_count: usize,
    /// The number of samples among all pieces, the dropped ones included.
    sample_count: usize,
}

impl<V: Copy> Piecewise<V> {
    pub fn new() -> Self {
        Self { positions: Vec::new(), values: Vec::new(), dropped_count: 0, sample_count: 0 }
    }

    #[inline]
    pub fn positions(&self) -> Column<'_, Position> {
        Column { values: &self.positions, first_index: self.dropped_count }
    }

    #[inline]
    pub fn values(&self) -> Column<'_, V> {
        Column { values: &self.values, first_index: self.dropped_count }
    }

    pub fn sample_count(&self) -> usize {
        self.sample_count
    }

    /// The number of pieces that have not been dropped.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The pieces that have not been dropped.
    pub fn iter(&self) -> impl Iterator<Item = (Position, V)> {
        self.positions.iter().copied().zip(self.values.iter().copied())
    }

    pub fn last(&self) -> Option<(Position, V)> {
        self.positions.last().copied().zip(self.values.last().copied())
    }

    #[inline]
    pub fn push(&mut self, position: Position, value: V) {
        self.sample_count += usize::from(position.is_sample());
        self.positions.push(position);
        self.values.push(value);
    }

    /// Drops the pieces before `index`, but never the last.
    pub fn drop_before(&mut self, index: usize) {
        let count = (index - self.dropped_count).min(self.len().saturating_sub(1));
        self.positions.drain(..count);
        self.values.drain(..count);
        self.dropped_count += count;
    }
}
