//! A system that is a trained network: one LSTM layer and one linear layer, read from a safetensors file.
//!
//! Hochreiter and Schmidhuber, "Long short-term memory", Neural Computation 9(8), 1997, with a forget gate.
//! The network takes one step for each sample, from a zero state, and an output already depends on the
//! input of its own sample.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::numerics::{sigmoid, tanh};
use falsum_core::signal::{Stimulus, Trace};
use falsum_core::system::{Fault, System};
use falsum_stl::error::{Error, Result};

/// Hidden units are updated in groups of this many.
const GROUP_SIZE: usize = 16;

/// For one group of units, a number for each of the input, forget, candidate and output gates.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Gates([f32; 4 * GROUP_SIZE]);

/// A trained LSTM network as a system. Clones share the weights.
#[derive(Clone, Debug)]
pub struct Lstm(Arc<Network>);

#[derive(Debug)]
struct Network {
    inputs: Vec<String>,
    outputs: Vec<String>,
    hidden: usize,
    /// Group by group, the weight of each source: the constant 1, the inputs, then the hidden units.
    weights: Vec<Gates>,
    output_weight: Vec<f32>,
    output_bias: Vec<f32>,
}

impl Lstm {
    /// Reads the weights file at `path`. The names are those of the network's inputs and outputs, in its own order.
    pub fn load(
        path: impl AsRef<Path>,
        inputs: impl IntoIterator<Item = impl ToString>,
        outputs: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::file(
                path,
                "there is no such weights file. The weights of SB1 to SB5 do not ship with falsum: \
                 make them from the authors' files with scripts/convert_sb.py (see docs/benchmarks.md)",
            ),
            _ => Error::io(path)(error),
        })?;
        let inputs = inputs.into_iter().map(|name| name.to_string()).collect();
        let outputs = outputs.into_iter().map(|name| name.to_string()).collect();
        let network =
            Network::from_bytes(&bytes, inputs, outputs).map_err(|error| Error::file(path, error))?;
        Ok(Self(Arc::new(network)))
    }
}

/// The reason why a weights file cannot be used.
#[derive(Debug, thiserror::Error)]
enum WeightsError {
    #[error("not a safetensors file: {0}")]
    Format(#[from] SafeTensorError),
    #[error("there is no tensor `{name}`")]
    MissingTensor { name: &'static str },
    #[error("`{name}` holds {actual:?} numbers, and must hold F32")]
    Dtype { name: &'static str, actual: Dtype },
    #[error(
        "`{name}` has the shape {actual:?}, but {hidden} hidden units with the inputs [{inputs}] and the \
         outputs [{outputs}] need {expected:?}"
    )]
    Shape {
        name: &'static str,
        actual: Box<[usize]>,
        expected: Box<[usize]>,
        hidden: usize,
        inputs: Box<str>,
        outputs: Box<str>,
    },
    #[error("`{name}` holds {value}")]
    NotFinite { name: &'static str, value: f32 },
}

impl Network {
    fn from_bytes(bytes: &[u8], inputs: Vec<String>, outputs: Vec<String>) -> Result<Self, WeightsError> {
        let file = SafeTensors::deserialize(bytes)?;
        let find_tensor = |name| file.tensor(name).map_err(|_| WeightsError::MissingTensor { name });
        let hidden = find_tensor("lstm_recurrent_weight")?.shape().last().map_or(1, |&units| units.max(1));
        let read_tensor = |name, shape: &[usize]| {
            let view = find_tensor(name)?;
            if view.dtype() != Dtype::F32 {
                return Err(WeightsError::Dtype { name, actual: view.dtype() });
            }
            if view.shape() != shape {
                return Err(WeightsError::Shape {
                    name,
                    actual: view.shape().into(),
                    expected: shape.into(),
                    hidden,
                    inputs: inputs.join(", ").into(),
                    outputs: outputs.join(", ").into(),
                });
            }
            let values: Vec<f32> =
                view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            match values.iter().find(|value| !value.is_finite()) {
                Some(&value) => Err(WeightsError::NotFinite { name, value }),
                None => Ok(values),
            }
        };
        let row_count = hidden.saturating_mul(4);
        let recurrent = read_tensor("lstm_recurrent_weight", &[row_count, hidden])?;
        let input = read_tensor("lstm_input_weight", &[row_count, inputs.len()])?;
        let bias = read_tensor("lstm_bias", &[row_count])?;
        let output_weight = read_tensor("output_weight", &[outputs.len(), hidden])?;
        let output_bias = read_tensor("output_bias", &[outputs.len()])?;

        let source_count = 1 + inputs.len() + hidden;
        let mut weights = vec![Gates([0.0; 4 * GROUP_SIZE]); hidden.div_ceil(GROUP_SIZE) * source_count];
        for row in 0..row_count {
            let gate = row / hidden;
            let unit = row % hidden;
            let from_inputs = &input[row * inputs.len()..][..inputs.len()];
            let values = [&bias[row..=row], from_inputs, &recurrent[row * hidden..][..hidden]].concat();
            for (gates, value) in weights[unit / GROUP_SIZE * source_count..].iter_mut().zip(values) {
                gates.0[gate * GROUP_SIZE + unit % GROUP_SIZE] = value;
            }
        }
        Ok(Self { inputs, outputs, hidden, weights, output_weight, output_bias })
    }
}

/// One simulation, compiled for each instruction set.
struct SimulationKernel<'a> {
    network: &'a Network,
    inputs: &'a [&'a [f64]],
    sample_count: usize,
}

