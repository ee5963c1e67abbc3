//! A simulator inside the calling program.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use falsum_core::signal::Space;
use falsum_core::system::System;

use crate::unavailable::UnavailableSystem;

const MISSING_FUNCTION_MESSAGE: &str = "this system is a function, which only its own program can call; in Python, \
                                        pass it as in falsum.resume(folder, simulate) or \
                                        falsum.replay(folder, simulate)";

type CreateSystem = dyn Fn(&Space, &[String]) -> Box<dyn System> + Send + Sync;

type ReadVariables = dyn Fn() -> BTreeMap<String, String> + Send + Sync;

/// A named factory that creates a [`System`] for each worker.
#[derive(Clone)]
pub struct Function {
    /// A run can only be resumed under the same name, so it should change when the model does.
    pub name: String,
    create_system: Arc<CreateSystem>,
    read_variables: Option<Arc<ReadVariables>>,
}

impl Function {
    /// `create_system` receives the problem's search space and the names of the required outputs.
    pub fn new(
        name: &str,
        create_system: impl Fn(&Space, &[String]) -> Box<dyn System> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), create_system: Arc::new(create_system), read_variables: None }
    }

    /// Declares the variables that the results depend on. `read_variables` returns a digest of each one's current
    /// value, by name. A run does not resume after one has changed, unless the function itself changes it.
    pub fn with_variables(
        self,
        read_variables: impl Fn() -> BTreeMap<String, String> + Send + Sync + 'static,
    ) -> Self {
        Self { read_variables: Some(Arc::new(read_variables)), ..self }
    }

    /// The digests that [`Function::with_variables`] declared, if it was called.
    pub fn read_variables(&self) -> Option<BTreeMap<String, String>> {
        self.read_variables.as_ref().map(|read_variables| read_variables())
    }

    /// The function of a problem file, which records only the `name`. Its systems cannot start.
    pub fn from_name(name: &str) -> Self {
        Self::new(name, |_, _| Box::new(UnavailableSystem { message: MISSING_FUNCTION_MESSAGE }))
    }

    pub(crate) fn create_system(&self, space: &Space, output_names: &[String]) -> Box<dyn System> {
        (self.create_system)(space, output_names)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Function").field(&self.name).finish()
    }
}
