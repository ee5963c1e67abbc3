//! The C interface for co-simulation of FMI 2.0 and FMI 3.0. All calls into an FMU are in this module.
//!
//! Each `unsafe` block calls a function with the signature that the standard's headers declare, in a state in
//! which the standard allows it. The rest depends on the FMU, which is why it runs in a separate process.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{MAIN_SEPARATOR, Path};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::description::{FmiVersion, ModelDescription};
use super::error::FmuError;
use super::log::{log_fmi2_message, log_fmi3_message, take_last_warning};
use super::variable::ScalarType;

type Handle = *mut c_void;
type FmiStatus = c_int;

const STATUS_OK: FmiStatus = 0;
const STATUS_WARNING: FmiStatus = 1;
const STATUS_DISCARD: FmiStatus = 2;
const STATUS_FATAL: FmiStatus = 4;

const FMI2_FALSE: c_int = 0;
const FMI2_TRUE: c_int = 1;
const FMI2_CO_SIMULATION: c_int = 1;
const FMI2_LAST_SUCCESSFUL_TIME: c_int = 2;
const FMI2_TERMINATED: c_int = 3;

type Fmi2Instantiate = unsafe extern "C" fn(
    instance_name: *const c_char,
    fmu_type: c_int,
    guid: *const c_char,
    resource_location: *const c_char,
    callbacks: &Fmi2Callbacks,
    visible: c_int,
    logging_on: c_int,
) -> Handle;

type Fmi3Instantiate = unsafe extern "C" fn(
    instance_name: *const c_char,
    instantiation_token: *const c_char,
    resource_path: *const c_char,
    visible: bool,
    logging_on: bool,
    event_mode_used: bool,
    early_return_allowed: bool,
    intermediate_variables: *const u32,
    intermediate_variable_count: usize,
    environment: *mut c_void,
    log_message: *const c_void,
    intermediate_update: *const c_void,
) -> Handle;

type Fmi2DoStep = unsafe extern "C" fn(Handle, time: f64, step_size: f64, no_rollback: c_int) -> FmiStatus;

type Fmi3DoStep = unsafe extern "C" fn(
    Handle,
    time: f64,
    step_size: f64,
    no_rollback: bool,
    needs_event_handling: &mut bool,
    requests_termination: &mut bool,
    returned_early: &mut bool,
    last_successful_time: &mut f64,
) -> FmiStatus;

type Fmi2Accessor = unsafe extern "C" fn(Handle, *const u32, usize, *mut c_void) -> FmiStatus;
type Fmi3Accessor = unsafe extern "C" fn(Handle, *const u32, usize, *mut c_void, usize) -> FmiStatus;

/// Calls the function `$name` on `$instance`, and checks its status.
macro_rules! call_function {
    ($instance:expr, $name:expr $(, $argument:expr => $type:ty)*) => {{
        let function: unsafe extern "C" fn(Handle $(, $type)*) -> FmiStatus = $instance.load_function($name)?;
        $instance.check_status($name, unsafe { function($instance.handle $(, $argument)*) })
    }};
}

/// `fmi2CallbackFunctions`.
#[repr(C)]
struct Fmi2Callbacks {
    logger: *const c_void,
    allocate_memory: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    free_memory: unsafe extern "C" fn(*mut c_void),
    step_finished: *const c_void,
    environment: *const c_void,
}

/// The FMU may keep pointers to these until its instance is freed.
struct InstantiationArguments {
    callbacks: Fmi2Callbacks,
    instance_name: CString,
    token: CString,
    resource_location: CString,
}

/// The instance of the model for one simulation.
pub(super) struct FmuInstance<'a> {
    library: &'a Library,
    version: FmiVersion,
    handle: Handle,
    do_step: *const c_void,
    arguments: Box<InstantiationArguments>,
    has_fatal_error: Cell<bool>,
}

/// Reads or writes variables of one type in one call.
pub(super) struct Accessor {
    scalar_type: ScalarType,
    value_references: Vec<u32>,
    function_name: String,
    function: *const c_void,
    is_setter: bool,
}

impl<'a> FmuInstance<'a> {
    pub fn new(
        library: &'a Library,
        description: &ModelDescription,
        resource_directory: &Path,
    ) -> Result<Self, FmuError> {
        let version = description.version;
        let arguments = Box::new(InstantiationArguments {
            callbacks: Fmi2Callbacks {
                logger: log_fmi2_message as _,
                allocate_memory: libc::calloc,
                free_memory: libc::free,
                step_finished: null(),
                environment: null(),
            },
            instance_name: CString::new(description.model_identifier.as_str())?,
            token: CString::new(description.instantiation_token.as_str())?,
            resource_location: CString::new(match version {
                FmiVersion::Two => to_file_uri(resource_directory),
                FmiVersion::Three => format!("{}{MAIN_SEPARATOR}", resource_directory.display()),
            })?,
        });
        let mut instance = Self {
            library,
            version,
            handle: null_mut(),
            do_step: null(),
            arguments,
            has_fatal_error: Cell::new(false),
        };
        instance.do_step = instance.load_function("DoStep")?;
        instance.handle = instance.instantiate()?;
        if instance.handle.is_null() {
            return Err(FmuError::Instantiation { log_message: take_last_warning() });
        }
        Ok(instance)
    }

