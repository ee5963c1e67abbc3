//! The presets of the refinement loop.

use crate::strategy::Options;

/// Option values that replace the components' defaults.
#[derive(Clone, Copy)]
pub struct Preset {
    /// TOML tables. A later one overrides an earlier one.
    option_layers: &'static [&'static str],
    /// Whether every proposal operator has its default share. Otherwise only the surrogate search proposes,
    /// unless an option gives another operator a share.
    pub enables_all_operators: bool,
}

/// The plain loop of ARIsTEO.
const ARX_OPTIONS: &str = r#"
surrogate = "arx"
nb = 2
nk = 1
drift = 0.0
training = "episode"
scale = false
pooling = false
correction = "none"
uncertainty = false
breadth = 0.0
restart = "count"
reset = 24
trust_region = false
probes = false
"#;

/// Where FReaK differs from that.
const KOOPMAN_OPTIONS: &str = r#"
surrogate = "koopman"
training = "guided"
correction = "offset"
solver = "milp"
reset = 5
"#;

pub const AUTO: Preset = Preset { option_layers: &[], enables_all_operators: true };
pub const ARX: Preset = Preset { option_layers: &[ARX_OPTIONS], enables_all_operators: false };
pub const KOOPMAN: Preset =
    Preset { option_layers: &[ARX_OPTIONS, KOOPMAN_OPTIONS], enables_all_operators: false };

impl Preset {
    /// Returns the preset's options, overridden by `user_options`.
    pub fn merge_options(&self, user_options: &Options) -> Options {
        let mut options = Options::new();
        for layer in self.option_layers {
            options.extend(layer.parse::<Options>().expect("a preset is valid TOML"));
        }
        options.extend(user_options.clone());
        options
    }
}
