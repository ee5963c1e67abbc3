//! The run-length encoding of a trace: its timestamps, then each column, in little-endian 64-bit words.
//!
//! The words form blocks. A block's first word is a signed count: `n` is followed by `n` values, and `-n` by one
//! value that is repeated `n` times. So piecewise constant inputs and parameters take a few words each.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::signal::{MAX_SAMPLES, Termination, Trace};

/// A shorter run of equal values does not get its own block.
const MIN_RUN_LENGTH: usize = 4;

const CHECKSUM_BYTES: usize = 8;

/// The position of a trace in `traces.bin`, and what is needed to decode it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TraceHeader {
    /// The names of the columns, in order.
    pub signals: Vec<String>,
    /// The number of timestamps.
    #[serde(rename = "samples")]
    pub sample_count: usize,
    /// The position of the first byte.
    pub offset: u64,
    /// The length of the encoding.
    #[serde(rename = "bytes")]
    pub byte_count: u64,
    /// The first 8 bytes of the encoding's SHA-256, in hexadecimal.
    pub checksum: String,
    /// Whether falsum stopped the simulation once its requirements were decided.
    #[serde(rename = "cut", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_stopped_early: bool,
    /// How the system ended the simulation, if it did so before the horizon.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub termination: Option<Termination>,
}

impl TraceHeader {
    /// The position after the last byte.
    pub(super) fn end_offset(&self) -> u64 {
        self.offset.saturating_add(self.byte_count)
    }
}

/// The header and the bytes of a `trace` that is to be written at `offset`.
pub(super) fn encode_trace(trace: &Trace, offset: u64) -> (TraceHeader, Vec<u8>) {
    let mut bytes = Vec::new();
    encode_column(trace.time(), &mut bytes);
    trace.columns().values().for_each(|column| encode_column(column, &mut bytes));
    let header = TraceHeader {
        signals: trace.columns().keys().cloned().collect(),
        sample_count: trace.time().len(),
        offset,
        byte_count: bytes.len() as u64,
        checksum: compute_checksum(&bytes),
        is_stopped_early: trace.is_stopped_early(),
        termination: trace.termination().cloned(),
    };
    (header, bytes)
}

fn encode_column(column: &[f64], bytes: &mut Vec<u8>) {
    let mut literal_start = 0;
    let mut run_start = 0;
    for run in column.chunk_by(|lhs, rhs| lhs.to_bits() == rhs.to_bits()) {
        if run.len() >= MIN_RUN_LENGTH {
            encode_block((run_start - literal_start) as i64, &column[literal_start..run_start], bytes);
            encode_block(-(run.len() as i64), &run[..1], bytes);
            literal_start = run_start + run.len();
        }
        run_start += run.len();
    }
    encode_block((column.len() - literal_start) as i64, &column[literal_start..], bytes);
}

fn encode_block(count: i64, values: &[f64], bytes: &mut Vec<u8>) {
    if count != 0 {
        bytes.extend(count.to_le_bytes());
        bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
}

/// The trace in `bytes`; `None` if they are damaged.
pub(super) fn decode_trace(header: &TraceHeader, bytes: &[u8]) -> Option<Trace> {
    if compute_checksum(bytes) != header.checksum || header.sample_count > MAX_SAMPLES {
        return None;
    }
    let mut words = bytes.as_chunks::<8>().0.iter().copied();
    let time = decode_column(&mut words, header.sample_count)?;
    let mut columns = Vec::new();
    for name in &header.signals {
        columns.push((name, decode_column(&mut words, header.sample_count)?));
    }
    let trace = Trace::new(time, columns).ok()?;
    Some(match header.termination.clone() {
        Some(termination) => trace.with_termination(termination),
        None => trace.with_truncation(header.is_stopped_early),
    })
}

fn decode_column(words: &mut impl Iterator<Item = [u8; 8]>, sample_count: usize) -> Option<Vec<f64>> {
    let mut values = Vec::with_capacity(sample_count);
    while values.len() < sample_count {
        let count = i64::from_le_bytes(words.next()?);
        let length = count.unsigned_abs().min(sample_count as u64) as usize;
        match count {
            0.. => values.extend(words.by_ref().take(length).map(f64::from_le_bytes)),
            _ => values.resize(values.len() + length, f64::from_le_bytes(words.next()?)),
        }
    }
    Some(values)
}

fn compute_checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..CHECKSUM_BYTES].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encoding_follows_the_documented_blocks_and_detects_damage() {
        let time = vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0];
        let trace = Trace::new(time.clone(), [("u", vec![9.0, 7.0, 7.0, 7.0, 7.0, 8.0])]).unwrap();
        let mut expected = Vec::new();
        for (count, values) in [(6_i64, time), (1, vec![9.0]), (-4, vec![7.0]), (1, vec![8.0])] {
            expected.extend(count.to_le_bytes());
            expected.extend(values.into_iter().flat_map(f64::to_le_bytes));
        }
        let (header, mut bytes) = encode_trace(&trace, 0);
        assert_eq!(bytes, expected);
        assert_eq!(decode_trace(&header, &bytes).unwrap().columns(), trace.columns());
        bytes[70] ^= 1;
        assert!(decode_trace(&header, &bytes).is_none());
    }
}
