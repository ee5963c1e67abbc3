//! The covariance matrix of CMA-ES.
//!
//! A Cholesky factor replaces the matrix square root, as in Krause, Arbonès and Igel, "CMA-ES with optimal
//! covariance update and storage complexity", NIPS 2016. The diagonal form is that of Ros and Hansen, "A simple
//! modification in CMA-ES achieving linear time and space complexity", PPSN 2008.

use faer::linalg::solvers::LltError;
use faer::{Col, Mat, Side};

use crate::surrogate::disable_faer_parallelism;

/// Above this dimension, the matrix is diagonal.
const MAX_FULL_DIMENSION: usize = 100;

pub enum Covariance {
    Full { matrix: Mat<f64>, cholesky: Mat<f64> },
    Diagonal { variances: Col<f64> },
}

impl Covariance {
    pub fn identity(dimension: usize) -> Self {
        disable_faer_parallelism();
        if dimension > MAX_FULL_DIMENSION {
            return Self::Diagonal { variances: Col::ones(dimension) };
        }
        let matrix = Mat::identity(dimension, dimension);
        Self::Full { cholesky: matrix.clone(), matrix }
    }

    /// Returns the factor on the learning rates, relative to those of a full matrix.
    pub fn get_learning_rate_factor(&self) -> f64 {
        match self {
            Self::Full { .. } => 1.0,
            Self::Diagonal { variances } => (variances.nrows() as f64 + 2.0) / 3.0,
        }
    }

    pub fn to_variances(&self) -> Col<f64> {
        match self {
            Self::Full { matrix, .. } => matrix.diagonal().column_vector().to_owned(),
            Self::Diagonal { variances } => variances.clone(),
        }
    }

    /// Transforms a standard normal `vector` into one with this covariance.
    pub fn correlate_vector(&self, vector: &Col<f64>) -> Col<f64> {
        match self {
            Self::Full { cholesky, .. } => cholesky * vector,
            Self::Diagonal { variances } => Col::from_fn(vector.nrows(), |i| vector[i] * variances[i].sqrt()),
        }
    }

    /// The inverse of [`Self::correlate_vector`].
    pub fn whiten_vector(&self, vector: &Col<f64>) -> Col<f64> {
        match self {
            Self::Full { cholesky, .. } => {
                let mut whitened = vector.clone();
                cholesky.solve_lower_triangular_in_place(whitened.as_mat_mut());
                whitened
            }
            Self::Diagonal { variances } => Col::from_fn(vector.nrows(), |i| vector[i] / variances[i].sqrt()),
        }
    }

    /// Multiplies the matrix by `decay`, and adds `v vᵀ` for each `v` of `vectors`. Fails if the result is not
    /// positive definite.
    pub fn add_outer_products(&mut self, decay: f64, vectors: &[Col<f64>]) -> Result<(), LltError> {
        match self {
            Self::Full { matrix, cholesky } => {
                let columns = Mat::from_fn(matrix.nrows(), vectors.len(), |row, column| vectors[column][row]);
                *matrix = &*matrix * decay + &columns * columns.transpose();
                *cholesky = matrix.llt(Side::Lower)?.L().to_owned();
            }
            Self::Diagonal { variances } => {
                for (i, variance) in variances.iter_mut().enumerate() {
                    let increment: f64 = vectors.iter().map(|vector| vector[i] * vector[i]).sum();
                    *variance = decay * *variance + increment;
                }
            }
        }
        Ok(())
    }
}
