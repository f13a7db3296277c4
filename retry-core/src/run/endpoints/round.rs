//! One pass over the endpoints. It is a [`Call`] with an attempt for each, so that doubt flows out of it.

use super::memory::{Memory, Request};
use crate::Verdict;
use crate::call::config::{Config, Idempotent, Site};
use crate::call::nesting::Trail;
use crate::call::{Call, nesting, telemetry};
use crate::classify::verdict::Provider;
use crate::condition::Condition;
use crate::platform::lock;
use crate::platform::{Clock, Moment};
use core::ops::ControlFlow::{self, Break, Continue};
use core::time::Duration;
use std::sync::Mutex;
use std::vec::Vec;

/// Of the errors of a round, the least is given. That is one which is no refusal, so that the call is retried,
/// from an endpoint that is not down, and with the shortest hint. If those are the same, one in doubt says more.
type Rank = (bool, bool, Option<Duration>, bool);

/// How a round was called.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub site: Site,
    pub is_async: bool,
    /// Whether the user gave the condition, so that a failure may be no fault of the endpoint.
    pub has_condition: bool,
}

impl Form {
    fn config(&self, idempotent: Idempotent) -> Config<'_> {
        let clock = if self.is_async { Clock::Async } else { Clock::Sync };
        Config { idempotent, ..Config::new(&self.site, clock) }
    }
}

/// One pass over the endpoints, as far as it has come.
pub(super) struct Round<'a, E> {
    memory: &'a Mutex<Memory>,
    call: Call,
    trail: Trail,
    form: Form,
    idempotent: Idempotent,
    /// The endpoints still to try, the next one last.
    left: Vec<usize>,
    asking: Option<Request>,
    /// The error to give if every endpoint fails.
    best: Option<(Rank, E)>,
}

impl<'a, E> Round<'a, E> {
    pub fn begin(memory: &'a Mutex<Memory>, form: Form, writes: bool) -> Self {
        let idempotent = nesting::current_idempotent();
        let mut round = Self {
            memory,
            call: Call::start(writes, &form.config(idempotent)),
            trail: Trail::new(memory),
            form,
            idempotent,
            left: Vec::new(),
            asking: None,
            best: None,
        };
        round.left = lock(memory).order(round.now(), |index| round.trail.overdue(index));
        round
    }

    /// Begins the attempt at the next endpoint. Gives its index, and the call to ask it in.
    pub fn next(&mut self) -> (usize, &mut Call) {
        let (index, now) =
            (self.left.pop().expect("a round ends with its last endpoint"), self.now());
        self.call.begin(&self.form.config(self.idempotent));
        self.asking = Some(lock(self.memory).request(index, now));
        self.trail.sent(index, now);
        (index, &mut self.call)
    }

    /// Counts an endpoint's outcome, and gives that of the round if it ends.
    pub fn conclude<U, F>(
        &mut self,
        outcome: Result<U, E>,
        when: &impl Condition<E, F>,
    ) -> ControlFlow<Result<U, E>> {
        let request = self.asking.take().expect("an endpoint was asked");
        let now = self.now();
        self.trail.answered(request.index);
        self.update(|memory| {
            if outcome.is_ok() {
                memory.worked(request, now);
            }
            memory.ended(request, self.call.findings().paced);
        });
        let Err(error) = outcome else { return Break(outcome) };
        let verdict = when.check(&error, &self.call.context());
        let may_move_on = self.call.may_fail_over(verdict, &self.form.config(self.idempotent));
        self.count_failure(request, &verdict, now);
        if !may_move_on {
            return Break(Err(error));
        }
        let memory = lock(self.memory);
        let is_down = verdict.hint.is_none() && memory.keeps_missing(request.index);
        let rank = (is_refusal(&verdict), is_down, verdict.hint, verdict.is_certain());
        self.left.retain(|&index| !memory.is_left_out(index, now));
        drop(memory);
        let best = self.best.take().filter(|(best, _)| *best < rank).unwrap_or((rank, error));
        if self.left.is_empty() {
            return Break(Err(best.1));
        }
        self.best = Some(best);
        Continue(())
    }

    /// Counts a failure against its endpoint, as far as it says anything about other requests.
    fn count_failure(&self, request: Request, verdict: &Verdict, now: Moment) {
        if !verdict.may_succeed_elsewhere() || is_refusal(verdict) {
            return;
        }
        self.update(|memory| {
            memory.hold(request.index, verdict.hint, now);
            // An endpoint that has been serving others is not left for one failure, and none for one throttle.
            let is_clear = !self.form.has_condition && !verdict.throttled && !request.was_serving();
            memory.missed(request, is_clear);
        });
    }

    fn now(&self) -> Moment {
        self.form.config(self.idempotent).clock.now()
    }

    /// Changes the memory, and reports it if rounds begin elsewhere from now on.
    fn update(&self, change: impl FnOnce(&mut Memory)) {
        let mut memory = lock(self.memory);
        let from = memory.current;
        change(&mut memory);
        let to = memory.current;
        drop(memory);
        if from != to {
            telemetry::endpoint_changed(self.form.config(self.idempotent).name(), from, to);
        }
    }
}

/// Whether the endpoint is up and has turned down this one request, as with a 404.
fn is_refusal(verdict: &Verdict) -> bool {
    verdict.provider == Provider::Up && !verdict.throttled
}

/// An endpoint that hangs until the round is cut, or keeps losing to a hedge, would otherwise be asked first for ever.
impl<E> Drop for Round<'_, E> {
    fn drop(&mut self) {
        let Some(request) = self.asking else { return };
        self.update(|memory| memory.ended(request, self.call.findings().paced));
        if !self.call.findings().paced {
            let was_hedged = self.trail.overdue(request.index) >= Some(request.sent_at);
            self.update(|memory| memory.missed(request, !was_hedged));
            lock(self.memory).hung(request, self.now());
        }
    }
}
