//! The one place where test aids attach. Without the `test-util` feature, none is ever on.

#[cfg(feature = "test-util")]
pub(crate) use crate::test_util::aids::*;
#[cfg(not(feature = "test-util"))]
pub(crate) use none::*;

#[cfg(not(feature = "test-util"))]
#[rustfmt::skip]
#[allow(clippy::unnecessary_wraps, reason = "they stand in for those of `test_util`")]
mod none {
    pub fn fixed_random() -> Option<f64> { None }
    pub fn skips(_: core::time::Duration) -> bool { false }
    pub fn loses_answers() -> bool { false }
    pub fn fails_later_steps() -> bool { false }
    pub fn stop_body() {}
    pub fn unless_stopped<R>(body: impl FnOnce() -> R) -> Option<R> { Some(body()) }
}
