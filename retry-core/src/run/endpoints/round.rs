//! One pass over the endpoints. It is a [`Call`] with an attempt for each, so that doubt flows out of it.

use super::memory::Memory;
use crate::call::config::{Config, Idempotent, Site};
use crate::call::running::Running;
use crate::call::{Call, nesting, telemetry};
use crate::platform::lock;
use crate::platform::{Clock, Moment};
use crate::{Transient, Verdict};
use core::ops::ControlFlow::{self, Break, Continue};
use std::sync::Mutex;
use std::vec::Vec;

/// One pass over the endpoints, as far as it has come.
pub(super) struct Round<'a, E> {
    memory: &'a Mutex<Memory>,
    call: Call,
    site: Site,
    is_async: bool,
    idempotent: Idempotent,
    /// The endpoints still to try, the next one last.
    left: Vec<usize>,
    /// The endpoint that is being asked, and its count of successes when that began.
    asking: Option<(usize, u64)>,
    /// The error to give if every endpoint fails.
    best: Option<(Verdict, E)>,
}

impl<'a, E: Transient> Round<'a, E> {
    pub fn begin(memory: &'a Mutex<Memory>, site: Site, is_async: bool) -> Self {
        let idempotent = nesting::current_idempotent();
        let mut round = Self {
            memory,
            call: Call::NEW,
            site,
            is_async,
            idempotent,
            left: Vec::new(),
            asking: None,
            best: None,
        };
        round.left = lock(memory).order(round.now());
        let writes = crate::classify::transient::comes_from_writes::<E>();
        round.call.start(writes, &round.config(&site));
        round
    }

    /// The next endpoint, and the attempt to ask it in.
    pub fn next(&mut self) -> (usize, Running) {
        let (index, site) =
            (self.left.pop().expect("a round ends with its last endpoint"), self.site);
        let mut attempt = Running::default();
        self.call.begin(&mut attempt, &self.config(&site));
        self.asking = Some((index, lock(self.memory).successes[index]));
        (index, attempt)
    }

    /// Counts an endpoint's outcome, and gives that of the round if it ends.
    pub fn conclude<U>(
        &mut self,
        attempt: &Running,
        outcome: Result<U, E>,
    ) -> ControlFlow<Result<U, E>> {
        let ((index, _), site) = (self.asking.take().expect("an endpoint was asked"), self.site);
        let (has_moved_on, now) = (self.best.is_some(), self.now());
        let Err(error) = outcome else {
            self.update(|memory| memory.worked(index, has_moved_on, now));
            return Break(outcome);
        };
        let verdict = error.verdict();
        let may_move_on = self.call.may_fail_over(attempt, &verdict, &self.config(&site));
        if verdict.may_succeed_elsewhere() {
            self.update(|memory| memory.failed(index, verdict.hint, now));
        }
        if !may_move_on {
            return Break(Err(error));
        }
        // Of two errors with the same hint, one in doubt says more.
        let rank = |verdict: &Verdict| (verdict.hint, verdict.is_certain());
        let best = self.best.take().filter(|(best, _)| rank(best) < rank(&verdict));
        let best = best.unwrap_or((verdict, error));
        self.left.retain(|&index| !lock(self.memory).is_held(index, now));
        if self.left.is_empty() {
            return Break(Err(best.1));
        }
        self.best = Some(best);
        Continue(())
    }
}

impl<E> Round<'_, E> {
    fn config<'s>(&self, site: &'s Site) -> Config<'s> {
        let clock = if self.is_async { Clock::Async } else { Clock::Sync };
        Config { idempotent: self.idempotent, ..Config::new(site, clock) }
    }

    fn now(&self) -> Moment {
        self.config(&self.site).clock.now()
    }

    /// Changes the memory, and reports it if rounds begin elsewhere from now on.
    fn update(&self, change: impl FnOnce(&mut Memory)) {
        let mut memory = lock(self.memory);
        let from = memory.current;
        change(&mut memory);
        let to = memory.current;
        drop(memory);
        if from != to {
            telemetry::endpoint_changed(self.config(&self.site).name(), from, to);
        }
    }
}

/// An endpoint that hangs until the round is cut would otherwise be asked first for ever. One that has
/// served another request meanwhile does not hang, and this round has perhaps only lost to its hedge.
impl<E> Drop for Round<'_, E> {
    fn drop(&mut self) {
        let hangs =
            |&(index, successes): &(usize, u64)| lock(self.memory).successes[index] == successes;
        if let Some((index, _)) = self.asking.filter(hangs) {
            self.update(|memory| memory.failed(index, None, self.now()));
        }
    }
}
