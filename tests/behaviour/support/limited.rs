//! A provider with a rate limit, and its errors.

use super::*;

/// The same numbers from 0 to 1 in every run.
pub fn draw(state: &Mutex<u64>) -> f64 {
    let mut state = state.lock().unwrap();
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    f64::from((*state >> 32) as u32) / 2f64.powi(32)
}

#[derive(Debug)]
pub enum ApiError {
    Throttled(Option<Duration>),
    Rejected,
}

impl From<retry_core::Rejected> for ApiError {
    fn from(_: retry_core::Rejected) -> Self {
        Self::Rejected
    }
}

impl Transient for ApiError {
    fn verdict(&self) -> Verdict {
        match self {
            Self::Throttled(hint) => Verdict::retry().throttled().no_effect().after(*hint),
            Self::Rejected => Verdict::stop().no_effect(),
        }
    }
}

/// A provider with a token bucket that holds a second's worth. An answer takes 50 ms.
pub struct Limited {
    rate: f64,
    hint: Option<Duration>,
    bucket: Mutex<(f64, Instant)>,
    pub throttled: Count,
}

impl Limited {
    pub fn new(rate: f64, hint: Option<Duration>) -> Self {
        Self { rate, hint, bucket: Mutex::new((rate, Instant::now())), throttled: Count::default() }
    }

    pub async fn call(&self) -> Result<(), ApiError> {
        sleep(secs(0.025)).await;
        let admitted = {
            let (mut bucket, now) = (self.bucket.lock().unwrap(), Instant::now());
            let tokens = (bucket.0 + (now - bucket.1).as_secs_f64() * self.rate).min(self.rate);
            *bucket = (if tokens >= 1.0 { tokens - 1.0 } else { tokens }, now);
            tokens >= 1.0
        };
        sleep(secs(0.025)).await;
        if admitted {
            return Ok(());
        }
        self.throttled.add();
        Err(ApiError::Throttled(self.hint))
    }
}
