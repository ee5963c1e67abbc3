//! Folds over sliding windows, in constant amortised time per window.
//!
//! The algorithm is the two-stack queue, as in Tangwongsan, Hirzel and Schneider, "Low-latency sliding-window
//! aggregation in worst-case constant time", DEBS 2017. Unlike Lemire's monotone queue it never branches on a
//! value, so it runs on SIMD lanes, and it takes any associative operation, so it also computes `until`.

use std::ops::Range;

use super::lattice::{Lattice, select_extreme};
use super::window::Span;

/// The summary of `until` or `since` over consecutive samples. For the duals, minima and maxima are swapped.
#[derive(Clone, Copy, PartialEq)]
pub struct UntilState<V> {
    /// The minimum of the left operand.
    pub left: V,
    /// The operator's value. For a single sample, that is the right operand.
    pub result: V,
}

impl<V: Lattice> UntilState<V> {
    /// The summary of no samples.
    pub const fn identity(is_min: bool) -> Self {
        if is_min {
            Self { left: V::BOTTOM, result: V::TOP }
        } else {
            Self { left: V::TOP, result: V::BOTTOM }
        }
    }

    /// The summary of the samples of `self` followed by those of `later`.
    #[inline(always)]
    pub fn combine(self, later: Self, is_min: bool, is_past: bool) -> Self {
        let near = if is_past { later } else { self };
        let far = if is_past { self } else { later };
        Self {
            left: select_extreme(!is_min, near.left, far.left),
            result: select_extreme(is_min, near.result, select_extreme(!is_min, near.left, far.result)),
        }
    }

    /// The value of a future operator whose window extends past the trace, where both operands are `unknown`.
    #[inline(always)]
    pub fn extend_past_end(self, unknown: V, is_min: bool) -> V {
        self.combine(Self { left: unknown, result: unknown }, is_min, false).result
    }
}

/// A sequence of items with an associative operation.
pub trait Fold {
    type Item: Copy;

    /// The fold of no items.
    fn identity(&self) -> Self::Item;

    fn combine(&self, earlier: Self::Item, later: Self::Item) -> Self::Item;

    fn get_items(
        &self,
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator;
}

/// A two-stack queue that folds one window per call. Neither end of the window may decrease.
#[derive(Clone)]
pub struct SlidingFold<Item> {
    /// The folds of the last one, two and more items before `middle`.
    front: Vec<Item>,
    /// The fold of the items from `middle` to `end`.
    back: Option<Item>,
    middle: usize,
    end: usize,
}

impl<Item: Copy> SlidingFold<Item> {
    pub fn new() -> Self {
        Self { front: Vec::new(), back: None, middle: 0, end: 0 }
    }

    /// The fold of the items in `window`.
    #[inline]
    pub fn fold_window(&mut self, fold: &impl Fold<Item = Item>, window: Range<usize>) -> Item {
        if window.start > self.middle {
            let mut total = fold.identity();
            self.front.clear();
            self.front.extend(fold.get_items(window.clone()).rev().map(|item| {
                total = fold.combine(item, total);
                total
            }));
            self.back = None;
            self.middle = window.end;
            self.end = window.end;
        }
        let back = self.back.unwrap_or(fold.identity());
        let back = fold.get_items(self.end..window.end).fold(back, |total, item| fold.combine(total, item));
        self.back = Some(back);
        self.end = window.end;
        if window.start < self.middle {
            fold.combine(self.front[self.middle - window.start - 1], back)
        } else {
            back
        }
    }

