//! The limit on the work of a search.

use falsum_core::system::Interrupt;

use super::error::UndecidedReason;

/// Counts the paths and linear programs of a search, and ends it at a limit or an interrupt.
pub struct WorkBudget {
    limit: usize,
    path_count: usize,
    program_count: usize,
    interrupt: Interrupt,
}

impl WorkBudget {
    /// A budget of `limit` paths and linear programs together.
    pub fn new(limit: usize, interrupt: Interrupt) -> Self {
        Self { limit, path_count: 0, program_count: 0, interrupt }
    }

    /// The number of paths so far.
    pub fn path_count(&self) -> usize {
        self.path_count
    }

    /// The number of linear programs so far, those with a cached solution included.
    pub fn program_count(&self) -> usize {
        self.program_count
    }

    pub(super) fn count_path(&mut self) -> Result<(), UndecidedReason> {
        self.path_count += 1;
        self.check_limit()
    }

    pub(super) fn count_program(&mut self) -> Result<(), UndecidedReason> {
        self.program_count += 1;
        self.check_limit()
    }

    fn check_limit(&self) -> Result<(), UndecidedReason> {
        if self.interrupt.is_raised() {
            Err(UndecidedReason::Interrupted)
        } else if self.path_count + self.program_count > self.limit {
            Err(UndecidedReason::BudgetExhausted(self.limit))
        } else {
            Ok(())
        }
    }
}
