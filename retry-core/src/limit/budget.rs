use crate::ConfigError;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A store of retries shared by many calls, so that an outage does not become a storm.
///
/// Each retry takes one from the store and each success earns a fraction back. First attempts
/// are free, as is the retry after [`progress`](crate::Attempt#method.progress), and nested calls that share a budget earn once for each request. Keep one per
/// provider, in a `static` or an `Arc`. It takes no lock, and a success writes nothing while it is full.
///
/// ```
/// use retry_core::{Budget, retrying};
/// use std::io;
///
/// static PROVIDER: Budget = Budget::new(10, 0.1);
///
/// #[retrying(budget = PROVIDER, sleep = |_| ())]
/// fn charge(calls: &mut u32) -> io::Result<()> {
///     *calls += 1;
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// let mut calls = 0;
/// for _ in 0..1000 {
///     charge(&mut calls).unwrap_err();
/// }
/// assert_eq!((calls, PROVIDER.available()), (1010, 0));
/// ```
#[derive(Debug)]
pub struct Budget {
    balance: AtomicU32,
    scale: Scale,
}

/// Amounts in fixed point, scaled so that a full budget nearly fills a `u32`.
#[derive(Clone, Copy, Debug)]
struct Scale {
    full: u32,
    per_retry: u32,
    per_success: u32,
}

impl Scale {
    #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
    const fn new(retries: u32, per_success: f64) -> Result<Self, ConfigError> {
        if retries == 0 || retries > 1_000_000 {
            let message = "a budget holds from 1 to 1000000 retries, as in `Budget::new(10, 0.1)`";
            return Err(ConfigError::new(message, retries as f64));
        }
        if !(per_success >= 0.0 && per_success.is_finite()) {
            let message = "what a budget earns per success must be finite and at least 0, \
                           as in `Budget::new(10, 0.1)`";
            return Err(ConfigError::new(message, per_success));
        }
        let per_retry = u32::MAX / retries;
        // Rounded up, so that three thirds make a whole retry.
        let exact = per_success * per_retry as f64;
        let per_success = (exact as u32).saturating_add((exact % 1.0 > 0.0) as u32);
        Ok(Self { full: per_retry * retries, per_retry, per_success })
    }
}

/// It holds 10 retries, and earns a tenth of one for each success.
impl Default for Budget {
    fn default() -> Self {
        Self::new(10, 0.1)
    }
}

impl Budget {
    /// A full budget that holds up to `retries` and earns `per_success` of one for each success.
    ///
    /// # Panics
    /// Where [`try_new`](Self::try_new) gives an error. In a `static` that is a compile error.
    #[must_use]
    #[track_caller]
    pub const fn new(retries: u32, per_success: f64) -> Self {
        Self::full(ConfigError::refuse(Scale::new(retries, per_success)))
    }

    /// [`new`](Self::new) for numbers that arrive at run time.
    ///
    /// # Errors
    /// Unless `retries` is from 1 to 1,000,000 and `per_success` is finite and at least 0.
    pub fn try_new(retries: u32, per_success: f64) -> Result<Self, ConfigError> {
        Scale::new(retries, per_success).map(Self::full)
    }

    /// How many whole retries it holds now.
    pub fn available(&self) -> u32 {
        self.balance.load(Relaxed) / self.scale.per_retry
    }

    const fn full(scale: Scale) -> Self {
        Self { balance: AtomicU32::new(scale.full), scale }
    }

    /// Takes one retry, if there is one.
    pub(crate) fn withdraw(&self) -> bool {
        self.update(|balance| balance.checked_sub(self.scale.per_retry))
    }

    /// Puts back a retry that was not made.
    pub(crate) fn refund(&self) {
        self.add(self.scale.per_retry);
    }

    /// Adds what one success earns.
    pub(crate) fn deposit(&self) {
        self.add(self.scale.per_success);
    }

    fn add(&self, amount: u32) {
        let full = self.scale.full;
        self.update(|balance| (balance < full).then(|| balance.saturating_add(amount).min(full)));
    }

    fn update(&self, change: impl FnMut(u32) -> Option<u32>) -> bool {
        self.balance.fetch_update(Relaxed, Relaxed, change).is_ok()
    }
}
