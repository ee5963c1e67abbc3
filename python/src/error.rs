//! Rust errors as Python exceptions, and Python exceptions that pass through Rust.

use std::panic;
use std::sync::{Arc, Mutex, MutexGuard};

use falsum::error::Error;
use falsum::system::Interrupt;
use pyo3::prelude::*;

pyo3::import_exception!(falsum._errors, InputError);
pyo3::import_exception!(falsum._errors, SimulatorError);

/// `SimulatorError` for an error of the simulator, and `InputError` for any other.
pub fn to_exception(error: Error) -> PyErr {
    match error {
        Error::Simulator(message) => SimulatorError::new_err(message),
        other => to_input_error(other),
    }
}

/// An `InputError` with this `message`.
pub fn to_input_error(message: impl ToString) -> PyErr {
    InputError::new_err(message.to_string())
}

/// Stores an exception of a strategy or surrogate, whose trait methods cannot return errors. Clones share it.
#[derive(Clone, Default)]
pub struct ExceptionSlot {
    exception: Arc<Mutex<Option<PyErr>>>,
    interrupt: Interrupt,
}

impl ExceptionSlot {
    /// The interrupt that is raised when an exception is stored.
    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// Runs `callback` with the GIL. On an exception, stores it unless one is stored, and unwinds the stack.
    pub fn call_python<T>(&self, callback: impl FnOnce(Python) -> PyResult<T>) -> T {
        Python::attach(callback).unwrap_or_else(|exception| {
            self.lock().get_or_insert(exception);
            self.interrupt.raise();
            panic::resume_unwind(Box::new(()))
        })
    }

    /// Removes and returns the stored exception.
    pub fn take_exception(&self) -> Option<PyErr> {
        self.lock().take()
    }

    fn lock(&self) -> MutexGuard<'_, Option<PyErr>> {
        self.exception.lock().expect("nothing panics under the lock")
    }
}
