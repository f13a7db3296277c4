//! Seeded random trees of retrying calls, over a provider that books, loses answers and refuses.

use crate::support::*;
use futures_lite::future::zip;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use retry_core::{Attempt, Endpoints, caused_by};
use std::collections::BTreeSet;

const TREES: u64 = 10_000;

/// One retrying call. A leaf sends a request, and any other runs its children.
#[allow(clippy::struct_excessive_bools, reason = "they are drawn one by one")]
struct Node {
    is_async: bool,
    is_attribute: bool,
    error_type: u8,
    policy: Policy,
    deadline: Option<Duration>,
    timeout: Option<Duration>,
    idempotent: Option<bool>,
    inherit: bool,
    joins: bool,
    /// Whether the body gets its `Attempt`. Such a call says `idempotent = true`, so only `no_retry` stops it.
    binds: bool,
    is_hedged: bool,
    /// The body runs at each of these in turn.
    endpoints: Option<Endpoints<u8>>,
    children: Vec<Node>,
    booked: Cell<u32>,
    said_no_retry: Cell<bool>,
}

impl Node {
    fn random(rng: &mut SmallRng, depth: u32, may_be_async: bool) -> Self {
        let is_async = may_be_async && rng.random_bool(0.7);
        let width = if depth == 4 { 0 } else { rng.random_range(0..3) };
        let deadline = rng.random_bool(0.3).then(|| secs(rng.random_range(0.5..8.0)));
        let policy = Policy::builder().attempts(rng.random_range(1..4)).base_s(1.0);
        let binds = rng.random_bool(0.2);
        let idempotent = [None, None, None, Some(false), Some(false), Some(true)];
        Self {
            is_async,
            is_attribute: rng.random(),
            error_type: rng.random_range(0..3),
            policy: deadline.map_or(policy, |it| policy.deadline_s(it.as_secs_f64())).build_const(),
            deadline,
            timeout: (is_async && rng.random_bool(0.2)).then(|| secs(rng.random_range(0.5..4.0))),
            idempotent: if binds { Some(true) } else { *idempotent.choose(rng).unwrap() },
            inherit: rng.random_bool(0.9),
            joins: rng.random(),
            binds,
            is_hedged: binds && is_async && rng.random(),
            endpoints: rng.random_bool(0.15).then(|| Endpoints::new([0, 1, 2])),
            children: (0..width).map(|_| Self::random(rng, depth + 1, is_async)).collect(),
            booked: Cell::new(0),
            said_no_retry: Cell::new(false),
        }
    }

    fn has_hedge(&self) -> bool {
        self.is_hedged || self.children.iter().any(Self::has_hedge)
    }

    fn bookings(&self) -> u32 {
        self.booked.get() + self.children.iter().map(Self::bookings).sum::<u32>()
    }

    /// Whether a request that is not idempotent was booked twice, with nobody to answer for it.
    fn booked_twice(&self) -> bool {
        match self.idempotent {
            Some(true) => false,
            Some(false) if self.booked.get() > 1 => true,
            _ => self.children.iter().any(Self::booked_twice),
        }
    }
}

