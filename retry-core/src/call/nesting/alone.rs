//! Stands in for the rest of this folder without `std`. With no thread-local, no call is inside another.
#![allow(clippy::unused_self, clippy::option_option, missing_docs)]

use super::{Deadline, Findings};
use crate::call::config::{Config, Limit};
use core::time::Duration;

/// A scope that no call ever asks for.
#[derive(Default)]
pub struct LazyScope(());

#[rustfmt::skip]
impl LazyScope {
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R { work() }
    pub(crate) fn enter(&mut self) -> impl Sized {}
    pub(super) fn cancel(&mut self) {}
    pub(crate) fn is_shared(&self) -> bool { false }
    pub(crate) fn has_new_progress(&self) -> bool { false }
    pub(crate) fn findings(&self) -> Findings { Findings::default() }
}

pub(crate) fn is_any() -> bool {
    false
}

pub(crate) fn current_findings() -> Findings {
    Findings::default()
}

/// The surroundings of an outermost call.
#[derive(Default)]
pub(crate) struct Outer {
    pub shares_admission: bool,
    pub is_throttled: bool,
}

#[rustfmt::skip]
impl Outer {
    pub fn enter(_: bool, _: &Config<'_>) -> Self { Self::default() }
    pub fn open(&self, _: &mut LazyScope, _: Option<Deadline>, _: &Config<'_>) {}
    pub fn passage(&self, _: Option<Deadline>, _: bool) -> LazyScope { LazyScope(()) }
    pub fn set_effect(&mut self, _: bool) {}
    pub fn forbid_repeat(&mut self) {}
    pub fn may_be_a_repeat(&self) -> bool { false }
    pub fn said_no_retry(&self) -> bool { false }
    pub fn time_left(&self, _: &Config<'_>) -> impl Iterator<Item = Option<Duration>> { core::iter::empty() }
    pub fn is_cancelled(&self, _: &Config<'_>) -> bool { false }
    pub fn gave_up_before(&self, _: &Config<'_>) -> bool { false }
    pub fn record_give_up(&self, _: &Config<'_>) {}
    pub fn forget_give_up(&self, _: &Config<'_>) {}
    pub fn succeeded(&mut self, _: &LazyScope, _: &Config<'_>) {}
    pub fn count_in(&self, _: Limit, _: &Config<'_>) {}
    pub fn use_admission(&self, _: Limit, _: &Config<'_>) -> bool { false }
    pub fn hold_healthy_answer(&self, _: u32, _: &Config<'_>) -> bool { false }
    pub fn set_paced(&mut self, _: bool) {}
    pub fn is_paced(&self) -> bool { false }
    pub fn back_off(&self) {}
    pub fn skipped(&self) -> Duration { Duration::ZERO }
    pub fn skip(&mut self, _: Duration) {}
    pub fn catch_up(&mut self, _: &LazyScope) {}
}
