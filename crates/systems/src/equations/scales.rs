//! The unit in which the solver sees each variable, so that a charge of 1e-12 is as accurate as a speed of 1.

use std::mem;

use super::mode::Mode;
use super::model::Model;
use super::rounding::{RoundedValue, bound_rounding_error};

/// A variable that stays below this fraction of its scale is too near the solver's absolute tolerance.
const MIN_PEAK_FRACTION: f64 = 1e-5;
const MIN_SCALE: f64 = 1e-30;

/// The rounding error of a rate is integrated over this fraction of the horizon, which stands for a solver step.
const ROUNDING_STEP_FRACTION: f64 = 1e-3;

pub(super) struct VariableScales {
    /// A power of two for each slot that has a flow.
    scales: Vec<Option<f64>>,
    /// The greatest absolute value that the solver has given each slot.
    peaks: Vec<f64>,
    /// The scales before the last refinement.
    previous_scales: Option<Vec<Option<f64>>>,
    /// For each slot, the rounding error that its rate adds in a step, if that rules out a finer scale; otherwise 0.
    noise_levels: Vec<f64>,
}

impl VariableScales {
    pub fn new(model: &Model) -> Self {
        let slot_count = model.slot_names.len();
        let mut scales = vec![None; slot_count];
        model.iter_flows().for_each(|flow| scales[flow.slot] = Some(1.0));
        Self {
            scales,
            peaks: vec![0.0; slot_count],
            previous_scales: None,
            noise_levels: vec![0.0; slot_count],
        }
    }

    /// The scale of `slot`, if it has a flow in any location.
    pub fn get(&self, slot: usize) -> Option<f64> {
        self.scales[slot]
    }

    pub fn reset(&mut self) {
        self.scales.iter_mut().flatten().for_each(|scale| *scale = 1.0);
        self.peaks.fill(0.0);
        self.previous_scales = None;
        self.noise_levels.fill(0.0);
    }

    pub fn is_refined(&self) -> bool {
        self.previous_scales.is_some()
    }

    /// Undoes the last refinement of each variable whose rate, at `slots`, has a rounding error above the tolerance.
    /// Returns whether there were any.
    pub fn restore_noisy_scales(&mut self, model: &Model, slots: &[f64], horizon: f64) -> bool {
        let previous_scales = self.previous_scales.as_ref().expect("the scales were refined");
        let mut has_changed = false;
        for flow in model.iter_flows() {
            let read_slot = |slot: usize| RoundedValue {
                value: slots[slot],
                error: f64::EPSILON * slots[slot].abs() + self.noise_levels[slot],
            };
            let noise_level = bound_rounding_error(&flow.rate, &read_slot) * ROUNDING_STEP_FRACTION * horizon;
            let scale = self.scales[flow.slot];
            if scale != previous_scales[flow.slot]
                && scale.is_some_and(|scale| noise_level > model.tolerance * scale)
            {
                self.scales[flow.slot] = previous_scales[flow.slot];
                self.noise_levels[flow.slot] = noise_level;
                has_changed = true;
            }
        }
        if self.scales.iter().flatten().all(|&scale| scale == 1.0) {
            self.previous_scales = None;
        }
        self.peaks.fill(0.0);
        has_changed
    }

    pub fn update_peaks(&mut self, mode: &Mode, slots: &[f64]) {
        for flow in &mode.flows {
            self.peaks[flow.slot] = self.peaks[flow.slot].max(slots[flow.slot].abs());
        }
    }

    /// Reduces the scales that were too coarse for the last run, and returns whether there were any.
    pub fn refine(&mut self) -> bool {
        if self.peaks.iter().all(|&peak| peak == 0.0) {
            return false;
        }
        let fit_slot = |slot: usize| {
            let scale = self.scales[slot]?;
            Some(if self.noise_levels[slot] > 0.0 { scale } else { fit_scale(scale, self.peaks[slot]) })
        };
        let scales: Vec<_> = (0..self.scales.len()).map(fit_slot).collect();
        let has_changed = scales != self.scales;
        if has_changed {
            self.previous_scales = Some(mem::replace(&mut self.scales, scales));
            self.peaks.fill(0.0);
        }
        has_changed
    }
}

/// The power of two above `peak` if `scale` is too coarse for it, or else `scale`.
fn fit_scale(scale: f64, peak: f64) -> f64 {
    let fitted_scale = peak.max(MIN_SCALE).log2().ceil().exp2();
    if peak > 0.0 && fitted_scale < MIN_PEAK_FRACTION * scale { fitted_scale } else { scale }
}