    /// The lowest index that a later call may read, given whether the window's start can advance.
    pub fn find_oldest_index(&self, is_start_fixed: bool) -> usize {
        if is_start_fixed { self.end } else { self.middle }
    }
}

/// Writes `finish` of the fold of each of `spans` to `output`. Neither the starts nor the ends may decrease.
#[inline(always)]
pub fn fold_spans<F: Fold, V>(
    fold: &F,
    mut spans: &[Span],
    scratch: &mut Vec<F::Item>,
    mut output: &mut [V],
    finish: impl Fn(F::Item) -> V,
) {
    while let Some(first) = spans.first().map(|span| span.range()) {
        // The suffix folds of the first span are shared by all spans that start within it.
        if scratch.len() <= first.len() {
            scratch.resize(first.len() + 1, fold.identity());
        }
        let front = &mut scratch[..=first.len()];
        let mut total = fold.identity();
        front[first.len()] = total;
        for (slot, item) in front[..first.len()].iter_mut().zip(fold.get_items(first.clone())).rev() {
            total = fold.combine(item, total);
            *slot = total;
        }

        let uniform_count = count_uniform_spans(&spans[..spans.len().min(front.len())]);
        if uniform_count == 1
            && let Some(folded_count) = fold_uneven_spans(fold, spans, scratch, output, &finish)
        {
            spans = &spans[folded_count..];
            output = &mut output[folded_count..];
            continue;
        }

        // The fold after the first span gains one item for each uniform span, and any number for each other.
        let front = &scratch[..=first.len()];
        let mut back = fold.identity();
        let mut end = first.end + uniform_count - 1;
        let mut folded_count = uniform_count;
        output[0] = finish(total);
        for ((slot, &earlier), item) in
            output[1..].iter_mut().zip(&front[1..]).zip(fold.get_items(first.end..end))
        {
            back = fold.combine(back, item);
            *slot = finish(fold.combine(earlier, back));
        }
        for (slot, span) in output.iter_mut().zip(spans).skip(uniform_count) {
            let Some(&earlier) = front.get(span.start as usize - first.start) else { break };
            for item in fold.get_items(end..span.end as usize) {
                back = fold.combine(back, item);
            }
            *slot = finish(fold.combine(earlier, back));
            end = span.end as usize;
            folded_count += 1;
        }
        spans = &spans[folded_count..];
        output = &mut output[folded_count..];
    }
}

/// Folds the spans that start within the first, whose suffix folds are in `scratch`, and returns their count.
///
/// If both ends advance unevenly, a loop over each span's new items would mispredict its branch. So this
/// tabulates the prefix folds after the first span. Returns `None` if one of the ends does not advance.
#[inline(always)]
fn fold_uneven_spans<F: Fold, V>(
    fold: &F,
    spans: &[Span],
    scratch: &mut Vec<F::Item>,
    output: &mut [V],
    finish: impl Fn(F::Item) -> V,
) -> Option<usize> {
    let first = spans[0].range();
    let candidates = &spans[..spans.len().min(2 * first.len())];
    let batch = &candidates[..candidates.partition_point(|span| span.start <= spans[0].end)];
    let last = batch.last()?.range();
    if last.start <= first.start || last.end <= first.end {
        return None;
    }
    scratch.resize(scratch.len().max(last.end - first.start + 2), fold.identity());
    let (suffixes, prefixes) = scratch.split_at_mut(first.len() + 1);
    let mut total = fold.identity();
    prefixes[0] = total;
    for (slot, item) in prefixes[1..].iter_mut().zip(fold.get_items(first.end..last.end)) {
        total = fold.combine(total, item);
        *slot = total;
    }
    for (slot, span) in output.iter_mut().zip(batch) {
        let suffix = suffixes[span.start as usize - first.start];
        *slot = finish(fold.combine(suffix, prefixes[span.end as usize - first.end]));
    }
    Some(batch.len())
}

/// The number of `spans` if each is its predecessor shifted by one sample, and otherwise 1.
#[inline(always)]
fn count_uniform_spans(spans: &[Span]) -> usize {
    let mut differing_bits = 0;
    for (span, next) in spans.iter().zip(&spans[1..]) {
        differing_bits |= (next.start ^ (span.start + 1)) | (next.end ^ (span.end + 1));
    }
    if differing_bits == 0 { spans.len() } else { 1 }
}
