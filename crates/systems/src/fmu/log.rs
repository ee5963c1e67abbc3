//! The logging callbacks of an FMU. Messages go to standard error, and from there to the run's log.

use std::ffi::{CStr, VaList, c_char, c_int, c_void};
use std::sync::Mutex;

const STATUS_WARNING: c_int = 1;

/// A formatted message of FMI 2 is truncated to this size.
const MAX_MESSAGE_BYTES: usize = 4096;

static LAST_WARNING: Mutex<Option<String>> = Mutex::new(None);

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: VaList) -> c_int;
}

/// Removes and returns the FMU's latest warning or error.
pub(super) fn take_last_warning() -> Option<String> {
    LAST_WARNING.lock().ok()?.take()
}

/// `fmi3LogMessageCallback`.
///
/// # Safety
/// `message` is null or a null-terminated string.
pub(super) unsafe extern "C" fn log_fmi3_message(
    _environment: *mut c_void,
    status: c_int,
    _category: *const c_char,
    message: *const c_char,
) {
    if message.is_null() {
        return;
    }
    // SAFETY: guaranteed by the caller.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    eprintln!("{}", message.trim_end());
    if status >= STATUS_WARNING
        && let Ok(mut last_warning) = LAST_WARNING.lock()
    {
        *last_warning = Some(message.trim_end().into());
    }
}

/// `fmi2CallbackLogger`.
///
/// # Safety
/// `format` is null, or a `printf` format that matches `arguments`.
pub(super) unsafe extern "C" fn log_fmi2_message(
    environment: *mut c_void,
    _instance_name: *const c_char,
    status: c_int,
    category: *const c_char,
    format: *const c_char,
    arguments: ...
) {
    if format.is_null() {
        return;
    }
    let mut message = [0; MAX_MESSAGE_BYTES];
    // SAFETY: the caller guarantees the format, and `vsnprintf` terminates `message` within its size.
    unsafe {
        vsnprintf(message.as_mut_ptr(), message.len(), format, arguments);
        log_fmi3_message(environment, status, category, message.as_ptr());
    }
}
