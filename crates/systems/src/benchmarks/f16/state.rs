//! The state of the airframe and its inner control loop.

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct State {
    pub airspeed: f64,
    /// Angle of attack and sideslip.
    pub alpha: f64,
    pub beta: f64,
    /// Roll, pitch and yaw.
    pub phi: f64,
    pub theta: f64,
    pub psi: f64,
    /// Body rates.
    pub p: f64,
    pub q: f64,
    pub r: f64,
    pub north: f64,
    pub east: f64,
    pub altitude: f64,
    pub power: f64,
    /// The inner loop's integrals of the errors in normal load, roll rate and side load.
    pub normal_integral: f64,
    pub roll_integral: f64,
    pub side_integral: f64,
}
