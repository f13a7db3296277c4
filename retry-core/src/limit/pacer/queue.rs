//! The calls that wait for a pacer, and which of them is next.
//!
//! A limiter that hands out times in advance cannot take them back when the rate changes, so there is a
//! queue. The oldest goes first. But a caller can drop its call with no warning, and under overload the
//! oldest is always about to be dropped. So when a turn is wasted on a call of some age, turns go for a
//! while to calls of three quarters of that age. The same passes over calls that nobody polls.

use super::{Seconds, Stake, duration};
use core::task::Waker;
use core::time::Duration;
use std::collections::BTreeMap;

/// How long a wasted turn is remembered at the least, after which the oldest call goes first again.
const REMEMBERED: Seconds = 10.0;
/// How many of the newest calls are looked at to choose a probe.
const PROBE_CANDIDATES: usize = 64;

/// A call's rank: when it first asked, and a number that tells apart those which asked together.
pub(super) type Rank = (Duration, u64);

struct Waiter {
    stake: Stake,
    waker: Option<Waker>,
}

/// The waiting calls. One of them is next and sleeps on the clock, and the others wait to be woken.
#[derive(Default)]
pub(super) struct Queue {
    waiters: BTreeMap<Rank, Waiter>,
    next: Option<Rank>,
    calls: u64,
    /// The age at which a turn was last wasted on a call, and when that was.
    wasted: Option<(Seconds, Seconds)>,
}

impl Queue {
    /// The rank of a call that asks for the first time.
    pub fn rank(&mut self, now: Seconds) -> Rank {
        self.calls += 1;
        (duration(now), self.calls)
    }

    pub fn len(&self) -> usize {
        self.waiters.len()
    }

    /// The call that is next, and what its attempt puts at stake.
    pub fn next(&self) -> Option<(Rank, Stake)> {
        self.next.and_then(|rank| Some((rank, self.waiters.get(&rank)?.stake)))
    }

    /// How many calls are sure to be in front of this one, without counting through them.
    pub fn ahead_of(&self, rank: Rank) -> usize {
        let is_last = self.waiters.last_key_value().is_some_and(|(last, _)| *last < rank);
        if is_last { self.len() } else { 0 }
    }

    /// Lets a call take the turn of the one that is next, if that one is too old to be worth it.
    pub fn overtake(&mut self, rank: Rank, stake: Stake, now: Seconds) {
        let is_too_old = |next: Rank| now - next.0.as_secs_f64() > self.patience(now);
        if self.next.is_some_and(|next| next < rank && is_too_old(next)) {
            self.join(rank, stake);
            self.next = Some(rank);
        }
    }

    pub fn join(&mut self, rank: Rank, stake: Stake) {
        self.waiters.insert(rank, Waiter { stake, waker: None });
        self.next.get_or_insert(rank);
    }

    /// Takes a call out. If it was next, this chooses another, and gives the waker of that one.
    ///
    /// The oldest goes first, unless it is so old that its caller is likely to leave before the answer.
    /// A probe is likely to be throttled, so it is the call with the most attempts left.
    pub fn leave(&mut self, rank: Rank, is_for_probe: bool, now: Seconds) -> Option<Waker> {
        self.waiters.remove(&rank);
        self.next.take_if(|next| *next == rank)?;
        let since = duration(now - self.patience(now));
        let mut next = self.waiters.range((since, 0)..).next().or(self.waiters.last_key_value())?;
        if is_for_probe {
            let newest = self.waiters.iter().rev().take(PROBE_CANDIDATES);
            next = [next].into_iter().chain(newest).min_by_key(|(_, waiter)| waiter.stake)?;
        }
        let next = *next.0;
        self.next = Some(next);
        self.waiters.get_mut(&next)?.waker.take()
    }

    /// Notes that a call had its turn `at` that time, and was then dropped or not polled.
    pub fn waste(&mut self, rank: Rank, at: Seconds) {
        self.wasted = Some((at - rank.0.as_secs_f64(), at));
    }

    /// The age up to which a call is worth a turn.
    fn patience(&self, now: Seconds) -> Seconds {
        let recent = self.wasted.filter(|(age, at)| now - at < REMEMBERED.max(10.0 * age));
        recent.map_or(f64::INFINITY, |(age, _)| age * 0.75)
    }

    /// Whether the call should ask again. If not, `waker` is woken when it should.
    pub fn is_next(&mut self, rank: Rank, waker: &Waker) -> bool {
        let waiter = self.waiters.get_mut(&rank).filter(|_| self.next != Some(rank));
        waiter.map(|waiter| waiter.waker = Some(waker.clone())).is_none()
    }
}
