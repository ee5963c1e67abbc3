//! Signal handling.

use std::time::{Duration, Instant};

use super::status::Status;
use crate::api::Control;
use crate::report::Progress;
use crate::system::Interrupt;

/// A second Ctrl-C after this long ends the process at once. By then the simulators have been ended.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(3);

/// From now on, Ctrl-C and requests to terminate raise the interrupt. Call it once.
pub fn install_interrupt_handler() -> Interrupt {
    let interrupt = Interrupt::default();
    let shared = interrupt.clone();
    let mut first_signal_time = None;
    let handler = move || {
        shared.raise();
        if first_signal_time.get_or_insert_with(Instant::now).elapsed() > INTERRUPT_TIMEOUT {
            std::process::exit(Status::Interrupted as i32);
        }
    };
    // SAFETY: these calls install no handler of ours; they only have a signal ignored.
    #[cfg(unix)]
    let ignore = |signal| unsafe { libc::signal(signal, libc::SIG_IGN) };
    #[cfg(unix)]
    let under_nohup = ignore(libc::SIGHUP) == libc::SIG_IGN;
    // Without a handler Ctrl-C still ends the process, and what is on disk stays consistent.
    _ = ctrlc::set_handler(handler);
    #[cfg(unix)]
    {
        if under_nohup {
            ignore(libc::SIGHUP);
        }
        // A limit on file size is then an error like a full disk.
        ignore(libc::SIGXFSZ);
    }
    interrupt
}

/// Progress on standard error, and Ctrl-C to stop. Call it once.
pub fn create_control() -> Control {
    Control { interrupt: install_interrupt_handler(), progress: Progress::on_stderr(), ..Control::default() }
}
