//! Runs an operation without the GIL, with its caller's callbacks and interrupt.

use std::panic::{self, AssertUnwindSafe};

use falsum::api;
use falsum::error::Result;
use falsum::report::Progress;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::error::{ExceptionSlot, to_exception, to_input_error};
use crate::strategy::MethodFactory;
use crate::system::FunctionCallbacks;

/// The usual stack size of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// An [`api::Control`] whose function and strategies are written in Python.
#[pyclass(frozen)]
pub struct OperationControl {
    control: api::Control,
    exception_slot: ExceptionSlot,
}

#[pymethods]
impl OperationControl {
    #[new]
    fn new(progress: bool, function: Option<FunctionCallbacks>, methods: Vec<MethodFactory>) -> Self {
        let exception_slot = ExceptionSlot::default();
        let control = api::Control {
            interrupt: exception_slot.interrupt().clone(),
            progress: if progress { Progress::on_stderr() } else { Progress::default() },
            function: function.map(FunctionCallbacks::into_function),
            strategies: methods
                .into_iter()
                .map(|method| method.into_strategy(exception_slot.clone()))
                .collect(),
        };
        Self { control, exception_slot }
    }

    /// Stops the operation that is running.
    fn interrupt(&self) {
        self.control.interrupt.raise();
    }
}

impl OperationControl {
    /// Runs `operation` without the GIL. An exception of a Python strategy takes precedence over its result.
    pub fn run_operation<T: Send>(
        &self,
        py: Python,
        operation: impl FnOnce(&api::Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        // Rayon's global pool would have no threads in a process that is forked later.
        let pool = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map_err(to_input_error)?;
        let run_in_pool = AssertUnwindSafe(|| pool.install(|| operation(&self.control)));
        let result = py.detach(|| panic::catch_unwind(run_in_pool));
        if let Some(exception) = self.exception_slot.take_exception() {
            return Err(exception);
        }
        result.unwrap_or_else(|payload| panic::resume_unwind(payload)).map_err(to_exception)
    }
}
