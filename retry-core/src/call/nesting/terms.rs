//! The plain values that go into a scope and come out of it.
#![cfg_attr(not(feature = "std"), allow(dead_code, reason = "nothing is nested without `std`"))]

use crate::call::config::{Idempotent, Limit, Site};
use crate::platform::cancel::CancelToken;
use crate::platform::{Clock, Moment};
use core::time::Duration;

/// What a scope belongs to.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// An attempt, whose call says this about a repeat.
    Attempt(Idempotent),
    /// A hook or a `within`, which only changes what is handed down. The calls in it are steps of the
    /// nearest attempt further out.
    Passage,
}

/// What a scope hands down to the calls inside it. It is fixed when the scope is made.
#[derive(Clone)]
pub(crate) struct Terms {
    /// Whether the deadlines, cancellations and give-ups from further out hold in here too.
    pub inherit: bool,
    /// The two fields of a [`Deadline`], which take less room apart. Every retried future holds them.
    pub(super) ends_at: Option<Moment>,
    pub(super) is_async: bool,
    /// The address of each [`Limit`] that the call has, or 0, so that an inner call can tell that it
    /// shares one.
    pub limits: [usize; Limit::COUNT],
    /// The `cancel` option of a sync call. An async call sets a flag in its scope instead.
    pub cancel: Option<CancelToken>,
    /// How much waiting a test had skipped when the scope began.
    #[cfg(feature = "test-util")]
    pub skipped: Duration,
}

impl Terms {
    /// The terms that change nothing for the calls inside.
    pub const NONE: Self = Self {
        inherit: true,
        ends_at: None,
        is_async: false,
        limits: [0; Limit::COUNT],
        cancel: None,
        #[cfg(feature = "test-util")]
        skipped: Duration::ZERO,
    };

    /// The terms that hand down only this deadline.
    #[inline]
    pub fn until(deadline: Option<Deadline>) -> Self {
        deadline.map_or(Self::NONE, |it| Self {
            ends_at: Some(it.at),
            is_async: it.is_async,
            ..Self::NONE
        })
    }

    pub fn deadline(&self) -> Option<Deadline> {
        Some(Deadline { at: self.ends_at?, is_async: self.is_async })
    }
}

/// Names a call so that it is known again when the attempt around it is retried.
#[derive(Clone, Copy, Hash)]
pub(crate) struct CallId {
    pub site: Site,
    /// How many calls from the same site began before it, in the attempt around it.
    pub ordinal: u32,
}

/// A deadline on one of the two real clocks, which differ while tokio's time is paused.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    at: Moment,
    is_async: bool,
}

impl Deadline {
    /// It is `None` on a clock of the user's own, which the calls inside cannot read.
    #[inline]
    pub fn on(clock: Clock<'_>, at: Moment) -> Option<Self> {
        clock.is_real().then_some(Self { at, is_async: matches!(clock, Clock::Async) })
    }

    /// The time that is left after waits of `skipped`, unless the deadline has passed.
    pub fn left(self, skipped: Duration) -> Option<Duration> {
        let clock = if self.is_async { Clock::Async } else { Clock::Sync };
        crate::platform::until(clock.now() + skipped, self.at)
    }
}

/// What happened inside an attempt, as read once when it ends.
#[derive(Clone, Copy, Default)]
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
pub(crate) struct Findings {
    /// The body or a call inside it said that nothing may be repeated.
    pub no_retry: bool,
    /// The body reported progress. The next two fields then speak of what came after it.
    pub progress: bool,
    /// A step may have taken effect.
    pub effect: bool,
    /// A step that is not safe to repeat may have taken effect.
    pub unrepeatable: bool,
    /// For each [`Limit`], whether an inner call that shares it has counted a request in it. For the
    /// breaker, that is only a failure or a refusal that the inner call ended on.
    pub counted_inside: [bool; Limit::COUNT],
    /// How many healthy answers the inner calls that share the breaker have had.
    pub healthy_answers: u32,
    /// An inner call that shares the pacer ended on a throttle.
    pub throttled: bool,
    /// An inner call was throttled, and waited to retry.
    pub backed_off: bool,
    /// An inner call had to wait for a pacer, be it any.
    pub paced: bool,
    /// Such a call has had no answer since.
    pub paced_unanswered: bool,
}