impl pulp::WithSimd for SimulationKernel<'_> {
    type Output = Vec<Vec<f64>>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Self::Output {
        let Self { network, inputs, sample_count } = self;
        let group_count = network.hidden.div_ceil(GROUP_SIZE);
        let mut sources = vec![0.0; 1 + inputs.len() + network.hidden];
        sources[0] = 1.0;
        let mut cells = vec![[0.0; GROUP_SIZE]; group_count];
        let mut units = vec![[0.0; GROUP_SIZE]; group_count];
        let mut columns = vec![Vec::new(); network.outputs.len()];
        for k in 0..sample_count {
            for (source, input) in sources[1..].iter_mut().zip(inputs) {
                *source = input[k] as f32;
            }
            for position in 0..group_count {
                // Alternating the order of the groups starts each step on the weights that are still in the cache.
                let group = if k % 2 == 0 { position } else { group_count - 1 - position };
                let weights = &network.weights[group * sources.len()..];
                update_group(weights, &sources, &mut cells[group], &mut units[group]);
            }
            let state = &units.as_flattened()[..network.hidden];
            sources[1 + inputs.len()..].copy_from_slice(state);
            let layer = network.output_weight.chunks(network.hidden).zip(&network.output_bias);
            for (column, (weights, bias)) in columns.iter_mut().zip(layer) {
                column.push(f64::from(weights.iter().zip(state).map(|(w, h)| w * h).sum::<f32>() + bias));
            }
        }
        columns
    }
}

/// One step of one group. Each lane adds its terms in the same order at any SIMD width.
#[inline(always)]
fn update_group(
    weights: &[Gates],
    sources: &[f32],
    cells: &mut [f64; GROUP_SIZE],
    units: &mut [f32; GROUP_SIZE],
) {
    let mut sums = [0.0; 4 * GROUP_SIZE];
    for (gates, source) in weights.iter().zip(sources) {
        for (sum, weight) in sums.iter_mut().zip(&gates.0) {
            *sum += weight * source;
        }
    }
    for unit in 0..GROUP_SIZE {
        let gate = |index: usize| f64::from(sums[index * GROUP_SIZE + unit]);
        cells[unit] = sigmoid(gate(1)) * cells[unit] + sigmoid(gate(0)) * tanh(gate(2));
        units[unit] = (sigmoid(gate(3)) * tanh(cells[unit])) as f32;
    }
}

impl System for Lstm {
    fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        let network = &*self.0;
        let sample_count = stimulus.time.len();
        let input = |name: &String| match stimulus.inputs.get(name) {
            Some(values) if values.len() == sample_count => Ok(values.as_slice()),
            _ => Err(Fault::CannotStart(format!("the network needs the input `{name}`"))),
        };
        let inputs: Vec<&[f64]> = network.inputs.iter().map(input).collect::<Result<_, _>>()?;
        let columns = pulp::Arch::new().dispatch(SimulationKernel { network, inputs: &inputs, sample_count });
        Ok(Trace::from_outputs(stimulus.time.clone(), network.outputs.iter().zip(columns))?)
    }
}
