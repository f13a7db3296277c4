//! Remembers which endpoints have left a request of an attempt unanswered, so that its hedge and its retry
//! begin at another one, whatever other calls have seen there.

use super::current::current;
use super::{Scope, Step};
use crate::platform::Moment;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The requests of one attempt to each endpoint, which is known by the address of its list and its index.
#[derive(Default)]
pub(super) struct Requests(BTreeMap<(usize, usize), ToEndpoint>);

#[derive(Clone, Copy, Default)]
struct ToEndpoint {
    unanswered: u32,
    last_sent: Option<Moment>,
    /// When the last one was sent that a hedge or a retry did not wait for.
    overdue: Option<Moment>,
}

impl Requests {
    fn stop_waiting(&mut self) {
        self.0.values_mut().filter(|it| it.unanswered > 0).for_each(|it| it.overdue = it.last_sent);
    }

    /// What the retry of this attempt takes over.
    pub fn for_next_attempt(&mut self) -> Self {
        self.stop_waiting();
        let overdue = |it: &ToEndpoint| ToEndpoint { overdue: it.overdue, ..ToEndpoint::default() };
        Self(self.0.iter().map(|(&endpoint, it)| (endpoint, overdue(it))).collect())
    }
}

/// Says that the current attempt starts its body a second time, so that a call in either may repeat its twin.
pub(crate) fn hedge_begins() {
    // Only one of the two outcomes is judged, so the other counts as a step that may have taken effect.
    drop(Step::new(true));
    if let Some(scope) = current() {
        let mut state = scope.state();
        state.requests.stop_waiting();
        state.earlier_effect = true;
    }
}

/// A round's link to the attempts around it.
pub(crate) struct Trail {
    scope: Option<Arc<Scope>>,
    /// The address of the round's list of endpoints.
    list: usize,
}

impl Trail {
    /// For a round over `list` that begins now.
    pub fn new<T>(list: &T) -> Self {
        Self { scope: current(), list: core::ptr::from_ref(list).addr() }
    }

    pub fn sent(&self, index: usize, now: Moment) {
        self.change(index, |it| (it.unanswered, it.last_sent) = (it.unanswered + 1, Some(now)));
    }

    pub fn answered(&self, index: usize) {
        self.change(index, |it| it.unanswered -= 1);
    }

    /// When this endpoint was last sent a request that a hedge or a retry did not wait for.
    pub fn overdue(&self, index: usize) -> Option<Moment> {
        let overdue = |it: Arc<Scope>| it.state().requests.0.get(&(self.list, index))?.overdue;
        self.attempts().filter_map(overdue).max()
    }

    fn change(&self, index: usize, change: impl Fn(&mut ToEndpoint)) {
        for attempt in self.attempts() {
            let Requests(requests) = &mut attempt.state().requests;
            let to_endpoint = requests.entry((self.list, index)).or_default();
            change(to_endpoint);
            if to_endpoint.unanswered == 0 && to_endpoint.overdue.is_none() {
                requests.remove(&(self.list, index));
            }
        }
    }

    fn attempts(&self) -> impl Iterator<Item = Arc<Scope>> {
        self.scope.iter().flat_map(Scope::attempts)
    }
}
