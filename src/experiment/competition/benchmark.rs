//! The competition's names for the built-in benchmarks.

/// The valid initial altitudes of F16, in feet: that of the current model, and that of its older version.
pub const F16_ALTITUDES: [f64; 2] = [2338.0, 4040.0];
/// The fixed initial airspeed of F16.
pub const F16_AIRSPEED: f64 = 540.0;
/// The competition's instance numbers.
pub const INSTANCES: [usize; 2] = [1, 2];

/// One requirement of the competition.
#[derive(Clone, Copy, Debug)]
pub struct Benchmark {
    /// The name of the built-in problem, without its instance.
    pub family: &'static str,
    /// The name of the requirement in the built-in problem.
    pub requirement: &'static str,
    /// The names that submissions use for the model. An export has the first.
    pub systems: &'static [&'static str],
    /// The names that submissions use for the requirement. An export has the first.
    pub properties: &'static [&'static str],
    /// The maximum difference in robustness between two simulators. If it is `None`, only the sign is compared.
    pub tolerance: Option<f64>,
}

macro_rules! benchmarks {
    ($($family:literal $requirement:literal $systems:tt $properties:tt $tolerance:expr;)*) => {
        &[$(Benchmark {
            family: $family, requirement: $requirement,
            systems: &$systems, properties: &$properties, tolerance: $tolerance,
        }),*]
    };
}

pub const BENCHMARKS: &[Benchmark] = benchmarks! {
    "at" "AT1" ["AT"] ["AT1"] Some(1.2);
    "at" "AT2" ["AT"] ["AT2"] Some(10.0);
    "at" "AT51" ["AT"] ["AT51"] None;
    "at" "AT52" ["AT"] ["AT52"] None;
    "at" "AT53" ["AT"] ["AT53"] None;
    "at" "AT54" ["AT"] ["AT54"] None;
    "at" "AT6a" ["AT"] ["AT6a"] Some(1.0);
    "at" "AT6b" ["AT"] ["AT6b"] Some(1.0);
    "at" "AT6c" ["AT"] ["AT6c"] Some(1.0);
    "at" "AT6abc" ["AT"] ["AT6abc"] Some(1.0);
    "afc" "AFC27" ["AFC_normal", "AFC"] ["(AFC27 0.008)"] Some(0.0008);
    "afc" "AFC29" ["AFC_normal", "AFC"] ["(AFC29 0.007)"] Some(0.0007);
    "afc33" "AFC33" ["AFC_power", "AFC"] ["(AFC33 0.007)"] Some(0.0007);
    "cc" "CC1" ["CC"] ["CC1"] Some(1.0);
    "cc" "CC2" ["CC"] ["CC2"] Some(1.0);
    "cc" "CC3" ["CC"] ["CC3"] Some(1.0);
    "cc" "CC4" ["CC"] ["CC4"] Some(1.0);
    "cc" "CC5" ["CC"] ["CC5"] Some(1.0);
    "cc" "CCx" ["CC"] ["CCx"] Some(1.0);
    "nn" "NN" ["NN"] ["(NN 0.005 0.03)", "NNa"] Some(0.1);
    "nn" "NNb" ["NN"] ["(NN 0.005 0.04)"] Some(0.1);
    "nnx" "NNx" ["NN", "NN_tight"] ["NNx"] Some(0.1);
    "f16" "F16" ["F16"] ["F16a"] None;
    "sc" "SC" ["SC"] ["SCa"] Some(0.05);
    "pm" "PM" ["PM"] ["PM", "PM1", "PMa"] None;
    "sb1" "SB1" ["SB1", "SB"] ["SB1"] None;
    "sb2" "SB2" ["SB2", "SB"] ["SB2"] None;
    "sb3" "SB3" ["SB3", "SB"] ["SB3"] None;
    "sb4" "SB4" ["SB4", "SB"] ["SB4"] None;
    "sb5" "SB5" ["SB5", "SB"] ["SB5"] None;
};

impl Benchmark {
    /// Finds the benchmark of a submitted line. `property` may also be the built-in requirement's name.
    pub fn find_by_submitted_names(system: &str, property: &str) -> Option<&'static Self> {
        BENCHMARKS.iter().find(|benchmark| {
            benchmark.systems.contains(&system)
                && (benchmark.requirement == property || benchmark.properties.contains(&property))
        })
    }

    /// Finds the benchmark and instance of `requirement` in a built-in problem, such as `at-2`.
    pub fn find_by_problem(problem_name: &str, requirement: &str) -> Option<(&'static Self, usize)> {
        BENCHMARKS
            .iter()
            .filter(|benchmark| benchmark.requirement == requirement)
            .flat_map(|benchmark| INSTANCES.map(|instance| (benchmark, instance)))
            .find(|&(benchmark, instance)| benchmark.format_problem_name(instance) == problem_name)
    }

    /// Returns the name of the built-in problem. `instance` is ignored if the model has only one.
    pub fn format_problem_name(&self, instance: usize) -> String {
        match self.family {
            "f16" => "f16-1".into(),
            "at" | "cc" | "nn" | "nnx" | "sc" | "pm" => format!("{}-{instance}", self.family),
            _ => format!("{}-2", self.family),
        }
    }
}
