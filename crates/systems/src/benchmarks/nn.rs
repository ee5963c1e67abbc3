//! A magnet that hovers over a coil, under a NARMA-L2 neural controller. The closed loop is chaotic.
//!
//! MathWorks' example, made a falsification problem in Donzé's Breach (CAV 2010).

use std::array;

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::{dot, step_rk4, tanh};

pub const MODEL: Builtin = Builtin {
    name: "nn",
    inputs: &["Ref"],
    parameters: &[Parameter::optional("alpha", 0.005), Parameter::optional("beta", 0.03)],
    outputs: &["Error", "Pos"],
    step: 0.01,
    compute_outputs,
};

const SUBSTEPS: usize = 10;
/// The ranges that are normalised to [-1, 1] for the networks.
const HEIGHTS: (f64, f64) = (0.00127134724712792, 3.9954019738068034);
const CURRENTS: (f64, f64) = (-0.9768288793296628, 3.9954019738068034);

fn normalize(x: f64, (low, high): (f64, f64)) -> f64 {
    (x - low) * (2.0 / (high - low)) - 1.0
}

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [alpha, beta] = inputs.parameters();
    let [mut position, mut velocity] = [0.5, 0.0];
    // The scaled height now and one period ago, and the last two scaled currents.
    let mut regressors = [0.0; 4];
    let magnet = Magnet::new();
    let arch = pulp::Arch::new();
    inputs.record_outputs(|k| {
        let [reference] = inputs.get_sample(k);
        let outputs = [(position - reference).abs() - (alpha + beta * reference.abs()), position];
        regressors[1] = regressors[0];
        regressors[0] = normalize(position, HEIGHTS);
        let (f, g) = arch.dispatch(Networks(regressors));
        let normalized_current = (normalize(reference, HEIGHTS) - f) / g;
        let current =
            ((normalized_current + 1.0) * ((CURRENTS.1 - CURRENTS.0) / 2.0) + CURRENTS.0).clamp(-1.0, 4.0);
        regressors[3] = regressors[2];
        regressors[2] = normalize(current, CURRENTS);
        let lift = 5.0 * current * current.abs();
        for _ in 0..SUBSTEPS {
            [position, velocity] = magnet.step(position, velocity, lift);
        }
        outputs
    })
}

/// A Runge-Kutta step of `y'' = lift / y - 9.8 - 4 y'`, multiplied out, which halves the
/// dependency chain. The step is linear in six terms: the velocity, the constant 1, and `lift / y` at
/// each of the four stages.
struct Magnet {
    /// The terms' weights in the rise to each stage, in the rise over the step, and in the new velocity.
    weights: [[f64; 6]; 6],
}

impl Magnet {
    fn new() -> Self {
        let compute_weights = |term: usize| {
            let indicator = |index: usize| f64::from(index == term);
            let mut term_weights = [0.0; 6];
            let mut stage = 0;
            [term_weights[4], term_weights[5]] =
                step_rk4([0.0, indicator(0)], MODEL.step / SUBSTEPS as f64, |[rise, v]| {
                    term_weights[stage] = rise;
                    stage += 1;
                    [v, indicator(stage + 1) - 9.8 * indicator(1) - 4.0 * v]
                });
            term_weights
        };
        Self { weights: array::from_fn(|row| array::from_fn(|term| compute_weights(term)[row])) }
    }

    #[inline(always)]
    fn step(&self, y: f64, v: f64, lift: f64) -> [f64; 2] {
        let sum = |start: f64, row: usize, forces: &[f64]| {
            let weights = &self.weights[row];
            let unforced = start + (weights[1] + weights[0] * v);
            forces.iter().zip(&weights[2..]).fold(unforced, |sum, (force, weight)| sum + force * weight)
        };
        let first = lift / y;
        let second = lift / sum(y, 1, &[]);
        let third = lift / sum(y, 2, &[first]);
        let fourth = lift / sum(y, 3, &[first, second]);
        [sum(y, 4, &[first, second, third]), sum(0.0, 5, &[first, second, third, fourth])]
    }
}

/// From these regressors, the controller predicts the next height as `f + g * current`.
struct Networks([f64; 4]);

