//! The shapes of input signals.

use falsum_core::signal::{Input, Interpolation, Range, Space, generate_timestamps};

const UNIT_RANGE: Range = Range { low: 0.0, high: 1.0 };

#[test]
fn pchip_agrees_with_scipy() {
    let input = Input::from_segment_duration(UNIT_RANGE, 3.0, 10.0, Interpolation::Pchip);
    let timestamps = [0.5, 1.5, 2.5, 4.0, 5.5, 7.0, 8.5, 9.5];
    // From scipy.interpolate.PchipInterpolator, on the knots 0, 3, 6, 9, 10.
    for (knot_values, expected_values) in [
        (
            [0.1, 0.9, 1.0, 0.2, 0.3],
            [
                0.288245884773663,
                0.621527777777778,
                0.846784979423868,
                0.952263374485597,
                0.996707818930041,
                0.792592592592593,
                0.259259259259259,
                0.226041666666667,
            ],
        ),
        (
            [0.5, 0.45, 0.0, 0.7, 1.0],
            [
                0.49837962962963,
                0.48625,
                0.46412037037037,
                0.32,
                0.03125,
                0.121907013396375,
                0.555063041765169,
                0.843927304964539,
            ],
        ),
    ] {
        let actual_values = input.sample_values(&knot_values, &timestamps);
        for (actual, expected) in actual_values.into_iter().zip(expected_values) {
            assert!((actual - expected).abs() < 1e-14, "got {actual}, expected {expected}");
        }
    }
}

fn sample_three_segments(step: f64) -> Vec<f64> {
    let input = Input::from_segment_count(UNIT_RANGE, 3, 1.5, Interpolation::Constant);
    let space = Space::new(generate_timestamps(10.0, step), [("u".into(), input)].into(), [].into());
    space.create_stimulus(&[0.0, 1.0, 0.5]).inputs["u"].clone()
}

#[test]
fn input_does_not_depend_on_the_step() {
    let coarse = sample_three_segments(0.1);
    let fine = sample_three_segments(0.01);
    assert!(coarse.iter().eq(fine.iter().step_by(10)));
    assert_eq!([49, 50, 99, 100, 1000].map(|index| fine[index]), [0.0, 1.0, 1.0, 0.5, 0.5]);
}
