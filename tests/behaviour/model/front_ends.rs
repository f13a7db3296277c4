//! Runs a case through the real front ends.

use super::case::{Cancel, Case};
use super::{Observed, PENDING, slept};
use crate::support::*;
use futures::{FutureExt, StreamExt, stream};
use retry_core::tower::RetryPolicy;
use retry_core::{Budget, CancelToken, GiveUp, Retries, RetryEvent};
use tokio_util::sync::CancellationToken;
use tower::{Layer, ServiceExt};

#[derive(Clone, Copy, PartialEq)]
pub enum FrontEnd {
    Function,
    AsyncFunction,
    /// The attribute with `retrier`.
    Stored,
    AsyncStored,
    Closure,
    AsyncClosure,
    Tower,
    Retries,
    Stream,
}

impl FrontEnd {
    fn is_sync(self) -> bool {
        matches!(self, Self::Function | Self::Stored | Self::Closure)
    }

    pub fn takes_cancel(self) -> bool {
        !matches!(self, Self::Tower | Self::Retries | Self::Stream)
    }

    /// Leaves the case only the options that this front end takes.
    pub fn fit(self, mut case: Case) -> Case {
        case.timeout.take_if(|_| self.is_sync() || self == Self::Retries);
        case.cancel.take_if(|_| !self.takes_cancel());
        case.random.take_if(|_| matches!(self, Self::Tower | Self::Retries));
        case.hook.take_if(|_| self == Self::Retries);
        case.has_when_ok &= !matches!(self, Self::Retries | Self::Stream);
        // The attribute's options are fixed as it compiles, so these come all together or not at all.
        if matches!(self, Self::Function | Self::AsyncFunction) {
            let has_all = case.outage_after.is_some() || case.cancel.is_some();
            case.hook = has_all.then(|| case.hook.unwrap_or_default());
            case.has_when_ok &= has_all;
            case.idempotent = case.idempotent.or(has_all.then_some(true));
        }
        case
    }

    pub async fn run(self, case: &Case) -> Observed {
        let run = &Arc::new(Run::new(case, self.is_sync()));
        run.fail_other_calls();
        let (result, stop) = match self {
            Self::Tower => (tower_layer(run).await, None),
            Self::Retries => own_loop(run).await,
            _ => {
                let result = self.call(run).await;
                let stop =
                    result.as_ref().err().map(|it| (it.reason(), it.attempts(), it.in_doubt()));
                (result.map_err(RetryError::into_inner), stop)
            }
        };
        Observed {
            result,
            stop,
            attempts: run.attempts.lock().unwrap().clone(),
            hooks: run.hooks.lock().unwrap().clone(),
            end: (!run.async_token.is_cancelled()).then(|| run.now()),
            budget_left: run.budget.available(),
        }
    }

    async fn call(self, run: &Arc<Run>) -> Result<u32, RetryError<Fault>> {
        let (case, retrier) = (&run.case, &retrier(run));
        let cancels = case.cancel.is_some();
        match self {
            Self::Function if case.hook.is_some() => with_all(run, retrier),
            Self::Function if case.idempotent.is_some() => stated(run, retrier),
            Self::Function => unstated(run, retrier),
            Self::AsyncFunction if case.hook.is_some() => with_all_async(run, retrier).await,
            Self::AsyncFunction if case.idempotent.is_some() => stated_async(run, retrier).await,
            Self::AsyncFunction => unstated_async(run, retrier).await,
            Self::Stored if cancels => stored_with_cancel(run, retrier),
            Self::Stored => stored(run, retrier),
            Self::AsyncStored if cancels => stored_with_cancel_async(run, retrier).await,
            Self::AsyncStored => stored_async(run, retrier).await,
            Self::Closure => {
                let retrier = retrier.clone().rng(|| run.random()).clock(|| run.clock());
                let (retrier, attempt) = (retrier.sleep(pass), || run.attempt());
                if cancels {
                    retrier.cancel(&run.token).retry(attempt)
                } else {
                    retrier.retry(attempt)
                }
            }
            Self::AsyncClosure => {
                let (retrier, attempt) =
                    (retrier.clone().rng(|| run.random()), || run.attempt_async());
                if cancels {
                    retrier.cancel(run.async_token.cancelled()).retry_async(attempt).await
                } else {
                    retrier.retry_async(attempt).await
                }
            }
            Self::Stream => only_item(run).await,
            Self::Tower | Self::Retries => unreachable!("they give no `RetryError`"),
        }
    }
}

