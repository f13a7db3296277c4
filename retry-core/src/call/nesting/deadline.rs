//! Deadlines flow from a call into the calls inside it.

use super::thread;
use crate::call::config::Config;
use crate::platform::{Clock, Moment, until};
use core::cell::Cell;
use core::time::Duration;

/// The two real clocks differ while tokio's time is paused, so each has its own nearest deadline.
#[derive(Clone, Copy)]
pub(super) enum RealClock {
    Sync,
    Async,
}

impl RealClock {
    #[inline]
    pub fn of(clock: Clock<'_>) -> Option<Self> {
        match clock {
            Clock::Sync => Some(Self::Sync),
            Clock::Async => Some(Self::Async),
            Clock::Own(_) => None,
        }
    }
}

pub(super) struct Deadlines {
    nearest: [Cell<Option<Moment>>; 2],
    /// All the waits that tests have skipped on this thread.
    #[cfg(feature = "test-util")]
    skipped: Cell<Duration>,
}

impl Deadlines {
    pub const fn new() -> Self {
        Self {
            nearest: [const { Cell::new(None) }; 2],
            #[cfg(feature = "test-util")]
            skipped: Cell::new(Duration::ZERO),
        }
    }
}

/// For each deadline that this call inherits: the time until then, unless it has passed.
pub(in crate::call) fn time_left(config: &Config<'_>) -> impl Iterator<Item = Option<Duration>> {
    let inherits = config.inherit && RealClock::of(config.clock).is_some();
    let nearest = thread(|thread| thread.deadlines.nearest.each_ref().map(Cell::get));
    let deadlines = nearest.into_iter().zip([Clock::Sync, Clock::Async]).filter(move |_| inherits);
    deadlines.filter_map(|(deadline, clock)| deadline.map(|deadline| until(clock.now(), deadline)))
}

/// While this lives, the calls on this thread see one more deadline.
pub(super) struct Narrowed<'a> {
    /// For each clock whose deadline was replaced, the one to bring back.
    #[allow(clippy::option_option, reason = "there may have been none")]
    outer: [Option<Option<Moment>>; 2],
    #[cfg_attr(not(feature = "test-util"), allow(dead_code))]
    own: &'a mut Option<Moment>,
    #[cfg(feature = "test-util")]
    skipped: (Duration, bool),
}

impl<'a> Narrowed<'a> {
    /// `own` is passed on only if it has a `clock`. Without `inherit`, outer deadlines are hidden.
    #[inline]
    pub fn new(own: &'a mut Option<Moment>, clock: Option<RealClock>, inherit: bool) -> Self {
        let narrow = |which: RealClock| {
            let is_ours = clock.is_some_and(|clock| clock as usize == which as usize);
            (is_ours || !inherit).then(|| {
                thread(|thread| {
                    let nearest = &thread.deadlines.nearest[which as usize];
                    nearest.replace(match (own.filter(|_| is_ours), nearest.get()) {
                        (Some(own), Some(outer)) if inherit => Some(own.min(outer)),
                        (own, _) => own,
                    })
                })
            })
        };
        Self {
            outer: [narrow(RealClock::Sync), narrow(RealClock::Async)],
            own,
            #[cfg(feature = "test-util")]
            skipped: (thread(|thread| thread.deadlines.skipped.get()), clock.is_some()),
        }
    }
}

impl Drop for Narrowed<'_> {
    #[inline]
    fn drop(&mut self) {
        thread(|thread| {
            #[cfg(feature = "test-util")]
            {
                let (before, is_passed_on) = self.skipped;
                let skipped = thread.deadlines.skipped.get().saturating_sub(before);
                let own = is_passed_on.then_some(&mut *self.own);
                self.outer.iter_mut().flatten().chain(own).for_each(|it| advance(it, skipped));
            }
            for (nearest, outer) in thread.deadlines.nearest.iter().zip(self.outer) {
                if let Some(outer) = outer {
                    nearest.set(outer);
                }
            }
        });
    }
}

/// Brings a call's own deadline, and those around it, nearer by a wait that a test has skipped.
#[cfg(feature = "test-util")]
pub(in crate::call) fn skip(delay: Duration, own: &mut Option<Moment>) {
    advance(own, delay);
    thread(|thread| {
        let Deadlines { nearest, skipped } = &thread.deadlines;
        skipped.set(skipped.get().saturating_add(delay));
        for nearest in nearest {
            let mut deadline = nearest.get();
            advance(&mut deadline, delay);
            nearest.set(deadline);
        }
    });
}

#[cfg(feature = "test-util")]
fn advance(deadline: &mut Option<Moment>, by: Duration) {
    *deadline = deadline.map(|deadline| deadline.checked_sub(by).unwrap_or(deadline));
}
