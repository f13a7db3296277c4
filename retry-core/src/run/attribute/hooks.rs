//! `timeout_s`, `budget`, `on_retry` and `or_else`.

use crate::{Budget, RetryError, RetryEvent, TimedOut};

#[diagnostic::on_unimplemented(
    message = "`timeout_s` cannot turn a timeout into a `{Self}`",
    label = "this needs `{Self}: From<retry_core::TimedOut>`",
    note = "add `impl From<retry_core::TimedOut>` to your error type",
    note = "for a type of another crate, such as `reqwest::Error`, remove `timeout_s` and set that client's own timeout"
)]
pub trait FromTimeout {
    fn timed_out() -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<TimedOut>> FromTimeout for E {
    fn timed_out() -> Self {
        TimedOut.into()
    }
}

#[inline]
pub fn earn(budget: &Budget) {
    budget.earn();
}

pub fn refund(budget: &Budget) {
    budget.refund_retry();
}

#[diagnostic::on_unimplemented(
    message = "this budget would be new on every call, so it would limit nothing",
    label = "this is a `Budget`, not a reference to a shared one",
    note = "declare `static BUDGET: Budget = Budget::new(10, 0.1);` and write `budget = BUDGET`, or keep an `Arc<Budget>` in a field"
)]
pub trait SharedBudget {}

/// On a tuple, so that the compiler does not advise a `&`.
#[diagnostic::do_not_recommend]
impl<B: core::ops::Deref> SharedBudget for (B,) {}

pub fn shared_budget<B: SharedBudget>(budget: B) -> B {
    budget
}

/// Takes the borrow of a `static`. The borrow of a `const` is too short, as it is of a copy.
pub fn static_budget<B>(budget: B) -> B
where
    B: 'static, // A `const` budget would be new on every call. Declare it `static` instead.
{
    budget
}

#[inline]
pub fn on_retry<'a, T, E>(event: RetryEvent<'a, T, E>, hook: impl FnOnce(RetryEvent<'a, T, E>)) {
    hook(event);
}

#[inline]
pub fn or_else<T, E, F>(
    result: Result<T, RetryError<E>>,
    hook: impl FnOnce(RetryError<E>) -> Result<T, F>,
) -> Result<T, F> {
    result.or_else(hook)
}
