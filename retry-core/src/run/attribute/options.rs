//! Timeouts, `budget`, `breaker`, `on_retry` and `or_else`.

use crate::call::config::{Config, Idempotent};
use crate::call::retry::Retry;
use crate::{Rejected, RetryEvent, TimedOut};
use core::ops::Deref;
use core::time::Duration;

#[diagnostic::on_unimplemented(
    message = "a timeout cannot become a `{Self}`",
    label = "this needs `{Self}: From<retry_core::TimedOut>`",
    note = "give your error type a variant `#[transient(inner)] TimedOut(retry_core::TimedOut)`, and an `impl From<retry_core::TimedOut>`",
    note = "for a type of another crate, wrap it in such a type with `#[transient(with = judge)]`, or remove this option and set that client's own timeout"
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

#[diagnostic::on_unimplemented(
    message = "`timeout` takes a `Duration` or an `Option<Duration>`, not `{Self}`",
    note = "for a constant number of seconds, write `timeout_s = 2`; for one chosen at run time, `timeout = Duration::from_secs_f64(seconds)`"
)]
pub trait Timeout {
    fn timeout(self) -> Option<Duration>;
}

#[diagnostic::do_not_recommend]
impl<D: Into<Option<Duration>>> Timeout for D {
    fn timeout(self) -> Option<Duration> {
        self.into()
    }
}

#[diagnostic::on_unimplemented(
    message = "a refusal by a `breaker` or a `pacer` cannot become a `{Self}`",
    label = "this needs `{Self}: From<retry_core::Rejected>`",
    note = "give your error type a variant `#[transient(inner)] Rejected(retry_core::Rejected)`, and an `impl From<retry_core::Rejected>`",
    note = "for a type of another crate, return an error type that wraps it in a variant marked `#[transient(with = judge)]`, where `fn judge(error: &TheirError) -> Verdict`"
)]
pub trait FromRejected {
    fn rejected() -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<Rejected>> FromRejected for E {
    fn rejected() -> Self {
        Rejected.into()
    }
}

/// What a call with no arguments may give as a limit. An `Arc` from it may be one that it has just
/// made, so only a reference is known to outlive this call. The tuple keeps the compiler from
/// advising a `&`.
#[diagnostic::on_unimplemented(
    message = "this may be new on every call, and would then limit nothing",
    label = "this is not a reference to a value that many calls share",
    note = "name a `static` or a field, as in `budget = BUDGET` or `breaker = self.breaker`, or call a function that returns a reference",
    note = "for a function with no arguments that returns a clone of a shared `Arc`, write `per_call(shared = lookup()), budget = shared`"
)]
pub trait Borrowed {}

#[diagnostic::do_not_recommend]
impl<L: ?Sized> Borrowed for (&L,) {}

pub fn borrowed<L: Borrowed>(limit: L) -> L {
    limit
}

/// What a lookup such as `HOSTS.get(host)` may give as a limit.
#[diagnostic::on_unimplemented(
    message = "this would be new on every call, so it would limit nothing",
    label = "this is neither a reference to a shared value nor an `Arc` of one",
    note = "name a `static` or a field, or look it up in a `retry_core::PerKey`, as in `breaker = HOSTS.get(host)`"
)]
pub trait LookedUp {}

#[diagnostic::do_not_recommend]
impl<L: Deref> LookedUp for (L,) {}

pub fn looked_up<L: LookedUp>(limit: L) -> L {
    limit
}

/// What a parameter, or a clone of a field, may be as a budget or a breaker.
#[diagnostic::on_unimplemented(
    message = "this would be new on every call, so it would limit nothing",
    label = "this is a value of its own, not a pointer to a shared one",
    note = "take it by reference or in an `Arc`, or declare a `static` and name that"
)]
pub trait Pointer {}

#[diagnostic::do_not_recommend]
impl<L: Deref> Pointer for (&L,) {}

pub fn pointer(_: impl Pointer) {}

/// Accepts the borrow of a `static`. Naming a `const` makes a temporary copy, whose borrow is too
/// short for this.
pub fn not_a_const<L>(limit: L) -> L
where
    L: 'static, // A `const` budget, breaker, pacer or hedge would be new on every call. Declare it `static` instead.
{
    limit
}

#[diagnostic::on_unimplemented(
    message = "nothing would await or read the `{Self}` that `on_retry` returns",
    note = "for async work in an async function, write `on_retry = async |retry| work().await`",
    note = "otherwise the hook must return `()`"
)]
pub trait Nothing {}

#[diagnostic::do_not_recommend]
impl Nothing for () {}

/// For a hook that only panics. Stable Rust can name `!` only as what a function returns.
#[diagnostic::do_not_recommend]
impl Nothing for <fn() -> ! as Function>::Output {}

pub trait Function {
    type Output;
}

impl<R> Function for fn() -> R {
    type Output = R;
}

/// With a plain `()`, the compiler would advise a `;` after a future, which then never runs.
pub fn on_retry<'a, T, E, R: Nothing>(
    retry: &mut Retry,
    outcome: Result<&'a T, &'a E>,
    hook: impl FnOnce(RetryEvent<'a, T, E>) -> R,
) {
    let event = retry.event(outcome);
    retry.run_hooks(|| {
        hook(event);
        true
    });
}

/// What `or_else` needs of the options. They are read first, since the hook may borrow what they do.
pub fn stated(config: &Config<'_>) -> (bool, Idempotent) {
    (config.inherit, config.idempotent)
}