impl pulp::WithSimd for Networks {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> (f64, f64) {
        let mut terms = [0.0; 24];
        for (j, term) in terms.iter_mut().enumerate() {
            let [a, b, c, d, bias, weight] = &COLUMNS;
            *term = weight[j] * tanh(dot([a[j], b[j], c[j], d[j]], self.0) + bias[j]);
        }
        let [f, g] = [&terms[..9], &terms[9..18]].map(|terms| terms.iter().sum::<f64>());
        let g_gain = 0.0004116938262844689 * 0.5996797859290577 * -0.8613021600806045;
        (0.9921675075327889 * (0.9079050764793414 + f), g_gain * (0.8636776698074995 + g))
    }
}

/// [`NEURONS`] by column, padded to whole SIMD vectors.
const COLUMNS: [[f64; 24]; 6] = {
    let mut columns = [[0.0; 24]; 6];
    let mut k = 0;
    while k < 6 * NEURONS.len() {
        columns[k % 6][k / 6] = NEURONS[k / 6][k % 6];
        k += 1;
    }
    columns
};

/// Nine neurons of `f`, then nine of `g`: four input weights, the bias and the output weight.
#[rustfmt::skip]
const NEURONS: [[f64; 6]; 18] = [
    [2.856916053916624, 3.8551379736179316, 2.4478436741338867, 0.8688998671315019,
     -2.0540485030510767, 5.755548244449744e-05],
    [0.8601974862411855, -0.7609974876165386, 0.1297838328359965, -0.03268194968370265,
     -0.28204565482768396, 2.194101728771453],
    [-0.6126895156745158, -1.354653876780509, -1.0357145918607806, -2.245021356521297,
     -1.4224984046874725, -0.00044492281828180147],
    [-0.613636393905946, 3.630279791812776, -2.9742392265006137, 3.7505205510025696,
     0.011980000365264734, -0.0003923797112020545],
    [8.215942541955298, -0.34781842703357196, -0.6399097822234708, 3.2203753164455033,
     -3.283305517615781, 1.8234323877817899e-06],
    [-0.5558555855523505, 1.7347260034225613, -0.4878206739919111, 0.1551929255086199,
     1.1020848049883287, 0.042708432151687514],
    [0.14490936608588076, 0.09134499688722511, -1.999917792190961, -1.7398058021589538,
     2.2616940700361274, 0.0002533004910055188],
    [-0.011364174849476511, 0.17210174153872684, -0.06300334133173585, 0.0163566809393993,
     -0.14165422591960777, 4.7927194580095165],
    [1.9115353490253353, -1.69282907428, 0.2613911596451783, -0.0835215908808596,
     1.088976924112505, 0.41991364122019326],
    [2.094012153469472, 4.139161749460294, 0.46017743638858905, 1.4212453617040688,
     -0.9982247397611276, 1.179622915707438],
    [-0.8698291152927357, -0.9121639326327016, -1.7725276755524564, -1.8256681774546808,
     -1.125845792332043, 1.4349048600431937],
    [-1.5212626080129232, -1.963839346858477, -0.1308320616684438, 0.6951444310146138,
     1.0030562696131118, -0.8972572979998953],
    [1.106710074706867, 1.10772222997122, -1.6499992245985942, -0.10283142888325142,
     3.602065551304344, -2.338627041684287],
    [1.7627456897433946, 0.12387727106338466, -0.7434587257456073, 1.3295242695796243,
     -0.02518596436748236, -0.09669294243932744],
    [1.3902623706994512, 1.2486843128494045, 0.6010035722034883, 1.8703374952532537,
     1.276393628529973, -0.6343859921507877],
    [-1.265262029400432, -0.8100397151897083, 0.35904126229892613, -2.3590512744589045,
     -2.274010065287341, -2.737919464469502],
    [-1.7962091138833456, 0.3300424895644986, 1.1996735804361836, -0.7584644175666946,
     -3.0720977283302817, 3.0145214892072625],
    [1.6085665816521635, -0.6596001199307706, 2.0409314507416925, 1.3008341987199021,
     1.7835104510380932, 2.1741978843496215],
];