#[derive(Debug, thiserror::Error, Transient)]
enum PayError {
    #[error("network")]
    #[transient(inner)]
    Network(#[from] io::Error),
    #[error("timeout")]
    #[transient]
    Timeout(#[from] retry_core::TimedOut),
    #[error("unmarked")]
    Unmarked(#[source] io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Promise {
    BookedOnce,
    HonestDoubt,
    TimelyWaits,
    NothingAfterNoRetry,
}

/// A way to take one rule away from the calls, to show that the checks can fail.
#[derive(Clone, Copy, PartialEq)]
enum Without {
    Nothing,
    /// The caller of a lost answer reports a refusal.
    DoubtByDefault,
    /// Every call is told `inherit = false`.
    InheritedDeadlines,
    /// Every call that says nothing is told `idempotent = true`.
    StopsFromInside,
    /// A sync call runs on a thread of its own, so that it is not inside its caller.
    DoubtFromInside,
    /// `no_retry` is left unsaid in the second body of a hedge.
    NoRetryInAHedge,
    /// `no_retry` is left unsaid at any endpoint but the first.
    NoRetryAtAnEndpoint,
}

struct Run {
    rng: RefCell<SmallRng>,
    without: Without,
    hedge: Hedge,
    broken: RefCell<BTreeSet<Promise>>,
}

/// A node, and the nearest deadline that holds for it.
#[derive(Clone, Copy)]
struct Place<'a> {
    run: &'a Run,
    node: &'a Node,
    deadline: Option<Instant>,
    /// The nearest attempt that a body was given.
    attempt: Option<&'a Attempt>,
    /// Whether `no_retry` is left unsaid here.
    is_mute: bool,
}

/// Runs the node with errors of type `$error`, through each interface.
macro_rules! calls {
    ($module:ident, $error:ty, $when:expr, $wrap:expr) => {
        mod $module {
            use super::*;

            calls!(@attribute unstated, unstated_async, $error, $when, $wrap,);
            calls!(@attribute stated, stated_async, $error, $when, $wrap, idempotent = at.idempotent() == Some(true), at);

            fn retrier(at: Place<'_>) -> Retrier<$error> {
                let retrier = Retrier::new(at.node.policy).condition($when).inherit(at.inherits()).shared();
                at.idempotent().into_iter().fold(retrier, Retrier::idempotent)
            }

            pub fn call(at: Place<'_>) -> Result<(), RetryError<$error>> {
                match (at.node.is_attribute, at.idempotent()) {
                    (true, None) => unstated(at),
                    (true, Some(_)) => stated(at),
                    (false, _) => retrier(at)
                        .rng(|| at.run.random())
                        .sleep(|delay| at.check_wait(delay))
                        .retry(|| at.body().map_err($wrap)),
                }
            }

            pub async fn call_async(at: Place<'_>) -> Result<(), RetryError<$error>> {
                match (at.node.is_attribute, at.idempotent()) {
                    (true, None) => unstated_async(at).await,
                    (true, Some(_)) => stated_async(at).await,
                    (false, _) => {
                        let retrier = retrier(at).timeout(at.node.timeout).rng(|| at.run.random());
                        let body = || async { at.body_async().await.map_err($wrap) };
                        retrier.sleep(|delay| at.sleep(delay)).retry_async(body).await
                    }
                }
            }
        }
    };
    (@attribute $name:ident, $name_async:ident, $error:ty, $when:expr, $wrap:expr,) => {
        calls!(@functions $name, $name_async, $error, $when, $wrap, at,);
    };
    (@attribute $name:ident, $name_async:ident, $error:ty, $when:expr, $wrap:expr, idempotent = $idempotent:expr, $at:ident) => {
        calls!(@functions $name, $name_async, $error, $when, $wrap, $at, idempotent = $idempotent);
    };
    (@functions $name:ident, $name_async:ident, $error:ty, $when:expr, $wrap:expr, $at:ident, $($option:tt)*) => {
        #[retrying(
            policy = $at.node.policy, when = $when, inherit = $at.inherits(), rng = || $at.run.random(),
            sleep = |delay| $at.check_wait(delay), $($option)*
        )]
        fn $name($at: Place<'_>) -> Result<(), RetryError<$error>> {
            $at.body().map_err($wrap)
        }

        #[retrying(
            policy = $at.node.policy, when = $when, inherit = $at.inherits(), rng = || $at.run.random(),
            sleep = |delay| $at.sleep(delay), timeout = $at.node.timeout, $($option)*
        )]
        async fn $name_async($at: Place<'_>) -> Result<(), RetryError<$error>> {
            $at.body_async().await.map_err($wrap)
        }
    };
}

calls!(plain, io::Error, io::Error::verdict, std::convert::identity);
calls!(typed, PayError, PayError::verdict, into_pay_error);
calls!(erased, anyhow::Error, caused_by::<io::Error>(), anyhow::Error::from);

/// Runs a node whose body gets its `Attempt`, through each interface.
mod bound {
    use super::*;

    type Outcome = Result<(), RetryError<io::Error>>;

    #[retrying(
        policy = at.node.policy, idempotent = true, inherit = at.inherits(), rng = || at.run.random(),
        sleep = |delay| at.check_wait(delay), bind_attempt = attempt,
    )]
    fn annotated(at: Place<'_>) -> Result<(), RetryError<io::Error>> {
        at.with(&attempt).body()
    }

    #[retrying(
        policy = at.node.policy, idempotent = true, inherit = at.inherits(), rng = || at.run.random(),
        sleep = |delay| at.sleep(delay), timeout = at.node.timeout, bind_attempt = attempt, hedge = hedge,
    )]
    async fn annotated_async(
        at: Place<'_>,
        hedge: &Hedge,
        begun: &Cell<u32>,
    ) -> Result<(), RetryError<io::Error>> {
        body_async(at, &attempt, begun).await
    }

    /// `begun` is the number of the last attempt that has begun a body.
    async fn body_async(at: Place<'_>, attempt: &Attempt, begun: &Cell<u32>) -> io::Result<()> {
        let is_second = begun.replace(attempt.number()) == attempt.number();
        at.with(attempt).mute_if(is_second, Without::NoRetryInAHedge).body_async().await
    }

    fn retrier(at: Place<'_>) -> Retrier<io::Error> {
        Retrier::new(at.node.policy).idempotent(true).inherit(at.inherits()).shared()
    }

    pub fn call(at: Place<'_>) -> Outcome {
        if at.node.is_attribute {
            return annotated(at);
        }
        let retrier = retrier(at).rng(|| at.run.random()).sleep(|delay| at.check_wait(delay));
        retrier.retry_with(|attempt| at.with(&attempt).body())
    }

    pub async fn call_async(at: Place<'_>) -> Outcome {
        // A new hedge knows no delay yet, so it starts no second body.
        let (untrained, begun) = (Hedge::new(0.5), &Cell::new(0));
        let hedge = if at.node.is_hedged { &at.run.hedge } else { &untrained };
        if at.node.is_attribute {
            return annotated_async(at, hedge, begun).await;
        }
        let retrier = retrier(at).timeout(at.node.timeout).hedge(hedge).rng(|| at.run.random());
        let body = |attempt| async move { body_async(at, &attempt, begun).await };
        retrier.sleep(|delay| at.sleep(delay)).retry_async_with(body).await
    }
}

