//! A stream that reconnects, and goes on from where it broke off.

use super::Retrier;
use super::parts::{AsyncHook, AsyncSleep, Clock, Env, Hooks, Rng};
use crate::call::Call;
use crate::call::config::{Config, Site};
use crate::call::race::timed;
use crate::call::running::Running;
use crate::call::wait::Admission;
use crate::condition::Condition;
use crate::platform::{self, Moment};
use crate::{Attempt, Policy, RetryError, Transient};
use core::borrow::Borrow;
use core::future::pending;
use core::pin::Pin;
use futures_util::stream::{FusedStream, Stream, StreamExt, unfold};
use std::boxed::Box;

/// Gives the items of the stream that `open` gives, and opens it again when it fails.
///
/// `open` gets the cursor of the last item, as `cursor_of` reads it, or `None` before the first. It must give
/// the items that come after that one.
///
/// - The count of attempts, the backoff and the deadline start over when the cursor has moved. Connecting
///   alone is no progress. A connection that has outlasted `cap_s` starts the backoff over, but not the count.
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

impl<E, T: ?Sized, W, H: Hooks<E, T>, V> Retrier<E, T, W, H, V> {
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
        W: Condition<E>,
        V: AsyncSleep + AsyncHook<T, E> + Clock + Rng,
        C: Clone + PartialEq,
        S: Stream<Item = Result<U, E>>,
        F: Future<Output = Result<S, E>>,
        O: FnMut(Option<C>) -> F,
    {
        let (site, call) = (Site::of::<O>(), Call::NEW);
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
    /// It is `None` before the first item.
    connection: Option<Connection<S>>,
}

/// One attempt, which lasts from `open` until its stream fails or ends.
struct Connection<S> {
    running: Running,
    attempt: Attempt,
    /// The stream, and when it was opened.
    items: Option<(Pin<Box<S>>, Moment)>,
    has_moved: bool,
}

impl<E, T: ?Sized, W, H, V, O, K, C, S, U, F> Resuming<Retrier<E, T, W, H, V>, O, K, C, S>
where
    W: Condition<E>,
    H: Hooks<E, T>,
    V: AsyncSleep + AsyncHook<T, E> + Clock + Rng,
    O: FnMut(Option<C>) -> F,
    K: FnMut(&U) -> C,
    C: Clone + PartialEq,
    S: Stream<Item = Result<U, E>>,
    F: Future<Output = Result<S, E>>,
{
    /// The next item, through as many connections as it takes.
    async fn next(&mut self) -> Option<Result<U, RetryError<E>>> {
        let mut last_error = None;
        if self.connection.is_none() {
            self.ask(Retrier::start);
        }
        loop {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None if self.is_admitted().await => self.begin(),
                None => {
                    return Some(
                        self.call
                            .report(Err(last_error.unwrap_or_else(|| self.retrier.rejected()))),
                    );
                }
            };
            drop(last_error);
            let error = match self.read(&mut connection).await {
                Ok(Some(item)) => {
                    self.note(&item, &mut connection);
                    self.connection = Some(connection);
                    return Some(Ok(item));
                }
                Ok(None) => {
                    self.ask(|_, call, config| call.end_well(&connection.running, config));
                    return None;
                }
                Err(error) => error,
            };
            match self.retry(connection, error).await {
                Ok(error) => last_error = self.retrier.settings.refusal.map(|_| error),
                Err(error) => return Some(self.call.report(Err(error))),
            }
        }
    }

    async fn is_admitted(&mut self) -> bool {
        let Self { retrier, site, call, .. } = self;
        let wait = call.wait(&*retrier);
        loop {
            let admission = call.admit(false, &retrier.config(site, platform::Clock::Async));
            match admission {
                Admission::Go => break,
                Admission::Wait(delay) => drop(retrier.env.sleep(delay).await),
                Admission::Queue(longest) => {
                    timed(Some(longest), |timeout| retrier.timer(timeout), call.turn()).await;
                }
                Admission::Refuse => return false,
            }
        }
        wait.done();
        true
    }

    fn begin(&mut self) -> Connection<S> {
        self.ask(|_, call, config| {
            let mut running = Running::default();
            call.begin(&mut running, config);
            Connection {
                attempt: call.bind(&mut running, config),
                running,
                items: None,
                has_moved: false,
            }
        })
    }

    /// Gives the next item of one connection, which it opens if need be.
    async fn read(&mut self, connection: &mut Connection<S>) -> Result<Option<U>, E> {
        let Connection { running, items, .. } = connection;
        let (items, _) = match items {
            Some(items) => items,
            None => {
                let (timeout, cursor) =
                    (self.ask(|_, call, config| call.timeout(config)), self.cursor.clone());
                let opening = timed(timeout, |timeout| self.retrier.timer(timeout), async {
                    (self.open)(cursor).await
                });
                let opened = running.run_async(pending::<()>(), opening).await;
                let opened = Box::pin(running.or_cut(opened, || self.retrier.timed_out())?);
                items.insert((opened, self.ask(|_, _, config| config.clock.now())))
            }
        };
        let reading = timed(
            self.retrier.settings.timeout,
            |timeout| self.retrier.timer(timeout),
            items.next(),
        );
        let item = running.run_async(pending::<()>(), reading).await;
        running.or_cut(item.map(Option::transpose), || self.retrier.timed_out())
    }

    /// Keeps the item's cursor, and reports progress if that has moved.
    fn note(&mut self, item: &U, connection: &mut Connection<S>) {
        let cursor = Some((self.cursor_of)(item));
        if cursor != self.cursor {
            self.cursor = cursor;
            connection.attempt.progress();
            if !core::mem::replace(&mut connection.has_moved, true) {
                self.ask(|_, call, config| call.count_early(&mut connection.running, config));
            }
        }
    }

    /// Counts a failure and runs the hooks. It gives the error back, as `Ok` if another attempt follows.
    async fn retry(&mut self, connection: Connection<S>, error: E) -> Result<E, E> {
        let Connection { mut running, items, has_moved, .. } = connection;
        let opened_at = running.run(|| items.map(|(_, opened_at)| opened_at));
        let retry = self.ask(|retrier, call, config| {
            if has_moved {
                call.set_deadline(config);
            }
            if opened_at.is_some_and(|at| at + config.policy.schedule.cap() < config.clock.now()) {
                call.restart_backoff();
            }
            let verdict = retrier.when.check(&error, &call.context(&running));
            retrier.failed(call, (&running, &verdict), Err(&error), false, config)
        });
        let Some(mut retry) = retry else { return Err(error) };
        let error = match self.retrier.env.start(error, |error| retry.event(Err(error))) {
            Ok(hook) => retry.run_hook_async(hook).await,
            Err(error) => error,
        };
        if self.ask(|_, call, config| call.confirm(retry, config)) { Ok(error) } else { Err(error) }
    }

    fn ask<R>(
        &mut self,
        question: impl FnOnce(&Retrier<E, T, W, H, V>, &mut Call, &Config<'_>) -> R,
    ) -> R {
        question(
            &self.retrier,
            &mut self.call,
            &self.retrier.config(&self.site, platform::Clock::Async),
        )
    }
}
