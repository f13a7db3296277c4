//! Deadlines flow from a call into the calls inside it.

use super::marks::Marks;
use super::{FromConfig, Scope, Shown, give_ups, thread};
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
    let clocks = [(false, Clock::Sync), (true, Clock::Async)].into_iter().filter(move |_| inherits);
    clocks.filter_map(|(is_async, clock)| nearest(is_async).map(|limit| limit.left(clock.now())))
}

/// The nearest deadline of this task, on one clock.
fn nearest(is_async: bool) -> Option<Limit> {
    let limit = thread(|thread| thread.deadlines.nearest[usize::from(is_async)].get())?;
    (is_async || thread(|thread| thread.deadlines.sync_task.get()) == task()).then_some(limit)
}

/// The nearest deadline on one clock, put aside while another takes its place.
#[derive(Clone, Copy)]
pub struct Saved<const ASYNC: bool> {
    outer: Option<Limit>,
    outer_task: Task,
    #[cfg(feature = "test-util")]
    skipped_before: Duration,
}

impl<const ASYNC: bool> Saved<ASYNC> {
    /// Makes `inner` the nearest deadline on this clock.
    #[inline(always)]
    fn replace(inner: Option<Limit>) -> Self {
        thread(|thread| Self {
            outer_task: if ASYNC { None } else { thread.deadlines.sync_task.replace(task()) },
            outer: thread.deadlines.nearest[usize::from(ASYNC)].replace(inner),
            #[cfg(feature = "test-util")]
            skipped_before: thread.deadlines.skipped.get(),
        })
    }

    /// Adds `own` to the deadlines that the calls on this thread see.
    #[inline(always)]
    pub(super) fn narrow(own: Limit) -> Self {
        let saved = Self::replace(Some(own));
        if saved.outer.is_some() {
            saved.keep_if_nearer();
        }
        saved
    }

    /// Shows the outer deadline again, if it is this task's and is nearer than the one in its place.
    #[inline(never)]
    fn keep_if_nearer(self) {
        thread(|thread| {
            let (nearest, task) =
                (&thread.deadlines.nearest[usize::from(ASYNC)], &thread.deadlines.sync_task);
            let Some((outer, own)) = self.outer.zip(nearest.get()) else { return };
            let later_start = own.start.max(outer.start);
            if (ASYNC || self.outer_task == task.get())
                && outer.left(later_start) < own.left(later_start)
            {
                nearest.set(self.outer);
            }
        });
    }

    /// Puts the outer deadline back. The waits that a test has skipped since count against it, and
    /// against the one from `own_start`.
    #[inline(always)]
    #[cfg_attr(not(feature = "test-util"), allow(unused, clippy::needless_pass_by_value))]
    pub(super) fn restore(mut self, own_start: Option<&mut Moment>) {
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
#[derive(Clone, Copy)]
pub struct Deadline<const ASYNC: bool> {
    length: Nanos,
}

impl<const ASYNC: bool> Scope for Deadline<ASYNC> {
    type Shown = Saved<ASYNC>;

    #[inline(always)]
    fn show(self, call: &mut Call, marks: Marks) -> (Self::Shown, Marks) {
        let start = call.start.expect("a call with a deadline has read the clock");
        (Saved::narrow(Limit { start, length: self.length }), marks)
    }
}

impl<const ASYNC: bool> Shown for Saved<ASYNC> {
    #[inline(always)]
    fn hide(self, call: &mut Call, marks: Marks) -> Marks {
        self.restore(call.start.as_mut());
        marks
    }
}

impl<const ASYNC: bool> FromConfig for Deadline<ASYNC> {
    #[inline(always)]
    fn applies(config: &Config<'_>) -> bool {
        config.policy.deadline.is_some() && config.clock.is_real()
    }

    #[inline(always)]
    fn new(config: &Config<'_>) -> Self {
        Self { length: config.policy.deadline.map_or(0, NonZero::get) }
    }
}

/// The part of a scope for `inherit = false`. It hides the deadlines and the give-ups around it.
#[derive(Clone, Copy)]
pub struct Detached;

/// The deadlines that [`Detached`] hides.
#[derive(Clone, Copy)]
pub struct Hidden(Saved<false>, Saved<true>);

impl Scope for Detached {
    type Shown = Hidden;

    fn show(self, call: &mut Call, marks: Marks) -> (Hidden, Marks) {
        if give_ups::any() {
            call.give_ups.hide_outer();
        }
        (Hidden(Saved::replace(None), Saved::replace(None)), marks | Marks::DETACHED)
    }
}

impl Shown for Hidden {
    fn hide(self, _: &mut Call, marks: Marks) -> Marks {
        self.0.restore(None);
        self.1.restore(None);
        marks
    }
}

impl FromConfig for Detached {
    #[inline(always)]
    fn applies(config: &Config<'_>) -> bool {
        !config.inherit
    }

    #[inline(always)]
    fn new(_: &Config<'_>) -> Self {
        Self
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
