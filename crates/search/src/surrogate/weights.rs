//! A single-precision matrix that multiplies one vector in each SIMD lane.

use faer::MatRef;

use falsum_stl::expr::{F32x16, dispatch_simd};

/// Rows are processed this many at a time, so that their sums stay in registers.
const BLOCK_HEIGHT: usize = 4;

/// A matrix, stored in blocks of rows.
#[derive(Clone, Debug, Default)]
pub struct Weights {
    column_count: usize,
    /// Indexed by block, then by column.
    blocks: Vec<[f32; BLOCK_HEIGHT]>,
    /// For each block, the number of columns before its trailing zeros.
    block_widths: Vec<usize>,
}

impl Weights {
    /// Creates a matrix from `get_entry(row, column)`, which is called in row-major order.
    pub fn from_fn(
        row_count: usize,
        column_count: usize,
        mut get_entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut blocks = vec![[0.0; BLOCK_HEIGHT]; row_count.div_ceil(BLOCK_HEIGHT) * column_count];
        for row in 0..row_count {
            for column in 0..column_count {
                blocks[row / BLOCK_HEIGHT * column_count + column][row % BLOCK_HEIGHT] =
                    get_entry(row, column) as f32;
            }
        }
        let block_widths = blocks.chunks(column_count).map(measure_block_width).collect();
        Self { column_count, blocks, block_widths }
    }

    /// Creates the transpose of `matrix`.
    pub fn from_transpose(matrix: MatRef<f64>) -> Self {
        Self::from_fn(matrix.ncols(), matrix.nrows(), |row, column| matrix[(column, row)])
    }

    /// Writes the product of this matrix and `vector` to `product`.
    pub fn multiply_vector(&self, vector: &[F32x16], product: &mut [F32x16]) {
        dispatch_simd(
            #[inline(always)]
            || self.multiply_vector_inline(vector, product),
        );
    }

    /// [`Self::multiply_vector`] for callers that are already inside [`dispatch_simd`].
    #[inline(always)]
    pub fn multiply_vector_inline(&self, vector: &[F32x16], product: &mut [F32x16]) {
        for (block, rows) in product.chunks_mut(BLOCK_HEIGHT).enumerate() {
            let [mut sum_0, mut sum_1, mut sum_2, mut sum_3] = [F32x16::ZERO; BLOCK_HEIGHT];
            let columns = &self.blocks[block * self.column_count..][..self.block_widths[block]];
            for (column, &value) in columns.iter().zip(vector) {
                sum_0.add_product(value, column[0]);
                sum_1.add_product(value, column[1]);
                sum_2.add_product(value, column[2]);
                sum_3.add_product(value, column[3]);
            }
            rows[0] = sum_0;
            for (row, sum) in [(1, sum_1), (2, sum_2), (3, sum_3)] {
                if let Some(row) = rows.get_mut(row) {
                    *row = sum;
                }
            }
        }
    }
}

fn measure_block_width(block: &[[f32; BLOCK_HEIGHT]]) -> usize {
    block.iter().rposition(|column| *column != [0.0; BLOCK_HEIGHT]).map_or(0, |last_index| last_index + 1)
}