fn into_pay_error(error: io::Error) -> PayError {
    if error.kind() == Other { PayError::Unmarked(error) } else { error.into() }
}

impl Run {
    fn random(&self) -> f64 {
        self.rng.borrow_mut().random()
    }

    fn pick<T: Copy>(&self, options: &[T]) -> T {
        *options.choose(&mut self.rng.borrow_mut()).unwrap()
    }

    fn expect(&self, promise: Promise, is_kept: bool) {
        self.broken.borrow_mut().extend((!is_kept).then_some(promise));
    }
}

impl<'a> Place<'a> {
    fn enter(self, node: &'a Node) -> Self {
        let own = node.deadline.map(|deadline| Instant::now() + deadline);
        let deadline = self.deadline.filter(|_| node.inherit).into_iter().chain(own).min();
        Self { node, deadline, ..self }
    }

    fn with(self, attempt: &'a Attempt) -> Self {
        Self { attempt: Some(attempt), ..self }
    }

    fn mute_if(self, applies: bool, without: Without) -> Self {
        Self { is_mute: self.is_mute || (applies && self.run.without == without), ..self }
    }

    fn at_endpoint(self, endpoint: u8) -> Self {
        self.mute_if(endpoint > 0, Without::NoRetryAtAnEndpoint)
    }

    fn inherits(self) -> bool {
        self.node.inherit && self.run.without != Without::InheritedDeadlines
    }

    fn idempotent(self) -> Option<bool> {
        self.node.idempotent.or((self.run.without == Without::StopsFromInside).then_some(true))
    }

    fn check_wait(self, delay: Duration) {
        // The slack is for a deadline that was rounded to whole nanoseconds.
        let fits = |deadline| Instant::now() + delay <= deadline + Duration::from_nanos(2);
        self.run.expect(Promise::TimelyWaits, self.deadline.is_none_or(fits));
    }

    fn sleep(self, delay: Duration) -> tokio::time::Sleep {
        self.check_wait(delay);
        tokio::time::sleep(delay)
    }

    fn request(self) -> io::Result<()> {
        self.run.expect(Promise::NothingAfterNoRetry, !self.node.said_no_retry.get());
        if let Some(attempt) = self.attempt.filter(|_| self.run.random() < 0.3) {
            self.node.said_no_retry.set(true);
            if !self.is_mute {
                attempt.no_retry();
            }
        }
        let (books, answer) = self.run.pick(&[
            (true, None),
            (true, None),
            (true, Some(TimedOut)),
            (true, Some(HostUnreachable)),
            (true, Some(InvalidData)),
            (false, Some(ConnectionRefused)),
            (false, Some(ConnectionRefused)),
            (false, Some(TimedOut)),
        ]);
        self.node.booked.set(self.node.booked.get() + u32::from(books));
        let lies = self.run.without == Without::DoubtByDefault && answer == Some(InvalidData);
        answer.map_or(Ok(()), |kind| Err(if lies { ConnectionRefused } else { kind }.into()))
    }

    fn body(self) -> io::Result<()> {
        match &self.node.endpoints {
            Some(all) => all.try_each(|&endpoint| self.at_endpoint(endpoint).work()),
            None => self.work(),
        }
    }

    async fn body_async(self) -> io::Result<()> {
        match &self.node.endpoints {
            Some(all) => all.try_each_async(|&it| self.at_endpoint(it).work_async()).await,
            None => self.work_async().await,
        }
    }

    fn work(self) -> io::Result<()> {
        if self.node.children.is_empty() {
            return self.request();
        }
        self.node.children.iter().try_for_each(|child| self.enter(child).call())
    }