/// Defines a sync and an async function with these options, and with one list more for each.
macro_rules! functions {
    ($name:ident, $name_async:ident, |$run:ident, $retrier:pat_param| [$($both:tt)*] [$($sync:tt)*] [$($async:tt)*]) => {
        #[retrying($($both)*, rng = || $run.random(), clock = || $run.clock(), sleep = pass, $($sync)*)]
        fn $name($run: &Run, $retrier: &Retrier<Fault, u32>) -> Result<u32, RetryError<Fault>> {
            $run.attempt()
        }

        #[retrying($($both)*, rng = || $run.random(), $($async)*)]
        async fn $name_async($run: &Run, $retrier: &Retrier<Fault, u32>) -> Result<u32, RetryError<Fault>> {
            $run.attempt_async().await
        }
    };
}

functions!(unstated, unstated_async, |run, _|
    [policy = run.case.policy(), budget = run.budget] [] [timeout = run.case.timeout]
);
functions!(stated, stated_async, |run, _|
    [policy = run.case.policy(), budget = run.budget, idempotent = run.case.idempotent == Some(true)]
    [] [timeout = run.case.timeout]
);
functions!(with_all, with_all_async, |run, _|
    [
        policy = run.case.policy(), budget = run.budget, idempotent = run.case.idempotent == Some(true),
        breaker = run.breaker, on_retry = |retry| run.hook(&retry),
        when_ok = |value| run.case.has_when_ok && *value == PENDING
    ]
    [cancel = run.token] [cancel = run.async_token.cancelled(), timeout = run.case.timeout]
);
functions!(stored, stored_async, |run, retrier| [retrier = retrier] [] []);
functions!(stored_with_cancel, stored_with_cancel_async, |run, retrier| [retrier = retrier]
    [cancel = run.token][cancel = run.async_token.cancelled()]);

/// A retrier with the options of the case, and no others.
fn retrier(run: &Arc<Run>) -> Retrier<Fault, u32> {
    let (case, has_when_ok) = (&run.case, run.case.has_when_ok);
    let mut retrier = Retrier::new(case.policy())
        .when_ok::<u32>(move |value| has_when_ok && *value == PENDING)
        .budget(Arc::clone(&run.budget))
        .timeout(case.timeout)
        .shared();
    if let Some(idempotent) = case.idempotent {
        retrier = retrier.idempotent(idempotent);
    }
    if case.outage_after.is_some() {
        retrier = retrier.breaker(Arc::clone(&run.breaker)).shared();
    }
    if case.hook.is_some() {
        let run = Arc::clone(run);
        retrier = retrier.on_retry(move |retry| run.hook(&retry)).shared();
    }
    retrier
}

async fn tower_layer(run: &Arc<Run>) -> Result<u32, Fault> {
    let layer = RetryPolicy::new(retrier(run), |()| Some(()), |()| true).into_layer();
    layer.layer(tower::service_fn(|()| run.attempt_async())).oneshot(()).await
}

async fn own_loop(run: &Run) -> (Result<u32, Fault>, Option<(Reason, u32, bool)>) {
    let mut retries = Retries::new(run.case.policy()).budget(&*run.budget).breaker(&*run.breaker);
    if let Some(idempotent) = run.case.idempotent {
        retries = retries.idempotent(idempotent);
    }
    let mut last = Err(NotSent);
    let end: Result<(), GiveUp> = async {
        loop {
            retries.admit()?;
            last = run.attempt_async().await;
            let Err(fault) = last else { break };
            sleep(retries.failed(fault.verdict())?).await;
        }
        retries.succeeded();
        Ok(())
    }
    .await;
    (last, end.err().map(|it| (it.reason(), retries.failures(), it.in_doubt())))
}

