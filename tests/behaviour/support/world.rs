//! A scripted provider on a fake clock, and a way to run one case through every front end.

use super::*;
use retry_core::condition::{HasCode, HasStatus};

#[derive(Clone, Copy, Debug, PartialEq, Transient)]
pub enum Fault {
    #[transient]
    Timeout,
    #[transient(no_effect)]
    Refused,
    #[transient(throttled, no_effect, after = 0)]
    Busy(Option<Duration>),
    #[permanent(no_effect)]
    Declined,
    Api(u16, &'static str),
    #[transient(not_idempotent)]
    LostWrite,
    /// A limit refused the call.
    #[permanent(no_effect)]
    NotSent,
}

pub use Fault::{Api, Busy, Declined, LostWrite, NotSent, Refused, Timeout};

impl HasStatus for Fault {
    fn status(&self) -> Option<u16> {
        if let Api(status, _) = self { Some(*status) } else { None }
    }
}

impl HasCode for Fault {
    fn code(&self) -> Option<&str> {
        if let Api(_, code) = self { Some(code) } else { None }
    }
}

impl From<retry_core::TimedOut> for Fault {
    fn from(_: retry_core::TimedOut) -> Self {
        Timeout
    }
}

impl From<retry_core::Rejected> for Fault {
    fn from(_: retry_core::Rejected) -> Self {
        NotSent
    }
}

pub fn busy_for(seconds: f64) -> Fault {
    Busy(Some(secs(seconds)))
}

pub fn policy() -> PolicyBuilder {
    Policy::builder()
}

pub fn retrier(policy: PolicyBuilder) -> Retrier<Fault> {
    Retrier::new(policy.build().unwrap()).shared()
}

/// Fails as scripted, then answers with the number of the call.
#[derive(Clone, Default)]
pub struct World {
    faults: Vec<Fault>,
    random: f64,
    latency: Duration,
    pub calls: Cell<u32>,
    pub draws: Cell<u32>,
    pub now: Cell<Duration>,
    pub sleeps: RefCell<Vec<f64>>,
    pub log: RefCell<Vec<String>>,
}

impl World {
    /// The rng gives 1, and the clock does not start at zero.
    pub fn failing(faults: &[Fault]) -> Self {
        Self {
            faults: faults.to_vec(),
            random: 1.0,
            now: Cell::new(secs(1000.0)),
            ..Self::default()
        }
    }

    pub fn always(fault: Fault) -> Self {
        Self::failing(&[fault; 100])
    }

    pub fn with_rng(self, random: f64) -> Self {
        Self { random, ..self }
    }

    pub fn with_latency(self, seconds: f64) -> Self {
        Self { latency: secs(seconds), ..self }
    }

    pub fn call(&self) -> Result<u32, Fault> {
        let earlier = self.calls.replace(self.calls.get() + 1);
        self.pass(self.latency);
        self.faults.get(earlier as usize).map_or(Ok(earlier + 1), |fault| Err(*fault))
    }

    pub fn pass(&self, time: Duration) {
        self.now.set(self.now.get() + time);
    }

    pub fn sleep(&self, delay: Duration) {
        self.sleeps.borrow_mut().push(delay.as_secs_f64());
        self.pass(delay);
    }

    pub fn sleep_async(&self, delay: Duration) -> std::future::Ready<()> {
        self.sleep(delay);
        std::future::ready(())
    }

    pub fn random(&self) -> f64 {
        self.draws.set(self.draws.get() + 1);
        self.random
    }

    pub fn note(&self, line: String) {
        self.log.borrow_mut().push(line);
    }

    pub fn seen(&self, result: Result<u32, RetryError<Fault>>) -> Seen {
        if let Err(error) = &result {
            assert_eq!(error.attempts(), self.calls.get());
            assert_eq!(
                *error.inner(),
                self.faults[self.calls.get() as usize - 1],
                "the last error"
            );
        }
        Seen {
            result,
            calls: self.calls.get(),
            sleeps: self.sleeps.take(),
            draws: self.draws.get(),
            log: self.log.take(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Seen {
    pub result: Result<u32, RetryError<Fault>>,
    pub calls: u32,
    pub sleeps: Vec<f64>,
    pub draws: u32,
    pub log: Vec<String>,
}

impl Seen {
    #[track_caller]
    pub fn stopped(&self, reason: Reason, sleeps: &[f64]) {
        assert_eq!(
            (self.result.as_ref().map_err(RetryError::reason), &*self.sleeps),
            (Err(reason), sleeps)
        );
        assert_eq!(self.calls as usize, sleeps.len() + 1);
    }

    #[track_caller]
    pub fn succeeded(&self, sleeps: &[f64]) {
        assert_eq!((&self.result, &*self.sleeps), (&Ok(self.calls), sleeps));
        assert_eq!(self.calls as usize, sleeps.len() + 1);
    }

    pub fn in_doubt(&self) -> bool {
        self.result.as_ref().unwrap_err().in_doubt()
    }
}

/// Makes a `fn(World) -> Seen` that runs the attribute with these options and this `Retrier`,
/// each sync and async, and checks that all four agree.
macro_rules! every_form {
    ([$($option:tt)*], $retrier:expr) => {
        every_form!(|world| [$($option)*], $retrier)
    };
    (|$w:ident| [$($option:tt)*], $retrier:expr) => {{
        #[retrying(sleep = |delay| $w.sleep(delay), clock = || $w.now.get(), rng = || $w.random(), $($option)*)]
        fn annotated($w: &World) -> Result<u32, RetryError<Fault>> {
            $w.call()
        }
        #[retrying(sleep = |delay| $w.sleep_async(delay), clock = || $w.now.get(), rng = || $w.random(), $($option)*)]
        async fn annotated_async($w: &World) -> Result<u32, RetryError<Fault>> {
            $w.call()
        }
        |world: World| {
            use futures_lite::future::block_on;
            let [a, b, c, d] = [(); 4].map(|()| world.clone());
            let seen = a.seen(annotated(&a));
            assert_eq!(seen, b.seen(block_on(annotated_async(&b))), "async attribute");

            let $w = &c;
            let retrier = $retrier.clock(|| c.now.get()).rng(|| c.random()).sleep(|delay| c.sleep(delay));
            assert_eq!(seen, c.seen(retrier.retry(|| $w.call())), "retry");

            let $w = &d;
            let retrier = $retrier.clock(|| d.now.get()).rng(|| d.random()).sleep(|delay| d.sleep_async(delay));
            assert_eq!(seen, d.seen(block_on(retrier.retry_async(|| async { $w.call() }))), "retry_async");
            seen
        }
    }};
}
