//! The plain values that go into a scope and come out of it.

use crate::call::config::{Idempotent, Limit, Site};
use crate::platform::cancel::CancelToken;
use crate::platform::{Clock, Moment, until};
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

/// What a scope hands down to the calls inside it. The default changes nothing for them.
#[derive(Clone, Default)]
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
pub(crate) struct Terms {
    /// Whether the deadlines, cancellations and give-ups from further out end here, by `inherit = false`.
    pub is_cut_off: bool,
    pub deadline: Deadline,
    /// The address of each [`Limit`] that the call has, or 0, so that an inner call can tell that it
    /// shares one.
    pub limits: [usize; Limit::COUNT],
    /// The `cancel` option of a sync call.
    pub cancel: Option<CancelToken>,
    /// Whether that of an async call has ended.
    pub is_cancelled: bool,
    /// How much waiting a test has skipped, up to the end of the calls that have ended in the scope.
    pub skipped: Duration,
    /// Whether a scope that has ended around this one had an earlier effect.
    pub follows_an_effect: bool,
    /// Whether such a scope said `idempotent = true`, so that the steps in here do not count further out.
    pub is_shielded: bool,
}

impl Terms {
    /// Takes over the terms of the scope around, and tells whether it could. It has room for one token.
    pub fn absorb(&mut self, outer: &Self) -> bool {
        if !self.is_cut_off {
            match (&self.cancel, &outer.cancel) {
                (Some(own), Some(other)) if !own.is(other) => return false,
                (None, other) => self.cancel.clone_from(other),
                _ => {}
            }
            self.deadline = self.deadline.sooner(outer.deadline);
            self.is_cancelled |= outer.is_cancelled;
            self.is_cut_off = outer.is_cut_off;
        }
        self.follows_an_effect |= outer.follows_an_effect;
        self.is_shielded |= outer.is_shielded;
        true
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled || self.cancel.as_ref().is_some_and(CancelToken::is_cancelled)
    }
}

/// Names a call so that it is known again when the attempt around it is retried.
#[derive(Clone, Copy, Hash)]
pub(crate) struct CallId {
    pub site: Site,
    /// How many calls from the same site began before it, in the attempt around it.
    pub ordinal: u32,
}

/// A deadline, or none, on the sync clock and on the async one. They differ while tokio's time is paused.
#[derive(Clone, Copy, Default)]
pub(crate) struct Deadline([Option<Moment>; 2]);

impl Deadline {
    /// It is `None` on a clock of the user's own, which the calls inside cannot read.
    pub fn on(clock: Clock<'_>, at: Moment) -> Option<Self> {
        match clock {
            Clock::Sync => Some(Self([Some(at), None])),
            Clock::Async => Some(Self([None, Some(at)])),
            Clock::Own(_) => None,
        }
    }

    pub fn sooner(self, other: Self) -> Self {
        Self([0, 1].map(|clock| self.0[clock].into_iter().chain(other.0[clock]).min()))
    }

    /// For each clock with a deadline: the time that is left after waits of `skipped`, unless it has passed.
    pub fn left(self, skipped: Duration) -> impl Iterator<Item = Option<Duration>> {
        let clocks = [Clock::Sync, Clock::Async].into_iter().zip(self.0);
        clocks.filter_map(move |(clock, at)| at.map(|at| until(clock.now() + skipped, at)))
    }
}

/// What has happened inside an attempt.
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
    /// For each [`Limit`], whether an inner call that shares it has counted there. For the budget that is
    /// a success, for the breaker a failure or a refusal that it ended on, and for the pacer such a throttle.
    pub counted: [bool; Limit::COUNT],
    /// How many healthy answers the inner calls that share the breaker have had.
    pub healthy_answers: u32,
    /// An inner call was throttled, and waited to retry.
    pub backed_off: bool,
    /// An inner call had to wait for a pacer, be it any.
    pub paced: bool,
    /// How many such calls have had no answer since.
    pub paced_unanswered: u32,
}

impl Findings {
    /// Whether nothing has forbidden another run of the body.
    pub fn may_repeat(self) -> bool {
        !self.unrepeatable && !self.no_retry
    }
}
