//! An attempt, from its beginning until it is handed back to its call.

use super::nesting::{HoldsScope, LazyScope, Scoped};
use crate::limit::breaker;

/// One attempt, which [`Call::begin`](super::Call::begin) fills in. It does not borrow its call.
#[derive(Default)]
pub struct Running {
    pub(super) scope: LazyScope,
    pub(super) was_cut: bool,
    pub(super) ran_several_steps: bool,
    /// Whether the limits have counted it as a success while it was still running.
    pub(super) is_counted: bool,
    /// What its breaker had counted when it began.
    pub(super) start: breaker::Start,
}

impl Running {
    /// Runs a sync body, so that the calls which start in it are inside this attempt.
    #[inline]
    pub fn run<R>(&mut self, body: impl FnOnce() -> R) -> R {
        let _entered = self.scope.enter();
        body()
    }

    /// [`run`](Self::run) for an async body. Once `cancel` is ready, the calls inside are cancelled too.
    #[inline]
    pub fn run_async<F, X>(&mut self, cancel: X, body: F) -> Scoped<&mut LazyScope, F, X> {
        Scoped::new(&mut self.scope, cancel, body)
    }

    /// Whether a call inside has had to wait for a pacer.
    #[cfg(os)]
    pub(crate) fn was_paced(&self) -> bool {
        self.scope.findings().paced
    }

    /// The result of a [`timed`](super::race::timed) body: its `outcome`, or an error if it was cut.
    #[inline]
    #[allow(clippy::missing_errors_doc, reason = "the result only passes through")]
    pub fn or_cut<T, E>(
        &mut self,
        outcome: Option<Result<T, E>>,
        timed_out: impl FnOnce() -> E,
    ) -> Result<T, E> {
        self.was_cut = outcome.is_none();
        outcome.unwrap_or_else(|| Err(timed_out()))
    }
}

impl HoldsScope for Running {
    #[inline]
    fn scope(&mut self) -> &mut LazyScope {
        &mut self.scope
    }
}
