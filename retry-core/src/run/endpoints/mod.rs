//! Failover between endpoints. `round.rs` is one pass over them, and `memory.rs` is what the rounds share.

mod memory;
mod round;

use crate::call::config::Site;
use crate::condition::{Condition, transient};
use crate::platform::lock;
use crate::{ConfigError, Transient};
use core::ops::ControlFlow::Break;
use memory::Memory;
use round::{Form, Round};
use std::sync::Mutex;
use std::vec::Vec;

/// Mirrors or replicas to fail over between, the preferred one first.
///
/// [`try_each`](Self::try_each) makes one round, with no wait. Call it in a retrying function, which waits
/// between rounds and keeps the doubt that any endpoint has left.
///
/// - Rounds begin with the preferred endpoint, until it fails or loses to a hedge three times in a row, or hangs
///   for most requests. One that has served nothing yet is left at its first failure, unless that is a
///   throttle. Any is left once a call to it has waited for a pacer. A round begins with the preferred one
///   again after 50 rounds and 5 seconds, or after 10 minutes.
/// - It moves on only after a failure that is retryable and safe to repeat, by the `idempotent` of the
///   function around it. It also moves on from a [`RetryError`](crate::RetryError) that began as such a
///   failure. [`try_each_when`](Self::try_each_when) takes a condition instead.
/// - The retry of a round that was cut begins one endpoint further, and so does a [`Hedge`](crate::Hedge)'s
///   second body.
/// - An endpoint that asks for a wait is left out for that long, up to an hour, unless all the others keep
///   failing or have yet to answer. If all are left out, the one whose wait ends first is tried.
/// - While the preferred endpoint is up, another that keeps hanging is left out for ten times as long as it hung.
/// - If every endpoint fails, the round gives the error with the shortest hint. It passes over a refusal
///   such as a 404, and over an endpoint that keeps failing with no hint.
///
/// ```
/// use retry_core::{Endpoints, retrying};
/// use std::io;
///
/// #[retrying(effect = none)]
/// fn fetch(mirrors: &Endpoints<&str>) -> io::Result<String> {
///     mirrors.try_each(|&mirror| match mirror {
///         "down.example" => Err(io::ErrorKind::ConnectionRefused.into()),
///         _ => Ok(format!("a file from {mirror}")),
///     })
/// }
///
/// let mirrors = Endpoints::new(["down.example", "up.example"]);
/// assert_eq!(fetch(&mirrors)?, "a file from up.example");
/// assert_eq!(*mirrors.current(), "up.example");
/// # io::Result::Ok(())
/// ```
pub struct Endpoints<T> {
    all: Vec<T>,
    memory: Mutex<Memory>,
}

impl<T> Endpoints<T> {
    /// The endpoints in the order of preference.
    ///
    /// # Panics
    /// If there is none.
    #[must_use]
    #[track_caller]
    pub fn new(endpoints: impl IntoIterator<Item = T>) -> Self {
        Self::try_new(endpoints).expect("no endpoint was given")
    }

    /// [`new`](Self::new) for a list that arrives at run time.
    ///
    /// # Errors
    /// If it is empty.
    pub fn try_new(endpoints: impl IntoIterator<Item = T>) -> Result<Self, ConfigError> {
        let all: Vec<_> = endpoints.into_iter().collect();
        if all.is_empty() {
            return Err(ConfigError::new("the number of endpoints must be at least 1", 0.0));
        }
        Ok(Self { memory: Memory::new(all.len()).into(), all })
    }

    /// The endpoint that rounds begin with now.
    pub fn current(&self) -> &T {
        &self.all[lock(&self.memory).current]
    }

