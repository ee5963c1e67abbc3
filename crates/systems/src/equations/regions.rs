//! Finds the regions that a step of the solver passes through. A region is one side of each of some boundaries.
//!
//! The step's dense output is bisected until each part crosses at most one boundary. No crossing is located.

use falsum_core::signal::Range;

use super::boundary::Boundaries;
use super::condition::Atom;
use super::enclosure::{Enclosure, NODE_COUNT, bound_quartic, get_node_time};
use super::error::RunError;
use super::events::Interpolate;
use super::mode::Mode;
use super::run::Run;

/// A margin within this many guard tolerances of 0 may have its sign from the error of the dense output.
const NOISE_TOLERANCES: f64 = 200.0;

/// Limits on the bisection of one step, which simultaneous crossings would never end.
const MAX_DEPTH: usize = 30;
const MAX_BISECTIONS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Negative,
    /// Within the noise of the boundary since the start of the segment.
    Unknown,
    Positive,
}

/// A boundary, and the last side of it that the trajectory was on.
struct TrackedBoundary<'a> {
    atom: &'a Atom,
    side: Side,
    /// The margin at the nodes of the current interval.
    margins: [f64; NODE_COUNT],
    noise: f64,
}

impl TrackedBoundary<'_> {
    fn measure_node(&mut self, run: &Run, mode: &Mode, node_index: usize) {
        self.margins[node_index] = self.atom.greater.evaluate_at(&run.state.slots);
        if node_index == NODE_COUNT - 1 {
            self.noise = NOISE_TOLERANCES * run.evaluate_guard(mode, self.atom).tolerance;
        }
    }

    fn get_final_side(&self) -> Side {
        match self.margins[NODE_COUNT - 1] {
            margin if margin > self.noise => Side::Positive,
            margin if margin < -self.noise => Side::Negative,
            _ => self.side,
        }
    }

    /// The number of sides, other than the current one, that a margin within `bounds` can be on.
    fn count_other_sides(&self, bounds: Range, noise: f64) -> usize {
        usize::from(self.side != Side::Negative && bounds.low < -noise)
            + usize::from(self.side != Side::Positive && bounds.high > noise)
    }

    /// Bounds on the margin in the current interval. A nonlinear margin is no quartic, so its bounds are widened.
    fn estimate_bounds(&self) -> Range {
        let bounds = bound_quartic(self.margins);
        let padding = if self.atom.affine.is_some() { 0.0 } else { bounds.width() };
        Range { low: bounds.low - padding, high: bounds.high + padding }
    }
}

/// Follows the steps of one solver instance.
pub(super) struct RegionTracker<'a> {
    mode: &'a Mode,
    boundaries: Vec<TrackedBoundary<'a>>,
    /// A time in each region that the last step has entered, in ascending order.
    entry_times: Vec<f64>,
    bisection_count: usize,
}

impl<'a> RegionTracker<'a> {
    /// A tracker that starts in the current state of `run`.
    pub fn new(run: &Run, mode: &'a Mode, boundaries: &'a Boundaries) -> Self {
        let track_boundary = |atom| {
            let mut boundary =
                TrackedBoundary { atom, side: Side::Unknown, margins: [0.0; NODE_COUNT], noise: 0.0 };
            boundary.measure_node(run, mode, NODE_COUNT - 1);
            boundary.side = boundary.get_final_side();
            boundary
        };
        let atoms = boundaries.iter_atoms().filter(|atom| atom.iter_slots().any(|slot| mode.is_moving(slot)));
        Self {
            mode,
            boundaries: atoms.map(track_boundary).collect(),
            entry_times: Vec::new(),
            bisection_count: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.boundaries.is_empty()
    }

    /// A time in each region that the trajectory enters during `step`, which `enclosure` contains.
    pub fn find_entries(
        &mut self,
        run: &mut Run,
        interpolate: Interpolate,
        enclosure: &Enclosure,
        step: Range,
    ) -> Result<&[f64], RunError> {
        let may_cross = |boundary: &TrackedBoundary| {
            boundary.count_other_sides(enclosure.bound_margin(boundary.atom), boundary.noise) > 0
        };
        if !self.boundaries.iter().any(may_cross) {
            return Ok(&[]);
        }
        self.entry_times.clear();
        self.bisection_count = 0;
        self.scan_interval(run, interpolate, step, 0)?;
        Ok(&self.entry_times)
    }

    fn scan_interval(
        &mut self,
        run: &mut Run,
        interpolate: Interpolate,
        times: Range,
        depth: usize,
    ) -> Result<(), RunError> {
        for node_index in 0..NODE_COUNT {
            interpolate(run, get_node_time(times, node_index))?;
            self.boundaries.iter_mut().for_each(|boundary| boundary.measure_node(run, self.mode, node_index));
        }
        let count_crossings = |boundary: &TrackedBoundary| {
            boundary.count_other_sides(boundary.estimate_bounds(), boundary.noise)
        };
        let possible_crossing_count: usize = self.boundaries.iter().map(count_crossings).sum();
        let has_crossed = self.boundaries.iter().any(|boundary| boundary.get_final_side() != boundary.side);

        let is_resolved = possible_crossing_count <= usize::from(has_crossed);
        if !is_resolved && depth < MAX_DEPTH && self.bisection_count < MAX_BISECTIONS {
            self.bisection_count += 1;
            let middle = times.low.midpoint(times.high);
            self.scan_interval(run, interpolate, Range { high: middle, ..times }, depth + 1)?;
            return self.scan_interval(run, interpolate, Range { low: middle, ..times }, depth + 1);
        }
        if has_crossed {
            self.boundaries.iter_mut().for_each(|boundary| boundary.side = boundary.get_final_side());
            self.entry_times.push(times.high);
        }
        Ok(())
    }
}

/// Adds a sample in each region of the requirements' comparisons that has no other sample.
pub(super) struct RegionSampler<'a> {
    pub tracker: RegionTracker<'a>,
    /// The time and the slots of a state in the current region.
    region_time: f64,
    region_slots: Vec<f64>,
}

impl<'a> RegionSampler<'a> {
    pub fn new(run: &Run, mode: &'a Mode, boundaries: &'a Boundaries) -> Self {
        Self {
            tracker: RegionTracker::new(run, mode, boundaries),
            region_time: run.get_time(),
            region_slots: run.state.slots.clone(),
        }
    }

    /// Samples the regions that the trajectory leaves during `step`. The timestamps before its end have their samples.
    pub fn sample_step(
        &mut self,
        run: &mut Run,
        interpolate: Interpolate,
        enclosure: &Enclosure,
        step: Range,
    ) -> Result<(), RunError> {
        let mode = self.tracker.mode;
        for &entry_time in self.tracker.find_entries(run, interpolate, enclosure, step)? {
            if self.region_time > run.state.samples.get_last_time() + run.compute_slack(self.region_time) {
                run.state.samples.push(run.model, &self.region_slots);
            }
            interpolate(run, entry_time)?;
            run.snap_to_boundaries(mode, mode.invariant.iter());
            self.region_time = entry_time;
            self.region_slots.copy_from_slice(&run.state.slots);
        }
        Ok(())
    }
}
