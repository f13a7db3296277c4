//! A stream that reconnects, and goes on from where it broke off.

use super::Retrier;
use super::parts::{Async, AsyncSleep, Clock, Env, Hooks, Parts, Rng};
use crate::call::Call;
use crate::call::config::{Config, Site};
use crate::call::race::timed;
use crate::call::retry::Retry;
use crate::platform::{self, Moment};
use crate::{Attempt, Policy, RetryError, Transient};
use core::borrow::Borrow;
use core::pin::Pin;
use futures_util::stream::{FusedStream, Stream, StreamExt, unfold};
use std::boxed::Box;

/// Gives the items of the stream that `open` gives, and opens it again when it fails.
///
/// `open` gets the cursor of the last item, as `cursor_of` reads it, or `None` before the first. It must give
/// the items that come after that one.
///
/// - The count of attempts, the backoff and the deadline start over after a connection that made progress: it
///   ended at another cursor than it began with, or gave items for longer than `cap_s`. One that has only stayed
///   open for that long starts the backoff over, but not the count.
/// - `open` runs again for each connection. So if a call in it is not safe to repeat, the stream is not resumed.
///   Under `idempotent(false)` it is opened again only after a failure with no effect, before its first item.
/// - A clean end is the end. To reconnect then too, chain an error to the stream that `open` gives.
/// - After giving up it yields the error once, and ends.
/// - It owns its count and its timer, so dropping a `next()` in a `select!` loses nothing.
///
/// For any other option, use [`Retrier::resume`].
///
/// ```
/// use futures_util::{TryStreamExt, stream};
/// use retry_core::{Policy, stream::resume};
/// use std::io;
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// // Each connection gives one item, and then breaks.
/// let open = async |last: Option<u32>| {
///     let next = last.map_or(0, |last| last + 1);
///     let items = [Ok(next), Err(io::Error::from(io::ErrorKind::ConnectionReset))];
///     Ok(stream::iter(items.into_iter().filter(move |_| next < 5)))
/// };
/// let items: Vec<_> = resume(Policy::DEFAULT, open, |item| *item).try_collect().await.unwrap();
/// assert_eq!(items, [0, 1, 2, 3, 4]);
/// # }
/// ```
#[track_caller]
pub fn resume<U, E, C, S, F>(
    policy: impl Borrow<Policy>,
    open: impl FnMut(Option<C>) -> F,
    cursor_of: impl FnMut(&U) -> C,
) -> impl FusedStream<Item = Result<U, RetryError<E>>> + Unpin
where
    E: Transient,
    C: Clone + PartialEq,
    S: Stream<Item = Result<U, E>>,
    F: Future<Output = Result<S, E>>,
    for<'a> Env: AsyncSleep + Clock + Rng,
{
    Retrier::new(*policy.borrow()).resume(open, cursor_of)
}

impl<E, T: ?Sized, P: Parts> Retrier<E, T, P> {
    /// [`stream::resume`](resume) with this retrier's options. The stream owns it, so give it a clone.
    ///
    /// A timeout limits `open`, and each wait for an item. A hedge has no part in it.
    #[track_caller]
    pub fn resume<U, C, S, F, O>(
        self,
        open: O,
        cursor_of: impl FnMut(&U) -> C,
    ) -> impl FusedStream<Item = Result<U, RetryError<E>>> + Unpin
    where
        P: Async<E, T>,
        C: Clone + PartialEq,
        S: Stream<Item = Result<U, E>>,
        F: Future<Output = Result<S, E>>,
        O: FnMut(Option<C>) -> F,
    {
        let (site, call) = (Site::of::<O>(), Call::detached());
        let state =
            Resuming { retrier: self, site, call, open, cursor_of, cursor: None, connection: None };
        // The future of each item stays in the stream until it ends, whoever stops waiting for it.
        let items = unfold(Some(Box::new(state)), |state| async {
            let mut state = state?;
            let item = state.next().await?;
            let state = item.is_ok().then_some(state);
            Some((item, state))
        });
        Box::pin(items.fuse())
    }
}

/// The state of a resuming stream: one [`Call`], whose attempts are its connections.
struct Resuming<R, O, K, C, S> {
    retrier: R,
    site: Site,
    call: Call,
    open: O,
    cursor_of: K,
    cursor: Option<C>,
    /// It is `None` before the first item, and during a wait.
    connection: Option<Connection<S, C>>,
}

/// The stream of one attempt, which lasts from `open` until the stream fails or ends.
struct Connection<S, C> {
    items: Pin<Box<S>>,
    opened_at: Moment,
    attempt: Attempt,
    began_with: Option<C>,
    has_moved: bool,
    /// Whether it has given an item after being open for longer than the cap.
    has_lasted: bool,
}

