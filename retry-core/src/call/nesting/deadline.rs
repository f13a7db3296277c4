//! Deadlines flow from a call into the calls inside it.

use super::marks::Marks;
use super::{FromConfig, Scope, give_ups, thread};
use crate::call::Call;
use crate::call::config::Config;
use crate::platform::{Clock, Moment, Task, task, until};
use crate::policy::delay::{Nanos, duration, whole_nanos};
use core::cell::Cell;
use core::num::NonZero;
use core::time::Duration;

/// A deadline. It is kept as two parts, since adding them up would slow a call that succeeds.
#[derive(Clone, Copy)]
pub(in crate::call) struct Limit {
    pub(super) start: Moment,
    length: Nanos,
}

impl Limit {
    #[inline]
    pub fn new(start: Moment, length: Duration) -> Self {
        Self { start, length: whole_nanos(length) }
    }

    /// The time until the deadline, unless it has passed.
    pub fn left(self, now: Moment) -> Option<Duration> {
        duration(self.length).checked_sub(until(self.start, now).unwrap_or_default())
    }
}

pub(super) struct Deadlines {
    /// The nearest deadline on the sync clock, and that on the async one. The two clocks differ
    /// while tokio's time is paused.
    nearest: [Cell<Option<Limit>>; 2],
    /// The task that set the sync one. Sync code can run other tasks, with `block_on`, and those are
    /// not inside it.
    sync_task: Cell<Task>,
    /// All the waits that tests have skipped on this thread.
    #[cfg(feature = "test-util")]
    skipped: Cell<Duration>,
}

impl Deadlines {
    pub const fn new() -> Self {
        Self {
            nearest: [const { Cell::new(None) }; 2],
            sync_task: Cell::new(None),
            #[cfg(feature = "test-util")]
            skipped: Cell::new(Duration::ZERO),
        }
    }
}

/// For each deadline that this call inherits: the time until then, unless it has passed.
pub(in crate::call) fn time_left(config: &Config<'_>) -> impl Iterator<Item = Option<Duration>> {
    let inherits = config.inherit && config.clock.is_real();
    let mut nearest = thread(|thread| thread.deadlines.nearest.each_ref().map(Cell::get));
    nearest[0].take_if(|_| thread(|thread| thread.deadlines.sync_task.get()) != task());
    let limits = nearest.into_iter().zip([Clock::Sync, Clock::Async]).filter(move |_| inherits);
    limits.filter_map(|(limit, clock)| limit.map(|limit| limit.left(clock.now())))
}

/// The nearest deadline on one clock, put aside while another takes its place.
#[derive(Default)]
pub(super) struct Saved<const ASYNC: bool> {
    outer: Option<Limit>,
    outer_task: Task,
    #[cfg(feature = "test-util")]
    skipped_before: Duration,
}

impl<const ASYNC: bool> Saved<ASYNC> {
    #[inline(always)]
    fn replace(&mut self, change: impl FnOnce(Option<Limit>) -> Option<Limit>) {
        self.outer = thread(|thread| thread.deadlines.nearest[usize::from(ASYNC)].get());
        let is_ours = ASYNC || {
            let task = task();
            self.outer_task = thread(|thread| thread.deadlines.sync_task.replace(task));
            self.outer_task == task
        };
        let inner = change(self.outer.filter(|_| is_ours));
        thread(|thread| thread.deadlines.nearest[usize::from(ASYNC)].set(inner));
        #[cfg(feature = "test-util")]
        thread(|thread| self.skipped_before = thread.deadlines.skipped.get());
    }

    /// Adds `own` to the deadlines that the calls on this thread see.
    #[inline(always)]
    pub fn narrow(&mut self, own: Limit) {
        #[inline(never)]
        fn is_nearer(outer: Limit, own: Limit) -> bool {
            let later_start = own.start.max(outer.start);
            outer.left(later_start) < own.left(later_start)
        }
        self.replace(|outer| outer.filter(|&outer| is_nearer(outer, own)).or(Some(own)));
    }

    /// Puts the outer deadline back. The waits that a test has skipped since count against it, and
    /// against the one from `own_start`.
    #[inline(always)]
    #[cfg_attr(not(feature = "test-util"), allow(unused_variables, clippy::needless_pass_by_value))]
    pub fn restore(&mut self, own_start: Option<&mut Moment>) {
        #[cfg(feature = "test-util")]
        for start in [own_start, self.outer.as_mut().map(|outer| &mut outer.start)] {
            let skipped = thread(|thread| thread.deadlines.skipped.get());
            move_back(start, skipped.saturating_sub(self.skipped_before));
        }
        thread(|thread| thread.deadlines.nearest[usize::from(ASYNC)].set(self.outer));
        if !ASYNC {
            thread(|thread| thread.deadlines.sync_task.set(self.outer_task));
        }
    }
}

/// The part of a scope that passes the call's deadline on.
pub struct Deadline<const ASYNC: bool> {
    length: Nanos,
    saved: Saved<ASYNC>,
}

impl<const ASYNC: bool> Scope for Deadline<ASYNC> {
    #[inline(always)]
    fn show(&mut self, call: &mut Call) {
        let start = call.start.expect("a call with a deadline has read the clock");
        self.saved.narrow(Limit { start, length: self.length });
    }

    #[inline(always)]
    fn hide(&mut self, call: &mut Call) {
        self.saved.restore(call.start.as_mut());
    }
}

impl<const ASYNC: bool> FromConfig for Deadline<ASYNC> {
    #[inline(always)]
    fn applies(config: &Config<'_>) -> bool {
        config.policy.deadline().is_some() && config.clock.is_real()
    }

    #[inline(always)]
    fn new(config: &Config<'_>) -> Self {
        Self { length: config.policy.deadline.map_or(0, NonZero::get), saved: Saved::default() }
    }
}

/// The part of a scope for `inherit = false`. It hides the deadlines and the give-ups around it.
#[derive(Default)]
pub struct Detached(Saved<false>, Saved<true>);

impl Scope for Detached {
    fn show(&mut self, Call { frame, .. }: &mut Call) {
        frame.marks = frame.marks | Marks::DETACHED;
        if give_ups::any() {
            frame.give_ups.hide_outer();
        }
        self.0.replace(|_| None);
        self.1.replace(|_| None);
    }

    fn hide(&mut self, _: &mut Call) {
        self.0.restore(None);
        self.1.restore(None);
    }
}

impl FromConfig for Detached {
    #[inline(always)]
    fn applies(config: &Config<'_>) -> bool {
        !config.inherit
    }

    #[inline(always)]
    fn new(_: &Config<'_>) -> Self {
        Self::default()
    }
}

/// Brings a call's own deadline, and those around it, nearer by a wait that a test has skipped.
#[cfg(feature = "test-util")]
pub(in crate::call) fn skip(delay: Duration, own_start: Option<&mut Moment>) {
    move_back(own_start, delay);
    thread(|thread| {
        let Deadlines { nearest, skipped, .. } = &thread.deadlines;
        skipped.set(skipped.get().saturating_add(delay));
        for nearest in nearest {
            let mut limit = nearest.get();
            move_back(limit.as_mut().map(|limit| &mut limit.start), delay);
            nearest.set(limit);
        }
    });
}

#[cfg(feature = "test-util")]
fn move_back(start: Option<&mut Moment>, by: Duration) {
    if let Some(start) = start {
        *start = start.checked_sub(by).unwrap_or(*start);
    }
}
