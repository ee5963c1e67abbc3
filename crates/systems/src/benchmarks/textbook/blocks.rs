//! The pieces of a control loop that several systems use.

/// A PI controller whose integral is frozen while the output is at a limit.
pub struct PiController {
    pub gain: f64,
    pub integral_gain: f64,
    pub limits: (f64, f64),
    /// The output at zero error.
    pub integral: f64,
}

impl PiController {
    pub fn update(&mut self, error: f64, step: f64) -> f64 {
        let unsaturated = self.gain * error + self.integral;
        let output = unsaturated.clamp(self.limits.0, self.limits.1);
        if (unsaturated - output) * error <= 0.0 {
            self.integral += self.integral_gain * error * step;
        }
        output
    }
}

/// A delay line, with linear interpolation.
#[derive(Default)]
pub struct Delay(Vec<f64>);

impl Delay {
    /// Takes the next sample, and returns the signal `lag` samples ago, or its first value before that.
    pub fn push_and_read(&mut self, value: f64, lag: f64) -> f64 {
        self.0.push(value);
        let newest = self.0.len() - 1;
        let position = (newest as f64 - lag).clamp(0.0, newest as f64);
        let before = self.0[position as usize];
        let after = self.0[newest.min(position as usize + 1)];
        before + (after - before) * (position - (position as usize) as f64)
    }
}

/// A switch with hysteresis: on below `low`, off above `high`, and otherwise as it was.
pub fn update_relay(on: bool, value: f64, low: f64, high: f64) -> bool {
    value < low || (on && value <= high)
}

/// The part of `value` beyond `width` on either side of 0.
pub fn apply_dead_zone(value: f64, width: f64) -> f64 {
    value - value.max(-width).min(width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delay_interpolates_and_starts_from_first_value() {
        let mut delay = Delay::default();
        assert_eq!([2.0, 4.0, 6.0, 8.0].map(|value| delay.push_and_read(value, 1.5)), [2.0, 2.0, 3.0, 5.0]);
    }

    #[test]
    fn saturated_controller_does_not_wind_up() {
        let mut pi = PiController { gain: 1.0, integral_gain: 1.0, limits: (-1.0, 1.0), integral: 0.0 };
        assert_eq!([9.0, 9.0, 0.5, 0.0].map(|error| pi.update(error, 1.0)), [1.0, 1.0, 0.5, 0.5]);
    }
}
