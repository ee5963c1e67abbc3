//! Finite-difference products with an ODE's Jacobian, and the test for stiffness that is built on them.

/// Relative size of a finite difference.
const DIFFERENCE_STEP: f64 = 1e-8;

/// The size of a state that is assumed for a finite difference where the state is 0.
const MIN_STATE_SIZE: f64 = 1e-4;

/// Iterations of the power method: those that only align the vector, and those that are averaged.
const WARM_UP_ITERATIONS: usize = 2;
const AVERAGED_ITERATIONS: usize = 10;

/// Stability, and not accuracy, limits an explicit step whose product with the spectral radius exceeds this.
const STIFFNESS_THRESHOLD: f64 = 1.5;

/// The right-hand side of an ODE: it takes the state and the time, and writes the derivatives.
pub(super) type RightHandSide<'a> = &'a dyn Fn(&[f64], f64, &mut [f64]);

/// Writes the Jacobian of `rhs` times `direction` to `product`, by a forward difference.
pub(super) fn multiply_by_jacobian(
    rhs: RightHandSide,
    state: &[f64],
    time: f64,
    direction: &[f64],
    product: &mut [f64],
) {
    let squared_norm = sum_squares(direction);
    if squared_norm == 0.0 {
        return product.fill(0.0);
    }
    let projected_size: f64 =
        state.iter().zip(direction).map(|(value, component)| (value * component).abs()).sum();
    let step = DIFFERENCE_STEP * (projected_size / squared_norm + MIN_STATE_SIZE / squared_norm.sqrt());
    let perturbed_state: Vec<f64> =
        state.iter().zip(direction).map(|(value, component)| value + step * component).collect();
    let mut base_rates = vec![0.0; state.len()];
    rhs(&perturbed_state, time, product);
    rhs(state, time, &mut base_rates);
    product.iter_mut().zip(base_rates).for_each(|(rate, base_rate)| *rate = (*rate - base_rate) / step);
}

/// Whether stability limits an explicit method whose last step had this `step_size`.
pub(super) fn is_stiff(rhs: RightHandSide, state: &[f64], time: f64, step_size: f64) -> bool {
    step_size * estimate_spectral_radius(rhs, state, time) > STIFFNESS_THRESHOLD
}

/// The largest absolute value of an eigenvalue of the Jacobian, by power iteration.
fn estimate_spectral_radius(rhs: RightHandSide, state: &[f64], time: f64) -> f64 {
    let mut direction: Vec<f64> = (1..=state.len()).map(|index| (index as f64).sin()).collect();
    let mut product = vec![0.0; state.len()];
    let mut log_growth = 0.0;
    for iteration in 0..WARM_UP_ITERATIONS + AVERAGED_ITERATIONS {
        multiply_by_jacobian(rhs, state, time, &direction, &mut product);
        let norm = sum_squares(&product).sqrt().max(f64::MIN_POSITIVE);
        direction.iter_mut().zip(&product).for_each(|(component, value)| *component = value / norm);
        if iteration >= WARM_UP_ITERATIONS {
            log_growth += norm.ln();
        }
    }
    (log_growth / AVERAGED_ITERATIONS as f64).exp()
}

fn sum_squares(vector: &[f64]) -> f64 {
    vector.iter().map(|component| component * component).sum()
}