    /// Calls `request` with one endpoint after another, until it succeeds or must not move on.
    ///
    /// # Errors
    /// The error that ended the round, or the one with the shortest hint if every endpoint failed.
    #[track_caller]
    pub fn try_each<'a, U, E: Transient, R>(&'a self, request: R) -> Result<U, E>
    where
        R: FnMut(&'a T) -> Result<U, E>,
    {
        let form = Form { site: Site::of::<R>(), is_async: false, has_condition: false };
        self.run(form, transient(), request)
    }

    /// [`try_each`](Self::try_each), moving on after the errors that the condition `when` would retry.
    ///
    /// The error need not be [`Transient`]. If it is, write `transient().or(..)`: a bare `bool` leaves doubt,
    /// drops a server's hint, and repeats a step that the type calls not idempotent.
    ///
    /// A certain refusal, such as a 404, moves only this round on, and does not count against the endpoint.
    ///
    /// ```
    /// use retry_core::Endpoints;
    /// use retry_core::condition::{Condition, transient};
    /// use std::io::{self, ErrorKind::NotFound};
    ///
    /// let mirrors = Endpoints::new(["near.example", "far.example"]);
    /// let when = transient().or(|error: &io::Error| error.kind() == NotFound);
    /// let found_at = mirrors.try_each_when(when, |&mirror| match mirror {
    ///     "near.example" => Err(NotFound.into()),
    ///     _ => Ok(mirror),
    /// })?;
    /// assert_eq!((found_at, *mirrors.current()), ("far.example", "near.example"));
    /// # io::Result::Ok(())
    /// ```
    ///
    /// # Errors
    /// The error that ended the round, or the one with the shortest hint if every endpoint failed.
    #[track_caller]
    pub fn try_each_when<'a, U, E, C, R>(
        &'a self,
        when: impl Condition<E, C>,
        request: R,
    ) -> Result<U, E>
    where
        R: FnMut(&'a T) -> Result<U, E>,
    {
        let form = Form { site: Site::of::<R>(), is_async: false, has_condition: true };
        self.run(form, when, request)
    }

    /// [`try_each`](Self::try_each) for a closure that gives a future.
    ///
    /// # Errors
    /// The error that ended the round, or the one with the shortest hint if every endpoint failed.
    #[track_caller]
    pub fn try_each_async<'a, U, E: Transient, F, R>(
        &'a self,
        request: R,
    ) -> impl Future<Output = Result<U, E>>
    where
        R: FnMut(&'a T) -> F,
        F: Future<Output = Result<U, E>>,
    {
        let form = Form { site: Site::of::<R>(), is_async: true, has_condition: false };
        self.run_async(form, transient(), request)
    }

    /// [`try_each_when`](Self::try_each_when) for a closure that gives a future.
    ///
    /// # Errors
    /// The error that ended the round, or the one with the shortest hint if every endpoint failed.
    #[track_caller]
    pub fn try_each_async_when<'a, U, E, C, F, R>(
        &'a self,
        when: impl Condition<E, C>,
        request: R,
    ) -> impl Future<Output = Result<U, E>>
    where
        R: FnMut(&'a T) -> F,
        F: Future<Output = Result<U, E>>,
    {
        let form = Form { site: Site::of::<R>(), is_async: true, has_condition: true };
        self.run_async(form, when, request)
    }

    #[allow(clippy::needless_pass_by_value, reason = "conditions are given by value everywhere")]
    fn run<'a, U, E, C>(
        &'a self,
        form: Form,
        when: impl Condition<E, C>,
        mut request: impl FnMut(&'a T) -> Result<U, E>,
    ) -> Result<U, E> {
        let mut round = Round::begin(&self.memory, form, when.judges_writes());
        loop {
            let (index, call) = round.next();
            let outcome = call.run(|| request(&self.all[index]));
            if let Break(outcome) = round.conclude(outcome, &when) {
                return outcome;
            }
        }
    }

    async fn run_async<'a, U, E, C, F: Future<Output = Result<U, E>>>(
        &'a self,
        form: Form,
        when: impl Condition<E, C>,
        mut request: impl FnMut(&'a T) -> F,
    ) -> Result<U, E> {
        let mut round = Round::begin(&self.memory, form, when.judges_writes());
        loop {
            let (index, call) = round.next();
            let body = async { request(&self.all[index]).await };
            let outcome = call.run_async(body).await;
            if let Break(outcome) = round.conclude(outcome, &when) {
                return outcome;
            }
        }
    }
}

/// It shows no endpoint, since a URL may hold a credential.
impl<T> core::fmt::Debug for Endpoints<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let current = lock(&self.memory).current;
        f.debug_struct("Endpoints")
            .field("count", &self.all.len())
            .field("current", &current)
            .finish()
    }
}