    /// Instantiates the model with every optional feature off.
    fn instantiate(&self) -> Result<Handle, FmuError> {
        let name = self.arguments.instance_name.as_ptr();
        let token = self.arguments.token.as_ptr();
        let resources = self.arguments.resource_location.as_ptr();
        Ok(match self.version {
            FmiVersion::Two => {
                let instantiate: Fmi2Instantiate = self.load_function("Instantiate")?;
                let callbacks = &self.arguments.callbacks;
                unsafe {
                    instantiate(name, FMI2_CO_SIMULATION, token, resources, callbacks, FMI2_FALSE, FMI2_FALSE)
                }
            }
            FmiVersion::Three => {
                let instantiate: Fmi3Instantiate = self.load_function("InstantiateCoSimulation")?;
                let logger = log_fmi3_message as _;
                unsafe {
                    instantiate(
                        name,
                        token,
                        resources,
                        false,
                        false,
                        false,
                        false,
                        null(),
                        0,
                        null_mut(),
                        logger,
                        null(),
                    )
                }
            }
        })
    }

    /// Whether a call has returned the fatal status, after which the standard allows no call on any instance.
    pub fn has_fatal_error(&self) -> bool {
        self.has_fatal_error.get()
    }

    /// Sets the time span, with no tolerance, and enters initialisation mode.
    pub fn enter_initialization(&self, start: f64, stop: f64) -> Result<(), FmuError> {
        match self.version {
            FmiVersion::Two => {
                call_function!(self, "SetupExperiment", FMI2_FALSE => c_int, 0.0 => f64, start => f64, FMI2_TRUE => c_int, stop => f64)?;
                call_function!(self, "EnterInitializationMode")
            }
            FmiVersion::Three => {
                call_function!(self, "EnterInitializationMode", false => bool, 0.0 => f64, start => f64, true => bool, stop => f64)
            }
        }
    }

    pub fn exit_initialization(&self) -> Result<(), FmuError> {
        call_function!(self, "ExitInitializationMode")
    }

    /// Advances from `time` by `step_size`. If the FMU requests termination, returns the time that it reached.
    pub fn do_step(&self, time: f64, step_size: f64) -> Result<Option<f64>, FmuError> {
        match self.version {
            FmiVersion::Two => self.do_fmi2_step(time, step_size),
            FmiVersion::Three => self.do_fmi3_step(time, step_size),
        }
    }

    fn do_fmi2_step(&self, time: f64, step_size: f64) -> Result<Option<f64>, FmuError> {
        let status =
            unsafe { cast_function::<Fmi2DoStep>(self.do_step)(self.handle, time, step_size, FMI2_TRUE) };
        let mut is_terminated = FMI2_FALSE;
        if status == STATUS_DISCARD
            && call_function!(self, "GetBooleanStatus", FMI2_TERMINATED => c_int, &mut is_terminated => &mut c_int).is_ok()
            && is_terminated != FMI2_FALSE
        {
            let mut end_time = time + step_size;
            call_function!(self, "GetRealStatus", FMI2_LAST_SUCCESSFUL_TIME => c_int, &mut end_time => &mut f64)?;
            return Ok(Some(end_time));
        }
        self.check_status("DoStep", status).map(|()| None)
    }

    fn do_fmi3_step(&self, time: f64, step_size: f64) -> Result<Option<f64>, FmuError> {
        let mut is_terminated = false;
        let mut end_time = time + step_size;
        let status = unsafe {
            let do_step = cast_function::<Fmi3DoStep>(self.do_step);
            do_step(
                self.handle,
                time,
                step_size,
                true,
                &mut false,
                &mut is_terminated,
                &mut false,
                &mut end_time,
            )
        };
        self.check_status("DoStep", status).map(|()| is_terminated.then_some(end_time))
    }

    pub fn terminate(&self) -> Result<(), FmuError> {
        call_function!(self, "Terminate")
    }

    pub fn create_accessor(
        &self,
        scalar_type: ScalarType,
        value_references: Vec<u32>,
        is_setter: bool,
    ) -> Result<Accessor, FmuError> {
        let verb = if is_setter { "Set" } else { "Get" };
        let function_name = match (self.version, scalar_type) {
            (FmiVersion::Two, ScalarType::Float64) => format!("{verb}Real"),
            (FmiVersion::Two, ScalarType::Int32) => format!("{verb}Integer"),
            _ => format!("{verb}{scalar_type:?}"),
        };
        let function = self.load_function(&function_name)?;
        Ok(Accessor { scalar_type, value_references, function_name, function, is_setter })
    }

