//! What the rounds have learnt about the endpoints, which are known by their indices.

use crate::platform::{Moment, until};
use core::cmp::Reverse;
use core::time::Duration;
use std::vec::Vec;

/// How many rounds pass between two looks at the preferred endpoint, so that a dead one gets few requests.
const ROUNDS_BETWEEN_LOOKS: u32 = 50;
const LEAST_BETWEEN_LOOKS: Duration = Duration::from_secs(5);
const MOST_BETWEEN_LOOKS: Duration = Duration::from_secs(600);
/// The longest that a hint leaves an endpoint out, so that an absurd one heals.
const LONGEST_HOLD: Duration = Duration::from_secs(3600);
/// How many times as long as a request hung its endpoint is left out.
const HOLD_PER_HANG: u32 = 10;
/// How many misses in a row make rounds begin elsewhere. A miss is a request that failed or got no answer.
const MOST_MISSES: u32 = 3;

/// Which endpoint to begin with, and which to leave out.
pub(super) struct Memory {
    /// The endpoint that rounds begin with.
    pub current: usize,
    /// For each endpoint, the end of the wait that it has asked for.
    held_until: Vec<Option<Moment>>,
    /// For each endpoint, until when it is left out because it hung.
    hung_until: Vec<Option<Moment>>,
    /// For each endpoint, its successes less its misses.
    balance: Vec<i64>,
    /// For each endpoint, its misses since its last success.
    misses: Vec<u32>,
    /// For each endpoint, the requests that are under way.
    under_way: Vec<u32>,
    /// When the preferred endpoint was last looked at, and how many rounds have begun since.
    last_look: Option<(Moment, u32)>,
}

/// A request, with what was known when it was sent.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub index: usize,
    pub sent_at: Moment,
    balance: i64,
    /// Whether its endpoint is preferred to the one that rounds began with.
    is_look: bool,
}

impl Request {
    /// Whether its endpoint had given more successes than misses.
    pub fn was_serving(self) -> bool {
        self.balance > 0
    }
}

impl Memory {
    pub fn new(count: usize) -> Self {
        Self {
            current: 0,
            held_until: std::vec![None; count],
            hung_until: std::vec![None; count],
            balance: std::vec![0; count],
            misses: std::vec![0; count],
            under_way: std::vec![0; count],
            last_look: None,
        }
    }

    /// The endpoints for a new round, the last one to try first. There is at least one.
    ///
    /// Those that the call has lately found `overdue` are tried after the others, the most recent one last.
    pub fn order(&mut self, now: Moment, overdue: impl Fn(usize) -> Option<Moment>) -> Vec<usize> {
        let (looked_at, rounds) = self.last_look.map_or((now, 0), |(at, rounds)| (at, rounds + 1));
        let since = until(looked_at, now).unwrap_or_default();
        let looks = self.current == 0
            || since >= MOST_BETWEEN_LOOKS
            || (since >= LEAST_BETWEEN_LOOKS && rounds >= ROUNDS_BETWEEN_LOOKS);
        self.last_look =
            Some(if looks { (now, 0) } else { (looked_at, rounds.min(ROUNDS_BETWEEN_LOOKS)) });

        let all = 0..self.held_until.len();
        let mut order: Vec<_> =
            all.clone().filter(|&index| !self.is_left_out(index, now)).collect();
        if order.is_empty() {
            order.extend(all.min_by_key(|&index| self.held_until[index]));
        }
        // A look costs one request: if the preferred endpoint fails, the current one comes next.
        order
            .sort_by_key(|&index| (looks && index == 0, index >= self.current, usize::MAX - index));
        let is_recent = |&at: &Moment| until(at, now).unwrap_or_default() < MOST_BETWEEN_LOOKS;
        order.sort_by_cached_key(|&index| Reverse(overdue(index).filter(is_recent)));
        order
    }

    /// A wait that one call was asked for does not send all the others to endpoints that keep failing, or
    /// that have yet to answer the requests which try them out.
    pub fn is_left_out(&self, index: usize, now: Moment) -> bool {
        let mut free = (0..self.misses.len()).filter(|&it| !self.is_held(it, now)).peekable();
        let is_on_trial = |it: usize| self.balance[it] <= 0 && self.under_way[it] > 0;
        let is_worse =
            |it| self.keeps_missing(it) || (is_on_trial(it) && !self.keeps_missing(index));
        let is_needed = free.peek().is_some() && free.all(is_worse);
        let is_first_up = !self.keeps_missing(0) || self.is_held(0, now);
        let is_hanging = self.keeps_missing(index) && self.hung_until[index] > Some(now);
        (self.is_held(index, now) && !is_needed) || (is_hanging && is_first_up)
    }

    pub fn keeps_missing(&self, index: usize) -> bool {
        self.misses[index] >= MOST_MISSES
    }

    fn is_held(&self, index: usize, now: Moment) -> bool {
        self.held_until[index].is_some_and(|end| end > now)
    }

    pub fn request(&mut self, index: usize, now: Moment) -> Request {
        self.under_way[index] += 1;
        Request { index, sent_at: now, balance: self.balance[index], is_look: index < self.current }
    }

    /// Counts a request that has ended. If it `was_paced`, its endpoint is full, so rounds begin with the next
    /// one that is not down. They would otherwise wait in that queue while the others have room.
    pub fn ended(&mut self, Request { index, .. }: Request, was_paced: bool) {
        self.under_way[index] -= 1;
        if was_paced && index == self.current {
            let mut others = (index + 1..self.misses.len()).chain(0..index);
            self.current = others.find(|&it| !self.keeps_missing(it)).unwrap_or(index);
        }
    }

    /// Counts a success. One that was long in coming does not take rounds away from a better endpoint.
    pub fn worked(&mut self, Request { index, is_look, .. }: Request, now: Moment) {
        self.balance[index] += 1;
        self.misses[index] = 0;
        // After a short hold, rounds return to their endpoint at once.
        let is_stranded = self.is_held(self.current, now + LEAST_BETWEEN_LOOKS);
        if (is_look && index < self.current) || is_stranded {
            self.current = index;
        }
    }

    /// Counts a request that failed or got no answer. The endpoint is left if it had more misses than successes
    /// meanwhile. Unless this one `is_clear`, that also takes several in a row.
    pub fn missed(&mut self, Request { index, balance, .. }: Request, is_clear: bool) {
        self.balance[index] -= 1;
        self.misses[index] = self.misses[index].saturating_add(1);
        let is_down = self.balance[index] < balance && (is_clear || self.keeps_missing(index));
        if is_down && index == self.current {
            self.current = (index + 1) % self.misses.len();
        }
    }

    /// Leaves out a spare endpoint that keeps hanging, since to ask it costs a call its whole attempt.
    pub fn hung(&mut self, Request { index, sent_at, .. }: Request, now: Moment) {
        if index > 0 && self.keeps_missing(index) {
            let hang = until(sent_at, now).unwrap_or_default();
            self.hung_until[index] = Some(now + (hang * HOLD_PER_HANG).min(MOST_BETWEEN_LOOKS));
        }
    }

    pub fn hold(&mut self, index: usize, hint: Option<Duration>, now: Moment) {
        if let Some(hint) = hint {
            self.held_until[index] = Some(now + hint.min(LONGEST_HOLD));
        }
    }
}