    async fn work_async(self) -> io::Result<()> {
        let child = |child| Box::pin(async move { self.enter(child).call_async().await });
        match &self.node.children[..] {
            [] => {
                // So the other body of a hedge may have begun by the time of the request.
                if self.attempt.is_some() {
                    tokio::time::sleep(secs(self.run.pick(&[0.0, 0.1, 0.5]))).await;
                }
                let answer = self.request();
                tokio::time::sleep(secs(self.run.pick(&[0.0, 0.25, 3.0]))).await;
                answer
            }
            [first, second] if self.node.joins => {
                let (first, second) = zip(child(first), child(second)).await;
                first.and(second)
            }
            [only] if self.node.joins => {
                let dropped = tokio::time::timeout(secs(2.0), child(only)).await;
                dropped.unwrap_or(Err(ConnectionRefused.into()))
            }
            children => {
                for node in children {
                    child(node).await?;
                }
                Ok(())
            }
        }
    }

    fn call(self) -> io::Result<()> {
        if self.run.without == Without::DoubtFromInside && self.node.children.is_empty() {
            let answer = self.request().map_err(|error| error.kind());
            let alone =
                move || retry_core::retry(Policy::DISABLED, || answer.map_err(io::Error::from));
            return self.hand_over(std::thread::spawn(alone).join().unwrap(), |error| error);
        }
        match self.node.error_type {
            _ if self.node.binds => self.hand_over(bound::call(self), |error| error),
            0 => self.hand_over(plain::call(self), |error| error),
            1 => self.hand_over(typed::call(self), io::Error::other),
            _ => self.hand_over(erased::call(self), io::Error::other),
        }
    }

    async fn call_async(self) -> io::Result<()> {
        match self.node.error_type {
            _ if !self.node.is_async => self.call(),
            _ if self.node.binds => self.hand_over(bound::call_async(self).await, |error| error),
            0 => self.hand_over(plain::call_async(self).await, |error| error),
            1 => self.hand_over(typed::call_async(self).await, io::Error::other),
            _ => self.hand_over(erased::call_async(self).await, io::Error::other),
        }
    }

    /// Checks the doubt of a call against all its runs so far, and passes its error on as a careless caller might.
    fn hand_over<E>(
        self,
        result: Result<(), RetryError<E>>,
        into_io: impl Fn(E) -> io::Error,
    ) -> io::Result<()> {
        let Err(error) = result else { return Ok(()) };
        let is_honest = error.in_doubt() || self.node.bookings() == 0;
        self.run.expect(Promise::HonestDoubt, is_honest);
        match self.run.pick(&[0, 1, 2, 3, 4]) {
            0 => Ok(()),
            1 => Err(ConnectionRefused.into()),
            2 => Err(TimedOut.into()),
            3 => Err(io::Error::other(into_io(error.into_inner()))),
            _ => Err(into_io(error.into_inner())),
        }
    }
}

/// The promises that these trees break, and how many requests they book.
async fn broken_promises(trees: u64, without: Without) -> (BTreeSet<Promise>, u32) {
    let (mut broken, mut booked) = (BTreeSet::new(), 0);
    for seed in 0..trees {
        let mut rng = SmallRng::seed_from_u64(seed);
        let tree = Node::random(&mut rng, 1, true);
        let hedge = if tree.has_hedge() { trained_hedge().await } else { Hedge::new(0.5) };
        let run = Run { rng: RefCell::new(rng), without, hedge, broken: RefCell::default() };
        let top = Place { run: &run, node: &tree, deadline: None, attempt: None, is_mute: false };
        let _ = top.enter(&tree).call_async().await;
        run.expect(Promise::BookedOnce, !tree.booked_twice());
        let found = run.broken.take();
        assert!(without != Without::Nothing || found.is_empty(), "seed {seed} breaks {found:?}");
        broken.extend(found);
        booked += tree.bookings();
    }
    (broken, booked)
}

#[tokio::test(start_paused = true)]
async fn no_tree_repeats_a_step_hides_a_booking_or_waits_too_long() {
    let (_, booked) = broken_promises(TREES, Without::Nothing).await;
    assert!(u64::from(booked) > TREES, "the trees do too little to show much: {booked}");
}

#[tokio::test(start_paused = true)]
async fn without_any_one_rule_some_tree_does() {
    for (without, promise) in [
        (Without::DoubtByDefault, Promise::HonestDoubt),
        (Without::DoubtFromInside, Promise::HonestDoubt),
        (Without::StopsFromInside, Promise::BookedOnce),
        (Without::InheritedDeadlines, Promise::TimelyWaits),
        (Without::NoRetryInAHedge, Promise::NothingAfterNoRetry),
        (Without::NoRetryAtAnEndpoint, Promise::NothingAfterNoRetry),
    ] {
        assert!(broken_promises(500, without).await.0.contains(&promise), "{promise:?}");
    }
}