    /// Writes `values` to the accessor's variables if it is a setter, and otherwise reads them into `values`.
    pub fn transfer_values(&self, accessor: &Accessor, values: &mut [f64]) -> Result<(), FmuError> {
        assert_eq!(values.len(), accessor.value_references.len());
        let scalar_type = accessor.scalar_type;
        if accessor.is_setter
            && let Some((min, max)) = scalar_type.get_integer_range()
            && let Some(&value) =
                values.iter().find(|value| value.fract() != 0.0 || !(min..=max).contains(value))
        {
            return Err(FmuError::OutOfRange { value, type_name: format!("{scalar_type:?}") });
        }
        macro_rules! transfer_as {
            ($type:ty) => {{
                let mut buffer: Vec<$type> = values.iter().map(|&value| value as $type).collect();
                self.call_accessor(accessor, buffer.as_mut_ptr().cast())?;
                values.iter_mut().zip(buffer).for_each(|(value, converted)| *value = converted as f64);
            }};
        }
        match (scalar_type, self.version) {
            (ScalarType::Float64, _) => self.call_accessor(accessor, values.as_mut_ptr().cast())?,
            (ScalarType::Float32, _) => transfer_as!(f32),
            (ScalarType::Int8, _) => transfer_as!(i8),
            (ScalarType::UInt8, _) | (ScalarType::Boolean, FmiVersion::Three) => transfer_as!(u8),
            (ScalarType::Int16, _) => transfer_as!(i16),
            (ScalarType::UInt16, _) => transfer_as!(u16),
            (ScalarType::Int32, _) | (ScalarType::Boolean, FmiVersion::Two) => transfer_as!(i32),
            (ScalarType::UInt32, _) => transfer_as!(u32),
            (ScalarType::Int64, _) => transfer_as!(i64),
            (ScalarType::UInt64, _) => transfer_as!(u64),
        }
        if scalar_type == ScalarType::Boolean {
            values.iter_mut().for_each(|value| *value = f64::from(*value != 0.0));
        }
        Ok(())
    }

    fn call_accessor(&self, accessor: &Accessor, values: *mut c_void) -> Result<(), FmuError> {
        let references = accessor.value_references.as_ptr();
        let count = accessor.value_references.len();
        let status = match self.version {
            FmiVersion::Two => unsafe {
                cast_function::<Fmi2Accessor>(accessor.function)(self.handle, references, count, values)
            },
            FmiVersion::Three => unsafe {
                cast_function::<Fmi3Accessor>(accessor.function)(
                    self.handle,
                    references,
                    count,
                    values,
                    count,
                )
            },
        };
        self.check_status(&accessor.function_name, status)
    }

    fn format_symbol(&self, function_name: &str) -> String {
        match self.version {
            FmiVersion::Two => format!("fmi2{function_name}"),
            FmiVersion::Three => format!("fmi3{function_name}"),
        }
    }

    fn load_function<F: Copy>(&self, function_name: &str) -> Result<F, FmuError> {
        let symbol = self.format_symbol(function_name);
        match unsafe { self.library.get::<F>(symbol.as_str()) } {
            Ok(function) => Ok(*function),
            Err(_) => Err(FmuError::MissingFunction { function: symbol }),
        }
    }

    fn check_status(&self, function_name: &str, status: FmiStatus) -> Result<(), FmuError> {
        if matches!(status, STATUS_OK | STATUS_WARNING) {
            return Ok(());
        }
        if status == STATUS_FATAL {
            self.has_fatal_error.set(true);
        }
        let function = self.format_symbol(function_name);
        let log_message = take_last_warning();
        Err(match status {
            STATUS_DISCARD => FmuError::Discarded { function, log_message },
            _ => FmuError::CallFailed { function, log_message },
        })
    }
}

impl Drop for FmuInstance<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null()
            && !self.has_fatal_error()
            && let Ok(free_instance) = self.load_function::<unsafe extern "C" fn(Handle)>("FreeInstance")
        {
            unsafe { free_instance(self.handle) }
        }
        take_last_warning();
    }
}

/// # Safety
/// `F` is the type of the function at `address`.
unsafe fn cast_function<F: Copy>(address: *const c_void) -> F {
    unsafe { std::mem::transmute_copy(&address) }
}

fn to_file_uri(path: &Path) -> String {
    let percent_encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/:-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    format!("file:///{}", path.trim_start_matches('/').bytes().map(percent_encode).collect::<String>())
}
