//! In place of `give_ups` without `std`, where no call is known to be inside another.
#![allow(clippy::unused_self)]

use crate::call::config::Site;

pub(in crate::call) struct Held;

impl Held {
    pub const NONE: Self = Self;

    pub fn is_some(&self) -> bool {
        false
    }

    pub fn any_here_or_around(&self) -> bool {
        false
    }

    pub fn hide_outer(&mut self) {}
    pub fn push(&mut self) {}
    pub fn pop(&mut self, _: bool) {}
    pub fn end_attempt(&mut self, _: bool) {}
    pub fn start_over(&mut self) {}
}

pub(super) fn any() -> bool {
    false
}

pub(super) fn is_spent(_: Site) -> bool {
    false
}

pub(in crate::call) fn may_repeat_an_effect() -> bool {
    false
}

pub(super) fn record(_: Site) {}

pub(super) fn forget(_: Site) {}
