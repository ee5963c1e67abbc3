//! Seven rooms in a row share three thermostatic heaters, which are carried to a much colder neighbour.
//!
//! After Fehnker and Ivancic's room heating benchmark. Time is in hours. A `heater` output is a room's number.

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::update_relay;

pub const MODEL: Builtin = Builtin {
    name: "rooms",
    inputs: &["outside", "sun"],
    parameters: &[],
    outputs: &[
        "room1", "room2", "room3", "room4", "room5", "room6", "room7", "heater1", "heater2", "heater3",
    ],
    step: 0.04,
    compute_outputs,
};

const LOSS: [f64; 7] = [0.17, 0.10, 0.12, 0.09, 0.13, 0.10, 0.16];
const SUNLIGHT: [f64; 7] = [1.5, 1.2, 0.2, 0.0, 0.4, 0.9, 0.1];

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let mut rooms = [18.0, 19.0, 18.5, 19.5, 18.0, 19.0, 18.5];
    let mut heater_rooms = [1usize, 3, 5];
    let mut burning = [false; 3];
    inputs.record_outputs(|k| {
        let [outside, sun] = inputs.get_sample(k);
        let outputs: [f64; 10] =
            std::array::from_fn(|i| if i < 7 { rooms[i] } else { (heater_rooms[i - 7] + 1) as f64 });
        let neighbours = |room: usize| [room.saturating_sub(1), (room + 1).min(6)];
        let mut heat = SUNLIGHT.map(|fraction| fraction * sun);
        for heater in 0..3 {
            let current_room = heater_rooms[heater];
            let needs_heater = |&room: &usize| {
                !heater_rooms.contains(&room) && rooms[room] < 17.0f64.min(rooms[current_room] - 3.0)
            };
            heater_rooms[heater] =
                neighbours(current_room).into_iter().find(needs_heater).unwrap_or(current_room);
            burning[heater] = update_relay(burning[heater], rooms[heater_rooms[heater]], 20.0, 21.5);
            heat[heater_rooms[heater]] += 5.0 * f64::from(burning[heater]);
        }
        rooms = std::array::from_fn(|i| {
            let [left, right] = neighbours(i).map(|j| 0.25 * (rooms[j] - rooms[i]));
            rooms[i] + MODEL.step * (heat[i] + left + right + LOSS[i] * (outside - rooms[i]))
        });
        outputs
    })
}
