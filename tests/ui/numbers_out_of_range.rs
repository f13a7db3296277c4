//! Each is found by `cargo check`, at its option.

use retry_core::retrying;
use std::io;

const NO_TRIES: usize = 0;
const TOO_SLOW: f64 = 6.0;

#[retrying(base_s = 1, attempts = 0)] //~ must be at least 1
fn zero_attempts() -> io::Result<()> { Ok(()) }

#[retrying(attempts = NO_TRIES)] //~ must be at least 1
fn named_zero() -> io::Result<()> { Ok(()) }

#[retrying(attempts = -1)] //~ must be at least 1
fn negative_attempts() -> io::Result<()> { Ok(()) }

#[retrying(attempts = 2.5)] //~ must be a whole number
fn fractional_attempts() -> io::Result<()> { Ok(()) }

#[retrying(attempts = 5_000_000_000)] //~ must be a whole number
fn too_many_attempts() -> io::Result<()> { Ok(()) }

#[retrying(base_s = 0)] //~ `base_s` must be above 0
fn zero_base() -> io::Result<()> { Ok(()) }

#[retrying(attempts = 3, base_s = -0.25, cap_s = 1)] //~ `base_s` must be above 0
fn negative_base() -> io::Result<()> { Ok(()) }

#[retrying(base_s = f64::NAN)] //~ `base_s` must be a finite number
fn nan_base() -> io::Result<()> { Ok(()) }

#[retrying(base_s = 1e-12)] //~ `base_s` rounds to zero
fn tiny_base() -> io::Result<()> { Ok(()) }

#[retrying(cap_s = f64::INFINITY)] //~ `cap_s` must be a finite number
fn infinite_cap() -> io::Result<()> { Ok(()) }

#[retrying(base_s = 2, cap_s = 1)] //~ lower `base_s` or raise `cap_s`
fn base_above_cap() -> io::Result<()> { Ok(()) }

#[retrying(base_s = TOO_SLOW)] //~ 5 seconds by default
fn base_above_default_cap() -> io::Result<()> { Ok(()) }

#[retrying(cap_s = 0.05)] //~ 0.1 seconds by default
fn cap_below_default_base() -> io::Result<()> { Ok(()) }

#[retrying(multiplier = 0.5)] //~ `multiplier` must be finite and at least 1
fn shrinking() -> io::Result<()> { Ok(()) }

#[retrying(jitter = 50)] //~ must be from 0 to 1
fn percent_jitter() -> io::Result<()> { Ok(()) }

#[retrying(deadline_s = 0)] //~ `deadline_s` must be above 0
fn zero_deadline() -> io::Result<()> { Ok(()) }

#[retrying(max_retry_after_s = -1)] //~ `max_retry_after_s` must be above 0
fn negative_hint_limit() -> io::Result<()> { Ok(()) }

#[retrying(timeout_s = 0)] //~ `timeout_s` must be above 0
async fn zero_timeout() -> io::Result<()> { Ok(()) }

#[retrying(deadline_s = 1, timeout_s = 2)] //~ lower `timeout_s` or raise `deadline_s`
async fn timeout_above_deadline() -> io::Result<()> { Ok(()) }

const POLICY: retry_core::Policy = retry_core::Policy::builder().attempts(0).build_const(); //~ must be at least 1

static BUDGET: retry_core::Budget = retry_core::Budget::new(0, 0.1); //~ a budget holds from 1

const DELAY_MS: u64 = 1500;
const LONG: u32 = 300;

#[retrying(jitter = 1 / 2)] //~ an integer division or a cast
fn half() -> io::Result<()> { Ok(()) }

#[retrying(base_s = 1.0 + (DELAY_MS / 1000) as f64)] //~ an integer division or a cast
fn milliseconds() -> io::Result<()> { Ok(()) }

#[retrying(multiplier = { 3 / 2 })] //~ an integer division or a cast
fn in_a_block() -> io::Result<()> { Ok(()) }

#[retrying(deadline_s = 2.5 as u64)] //~ an integer division or a cast
fn truncated() -> io::Result<()> { Ok(()) }

#[retrying(attempts = LONG as u8)] //~ an integer division or a cast
fn wrapped() -> io::Result<()> { Ok(()) }

fn main() {}
