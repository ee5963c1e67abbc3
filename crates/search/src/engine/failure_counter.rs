//! Counting failed simulations, and deciding when to abort.

/// A run is aborted after this many consecutive failures if no simulation has succeeded yet.
const MAX_INITIAL_FAILURES: usize = 5;

/// It is aborted after this many once one has.
const MAX_CONSECUTIVE_FAILURES: usize = 20;

/// How much a failed simulation has lost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FailureExtent {
    /// It still has a usable result, such as a prefix. It ends a sequence of consecutive failures.
    Partial,
    /// It has no usable result.
    Total,
}

/// Simulations must be recorded in a reproducible order.
#[derive(Debug, Default)]
pub(super) struct FailureCounter {
    failure_count: usize,
    consecutive_count: usize,
    has_succeeded: bool,
    last_message: Option<String>,
}

impl FailureCounter {
    pub fn record_success(&mut self) {
        self.consecutive_count = 0;
        self.has_succeeded = true;
    }

    pub fn record_failure(&mut self, message: String, extent: FailureExtent) {
        self.failure_count += 1;
        self.last_message = Some(message);
        self.consecutive_count = match extent {
            FailureExtent::Partial => 0,
            FailureExtent::Total => self.consecutive_count + 1,
        };
    }

    /// Counts failures whose results are discarded, and which therefore do not affect the limit.
    pub fn record_discarded_failures(&mut self, failure_count: usize) {
        self.failure_count += failure_count;
    }

    pub fn failure_count(&self) -> usize {
        self.failure_count
    }

    pub fn last_message(&self) -> Option<&str> {
        self.last_message.as_deref()
    }

    pub fn consecutive_count(&self) -> usize {
        self.consecutive_count
    }

    /// The number of consecutive failures at which the run is aborted.
    pub fn get_limit(&self) -> usize {
        if self.has_succeeded { MAX_CONSECUTIVE_FAILURES } else { MAX_INITIAL_FAILURES }
    }

    pub fn has_reached_limit(&self) -> bool {
        self.consecutive_count >= self.get_limit()
    }

    /// Resets the count of consecutive failures to 0 if it has reached the limit.
    pub fn reset_at_limit(&mut self) {
        if self.has_reached_limit() {
            self.consecutive_count = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_failures_until_limit(counter: &mut FailureCounter) -> usize {
        let initial_count = counter.failure_count();
        while !counter.has_reached_limit() {
            counter.record_failure("crash".into(), FailureExtent::Total);
        }
        counter.failure_count() - initial_count
    }

    #[test]
    fn limit_rises_after_a_success_but_not_after_a_partial_failure() {
        let mut counter = FailureCounter::default();
        assert_eq!(count_failures_until_limit(&mut counter), 5);
        counter.record_failure("NaN".into(), FailureExtent::Partial);
        assert_eq!(count_failures_until_limit(&mut counter), 5);
        counter.record_success();
        assert_eq!(count_failures_until_limit(&mut counter), 20);
    }
}