/// Reads a stream to its end. Its connections fail in turn as they open, and in place of their first item.
async fn only_item(run: &Arc<Run>) -> Result<u32, RetryError<Fault>> {
    let open = |_| async {
        match run.attempt_async().await {
            Err(fault) if run.number() % 2 == 1 => Err(fault),
            outcome => Ok(stream::iter([outcome])),
        }
    };
    let mut items: Vec<_> =
        retrier(run).rng(|| run.random()).resume(open, |item| *item).collect().await;
    assert_eq!(items.len(), 1);
    items.remove(0)
}

/// Moves the paused time on, from sync code.
fn pass(time: Duration) {
    tokio::time::advance(slept(time)).now_or_never();
}

/// The provider, the limits and the records of one call.
struct Run {
    case: Case,
    is_sync: bool,
    start: Instant,
    budget: Arc<Budget>,
    breaker: Arc<Breaker>,
    token: CancelToken,
    async_token: CancellationToken,
    attempts: Mutex<Vec<Duration>>,
    hooks: Mutex<Vec<(u32, Duration)>>,
}

/// Lets the other calls fail as an attempt ends, also if it is cut.
struct Ending<'a>(&'a Run);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.fail_other_calls();
    }
}

impl Run {
    fn new(case: &Case, is_sync: bool) -> Self {
        Self {
            case: case.clone(),
            is_sync,
            start: Instant::now(),
            budget: Arc::new(Budget::new(case.budget, 1.0)),
            breaker: Arc::default(),
            token: CancelToken::new(),
            async_token: CancellationToken::new(),
            attempts: Mutex::default(),
            hooks: Mutex::default(),
        }
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// The clock of a sync call.
    fn clock(&self) -> Duration {
        PROBES_BEGUN + self.now()
    }

    fn random(&self) -> f64 {
        self.case.random.unwrap_or(0.5)
    }

    /// How many attempts have begun.
    fn number(&self) -> u32 {
        self.attempts.lock().unwrap().len().try_into().unwrap()
    }

    fn begin(&self) -> (Duration, Result<u32, Fault>) {
        self.attempts.lock().unwrap().push(self.now());
        self.reach(Cancel::InAttempt(self.number()));
        self.case.answer(self.number())
    }

    fn attempt(&self) -> Result<u32, Fault> {
        let ((latency, outcome), _ending) = (self.begin(), Ending(self));
        pass(latency);
        outcome
    }

    async fn attempt_async(&self) -> Result<u32, Fault> {
        let ((latency, outcome), _ending) = (self.begin(), Ending(self));
        if !latency.is_zero() {
            sleep(latency).await;
        }
        outcome
    }

    fn hook(&self, retry: &RetryEvent<'_, u32, Fault>) {
        self.hooks.lock().unwrap().push((retry.attempt(), retry.delay()));
        pass(self.case.hook.unwrap());
        self.reach(Cancel::InHook(retry.attempt()));
    }

    fn reach(&self, point: Cancel) {
        if self.case.cancel == Some(point) {
            self.token.cancel();
            self.async_token.cancel();
        }
    }

    /// In an outage, other calls bring the breaker's health to 0, and take its probe if one is due.
    fn fail_other_calls(&self) {
        if !self.case.has_outage(self.number()) {
            return;
        }
        if !self.is_sync {
            trip(&self.breaker);
            let _ = Retries::new(Policy::DISABLED).breaker(&*self.breaker).admit();
            return;
        }
        // These need the call's own clock, and a thread of their own so that they are not inside it.
        let now = self.clock();
        let other =
            Retrier::new(Policy::DISABLED).breaker(&*self.breaker).clock(|| now).rng(|| 0.0);
        let fail = || {
            // The breaker waits for the attempts under way, unless a later one has succeeded.
            let _ = other.retry(|| Ok(()));
            let is_refused = |_| summary(other.retry(refused)).0 == Reason::BreakerOpen;
            assert!((0..1000).any(is_refused), "the breaker opens");
        };
        std::thread::scope(|scope| scope.spawn(fail).join().unwrap());
    }
}