impl<E, T: ?Sized, P, O, K, C, S, U, F> Resuming<Retrier<E, T, P>, O, K, C, S>
where
    P: Async<E, T>,
    O: FnMut(Option<C>) -> F,
    K: FnMut(&U) -> C,
    C: Clone + PartialEq,
    S: Stream<Item = Result<U, E>>,
    F: Future<Output = Result<S, E>>,
{
    /// The next item, through as many connections as it takes.
    async fn next(&mut self) -> Option<Result<U, RetryError<E>>> {
        let mut held = None;
        if self.connection.is_none() {
            self.ask(|retrier, call, config| *call = retrier.start(config));
        }
        loop {
            while self.connection.is_none() && self.ask(|_, call, config| call.must_wait(config)) {
                let Retrier { hooks, env, .. } = &self.retrier;
                self.call.pause(hooks.limits().budget, |delay| env.sleep(delay)).await;
            }
            if self.call.is_refused() {
                return Some(
                    self.call.report(Err(held.unwrap_or_else(|| self.retrier.rejected()))),
                );
            }
            drop(held);

            let error = match self.read().await {
                Ok(Some(item)) => return Some(Ok(item)),
                Ok(None) => {
                    self.ask(|_, call, config| call.succeed(config));
                    return None;
                }
                Err(error) => error,
            };
            let retry = self.decide(&error);
            let (retry, error) = match self.retrier.start_async_hook(retry, error, |it| Err(it)) {
                Ok((mut retry, hook)) => {
                    let error = retry.run_hook_async(hook).await;
                    (Some(retry), error)
                }
                Err(unhooked) => unhooked,
            };
            if self.ask(|_, call, config| call.ends_with(retry, config)) {
                return Some(self.call.report(Err(error)));
            }
            held = self.ask(|_, call, config| call.keep(error, config));
        }
    }

    async fn connect(&mut self) -> Result<Connection<S, C>, E> {
        let (timeout, cursor) =
            (self.ask(|_, call, config| call.timeout(config)), self.cursor.clone());
        let opening = async { (self.open)(cursor).await };
        let opened =
            self.call.run_async(timed(timeout, |it| self.retrier.timer(it), opening)).await;
        let items = Box::pin(self.call.or_cut(opened, self.retrier.timed_out())?);
        let began_with = self.cursor.clone();
        Ok(self.ask(|_, call, config| {
            call.repeats_so_far();
            Connection {
                items,
                opened_at: config.clock.now(),
                attempt: call.bind(config),
                began_with,
                has_moved: false,
                has_lasted: false,
            }
        }))
    }

    /// Gives the next item of the connection, which it opens if need be.
    async fn read(&mut self) -> Result<Option<U>, E> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let (connection, retrier) = (self.connection.insert(connection), &self.retrier);
        let reading =
            timed(retrier.settings.timeout, |it| retrier.timer(it), connection.items.next());
        let item = self.call.run_async(reading).await;
        let item = self.call.or_cut(item.map(Option::transpose), retrier.timed_out())?;
        let cursor = item.as_ref().map(&mut self.cursor_of);
        let config = retrier.config(&self.site, platform::Clock::Async);
        connection.has_lasted = connection.has_lasted || is_old(connection.opened_at, &config);
        if cursor.is_some() && (cursor != self.cursor || connection.has_lasted) {
            self.cursor = cursor;
            connection.attempt.progress();
            if !core::mem::replace(&mut connection.has_moved, true) {
                self.ask(|_, call, config| call.count_early(config));
            }
        }
        Ok(item)
    }

    /// Closes the connection, if it was opened, and counts its failure.
    fn decide(&mut self, error: &E) -> Option<Retry> {
        let closed = self.call.run(|| {
            let connection = self.connection.take()?;
            Some((
                connection.opened_at,
                connection.has_lasted || connection.began_with != self.cursor,
            ))
        });
        self.ask(|retrier, call, config| {
            match closed {
                Some((_, true)) => call.start_deadline(config),
                _ => call.take_back_progress(),
            }
            if closed.is_some_and(|(opened_at, _)| is_old(opened_at, config)) {
                call.restart_backoff();
            }
            retrier.decide(call, retrier.judge(call, Err(error)), Err(error), config)
        })
    }

    fn ask<R>(
        &mut self,
        question: impl FnOnce(&Retrier<E, T, P>, &mut Call, &Config<'_>) -> R,
    ) -> R {
        question(
            &self.retrier,
            &mut self.call,
            &self.retrier.config(&self.site, platform::Clock::Async),
        )
    }
}

/// Whether a connection has been open for longer than the cap. Without a backoff, the default cap stands in.
fn is_old(opened_at: Moment, config: &Config<'_>) -> bool {
    let cap = Some(config.policy.schedule.cap()).filter(|cap| !cap.is_zero());
    opened_at + cap.unwrap_or(Policy::DEFAULT.schedule.cap()) < config.clock.now()
}
